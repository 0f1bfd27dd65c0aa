"""Whether names are those of one asset's fields, and which field does which job."""

import re

from lagwise.core.errors import DataError
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.headers import FEW_COLUMNS, place_of
from lagwise.data.reading.shapes import which_column
from lagwise.data.reading.vocabulary import DETAILS, FACTORS, FIELDS, PRICES, key, named, role

CRSP_PRICES = ("prc", "dlyprc", "mthprc")  # never adjusted; negative for the middle of a quote


def are_fields(labels: list[str]) -> bool:
    """Whether these names describe one asset."""
    if not 2 <= len(labels) <= FEW_COLUMNS:
        return False
    roles = set(map(role, labels))
    known = roles.intersection(FIELDS) - {"value"}
    mostly = 2 * len(named(labels, *FIELDS, *DETAILS)) >= len(labels)
    if known & {"adjusted", "close"} or known >= {"open", "high", "low"}:
        return len(labels) < 3 or len(known) > 1 or mostly
    if not mostly or not known & {"price", "return"}:
        return mostly and roles >= {"bid", "ask"}
    return len(known) > 1 or any(len(labels[place]) > 4 for place in named(labels, *DETAILS))


def may_be_tickers(labels: list[str]) -> bool:
    """RET and VOL, or PX and LOW, are also the symbols of companies."""
    fields = [labels[place] for place in named(labels, *FIELDS, *DETAILS)]
    roles = set(map(role, fields))
    short = all(re.fullmatch("[A-Z]{1,4}", label) for label in fields)
    return short and "close" not in roles and not roles >= {"open", "high", "low"}


def choose_fields(labels: list[str], filled: list[str], options: DataOptions) -> dict[str, str]:
    """The label for each job: "values", and what there is beside it. `filled` labels have numbers.

    Values are the adjusted close before the close, or else the return.
    """

    def best(*roles: str) -> str:
        return next((filled[place] for place in named(filled, *roles)), "")

    prices = options.kind == "prices"
    if options.column is not None:
        values = labels[place_of(options.column, labels, "column")]
    else:
        found = best(*PRICES, "value", "return") if prices else best("return", "value", *PRICES)
        lone = len(filled) == 1 and role(filled[0]) not in FIELDS
        if not (values := found or (filled[0] if lone else "")):
            raise which_column(filled or labels)
        if prices and key(values) in CRSP_PRICES and (returns := best("return")):
            raise DataError(
                f'Its prices, "{values}", are not adjusted for splits and dividends, and its '
                f'returns, "{returns}", are. Set {setting("kind", "returns")}; or, to read the '
                f"prices all the same, {setting('column', values)}."
            )
    jobs = ["volume", "bid", "ask"]
    raw = prices and role(values) in ("close", "price")
    close = best("close", "price") if not prices or role(values) in ("adjusted", "") else ""
    if raw or close or (prices and not role(values)):
        jobs += ["open", "high", "low"]
    if raw and not (options.column and best("adjusted")):  # else the user passed over the adjusted
        # A dividend counts only beside splits, which show that the prices are as they traded.
        jobs += [job for job in FACTORS if job != "dividend" or best("split")]
    # CRSP's newer returns, DlyRet and MthRet, hold the delisting return already.
    if role(values) and not key(values).startswith(("dly", "mth", "dl", "del")):
        jobs.append("delisting")
    others = {"close": close} | {job: best(job) for job in jobs}
    return {"values": values} | {job: x for job, x in others.items() if x not in ("", values)}
