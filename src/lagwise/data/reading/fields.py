"""Whether columns are assets or one asset's fields, and which field holds its values."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from lagwise.core.arrays import Floats
from lagwise.core.errors import DataError, some
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.headers import FEW_COLUMNS, place_of
from lagwise.data.reading.vocabulary import FIELDS, PRICES, key, named, role

CRSP_PRICES = ("prc", "dlyprc", "mthprc")  # never adjusted; negative for the middle of a quote


class Fields(NamedTuple):
    """Labels of the fields to read. `close` is the price that `volume` traded at."""

    values: str
    volume: str | None
    close: str | None
    note: str
    others: dict[str, str]


def are_fields(labels: list[str]) -> bool:
    """Whether these names describe one asset. LOW, OPEN and PRICE may also be tickers."""
    if len(labels) > FEW_COLUMNS:
        return False
    roles = [role(label) for label in labels]
    known = {name for name in roles if name in FIELDS} - {"value"}
    mostly = 2 * len(named(labels, *FIELDS, "detail")) >= len(labels)
    if known & {"adjusted", "close"} or known >= {"open", "high", "low"}:
        return len(labels) < 3 or len(known) > 1 or mostly
    if not mostly or not known & {"price", "return"}:
        return mostly and {"bid", "ask"} <= set(map(key, labels))
    return len(known) > 1 or any(len(labels[place]) > 4 for place in named(labels, "detail"))


def choose_fields(labels: list[str], filled: list[str], options: DataOptions) -> Fields:
    """The adjusted close before the close, or else the return. `filled` labels have numbers."""

    def best(*roles: str) -> str | None:
        return next((filled[place] for place in named(filled, *roles)), None)

    prices = options.kind == "prices"
    if options.column is not None:
        values = labels[place_of(options.column, labels, "column")]
    else:
        others = [label for label in filled if role(label) not in FIELDS]
        found = best(*PRICES, "value", "return") if prices else best("return", "value", *PRICES)
        if (values := found or (others[0] if len(others) == len(filled) == 1 else "")) == "":
            raise which_column(filled or labels)
        if prices and key(values) in CRSP_PRICES and (returns := best("return")):
            raise DataError(
                f'Its prices, "{values}", are not adjusted for splits and dividends, and its '
                f'returns, "{returns}", are. Set {setting("kind", "returns")}; or, to read the '
                f"prices as they are, {setting('column', values)}."
            )
    volume = best("volume")
    close = values if prices and role(values) not in ("adjusted", "") else best("close", "price")
    others = {name: label for name in ("open", "high", "low") if (label := best(name))}
    if role(close or (values if role(values) != "adjusted" else "")) not in ("close", "price"):
        others = {}
    others |= {key(label): label for label in filled if key(label) in ("bid", "ask")}
    note = f'Values are from "{values}"'
    if close and close != values and prices and options.column is None:
        note += f', which is preferred to "{close}"'
    note += f'; volume from "{volume}".' if volume else "."
    return Fields(values, volume, close, note, others)


def which_column(labels: list[str], likely: str | None = None) -> DataError:
    return DataError(
        f"Its columns are fields, not assets: {some(labels, 12)}. Say which one is the close, "
        f"or the return, with {setting('column', likely or '...')}."
    )


def require_assets(labels: list[str], values: Floats) -> None:
    """Refuse columns that behave as one asset's fields, whatever language their names are in."""
    columns = values.T[:, None]
    above = (columns > columns.transpose(1, 0, 2)).mean(axis=2)
    far = (columns > 1.3 * columns.transpose(1, 0, 2).clip(max=1e100)).mean(axis=2) > 0.5
    crossing, far = (np.minimum(above, above.T) > 0.05).tolist(), (far | far.T).tolist()
    for first in range(len(labels) - 3):
        for others in combinations(range(first + 1, min(first + 6, len(labels))), 3):
            pairs = list(combinations(places := [first, *others], 2))
            # A cheap first test: one asset's prices stay close, and only its open and close cross.
            if any(far[a][b] for a, b in pairs) or sum(crossing[a][b] for a, b in pairs) > 1:
                continue
            if (close := _close_of_four(values[:, places])) is not None:
                raise which_column(labels, labels[places[close]])
            if len(labels) <= 6 and _in_step([labels[p] for p in places], values[:, places]):
                raise which_column(labels)
    volumes = [_is_volume(column) for column in values.T]
    if 0 < sum(volumes) < len(labels) <= 8:
        raise which_column(labels, labels[volumes.index(False)] if len(labels) == 2 else None)


def _in_step(labels: list[str], four: Floats) -> bool:
    """Whether four columns, called by words rather than tickers, make the very same moves."""
    if any(len(label) < 2 or label.isupper() or not label[-1].isalpha() for label in labels):
        return False
    moves = np.diff(np.log(four[((four > 0) & np.isfinite(four)).all(axis=1)]), axis=0)
    if len(moves) < 10 or moves.std(axis=0).min() < 1e-4:
        return False
    return bool(np.corrcoef(moves.T).min() > 0.99)


def _is_volume(column: Floats) -> bool:
    """Large whole numbers that change by a sixth on a typical bar."""
    column = column[(column > 0) & (column < 1e100)]
    if len(column) < 5 or np.median(column) < 100 or (column % 1).any():
        return False
    return bool(np.median(np.abs(np.diff(np.log(column)))) > 0.17)


def _close_of_four(four: Floats) -> int | None:
    """If these are an open, a high, a low and a close, in some order: the place of the close.

    Two must lie between the others on nearly every bar. Separate assets may happen to, but they
    drift through that range, where an open and a close swing across it and follow each other.
    """
    four = four[((four > 1e-100) & (four < 1e100)).all(axis=1)]
    if len(four) < 10:
        return None
    low, one, two, high = np.argsort(four.mean(axis=0)).tolist()
    inner, floor, ceiling = four[:, [one, two]], four[:, [low]], four[:, [high]]
    if ((inner >= floor) & (inner <= ceiling)).mean() < 0.98 or np.median(ceiling / floor) > 1.3:
        return None
    level = (inner - floor) / np.where(ceiling > floor, ceiling - floor, np.inf)
    swing = np.abs(np.diff(level, axis=0)).mean(axis=0).min()
    # An open lies nearer to the close before it than a close does to the open before it.
    leaps = np.abs(inner[1:] - inner[:-1, ::-1]).mean(axis=0)
    nearness = leaps.min() / (leaps.max() or 1)
    swings = swing > 0.2 and (len(four) >= 60 or nearness < 0.6)  # chance does more with few bars
    if not (swings or (nearness < 0.15 and swing > 0.02)):
        return None
    return int(two if leaps[0] < leaps[1] else one)
