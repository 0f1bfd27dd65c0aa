"""`lagwise pair`: does this lead that?"""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lagwise.cli import next_steps, pages, shared
from lagwise.cli.shared import Format, emit, say

if TYPE_CHECKING:
    import pandas as pd

    from lagwise.core.results.pair import PairLead
    from lagwise.research.leads.pair import Side

_SIDE = "An asset; a group, as A,B,C or NAME=A,B,C; or one of the --sectors."
_ANSWER = ("verdict", "leader", "follower", "leads", "follows", "lag", "beta", "interval")
_TEST = ("p_value", "reverse_p_value", "alpha", "catch_up_bps", "reachable_bps", "cost_bps")
_RECORD = ("first", "last", "observations", "notes", "correlations", "history")
_LAGS_SHOWN = 11


def pair(
    file: shared.File,
    leader: Annotated[str, typer.Argument(help=_SIDE)],
    follower: Annotated[str, typer.Argument(help=_SIDE)],
    max_lag: shared.MaxLag = None,
    alpha: Annotated[float, typer.Option(help="The chance of finding a false lead.")] = 0.05,
    cost_bps: Annotated[
        float | None, typer.Option(help="The cost of one trade in the follower, in basis points.")
    ] = None,
    sectors: Annotated[Path | None, typer.Option(help="A file of assets and their groups.")] = None,
    pause: shared.Pause = None,
    settings: shared.Settings = None,
    kind: shared.Kind = None,
    start: shared.Start = None,
    end: shared.End = None,
    output: shared.Output = Format.table,
    html: shared.Page = None,
) -> None:
    """Test whether one asset or group leads another, by how long and by how much.

    The file holds bars or ticks. All of it is used, unless --start or --end is given.
    """
    from lagwise.core.errors import OptionError
    from lagwise.data.ticks import Ticks
    from lagwise.reports.text import to_csv, to_json
    from lagwise.research.leads.pair import groups_of
    from lagwise.research.leads.pair import pair as compare

    pages.claim(html)
    reading, others = shared.split_settings(settings, kind=kind, start=start, end=end)
    if others:
        raise OptionError(f'--set takes only data.* here, not "{min(others)}". See --help.')
    data = shared.read_bars_or_ticks(file, reading)
    names = data.names if isinstance(data, Ticks) else data.columns
    sides = _side(leader, names), _side(follower, names)
    test: dict[str, Any] = {"max_lag": shared.lag_of(max_lag), "alpha": alpha, "cost_bps": cost_bps}
    found = compare(data, *sides, sectors=sectors, pause=pause, **test)
    pages.keep(found, html)

    if output is Format.json:
        facts = {name: getattr(found, name) for name in (*_ANSWER, *_TEST, *_RECORD)}
        facts |= {
            "unit": "seconds" if isinstance(data, Ticks) else "bars",
            "directions": found.table,
        }
        emit(to_json({name: shared.in_seconds(value) for name, value in facts.items()}))
        return
    if output is Format.csv:
        emit(to_csv(shared.in_seconds(found.table)))
    else:
        _print(found)
    shared.say_notes(data.notes, found.notes)
    say(found.verdict, style="bold", aside=output is Format.csv)
    if found.leads:
        assets = [leader, follower]
        if not isinstance(data, Ticks):
            assets = [name for one in groups_of(data, *sides, sectors) for name in one.members]
        step = next_steps.backtest(
            file, reading | {"assets": assets}, found.lag or found.forward.horizon
        )
        say(step, aside=output is Format.csv)


def _side(text: str, names: Collection[str]) -> "Side":
    """An asset's own name wins, so that one with a comma in it can be asked about."""
    if text in names or not {",", "="} & set(text):
        return text
    name, _, listed = text.rpartition("=")
    members = [part.strip() for part in listed.split(",")]
    return {name: members} if name else members


def _print(found: "PairLead") -> None:
    from lagwise.core.results.pair import lag_text
    from lagwise.reports.text import show, table

    def sized(frame: "pd.DataFrame") -> "pd.DataFrame":
        style = f"{{:z.{found.digits}f}}".format
        return frame.assign(**{name: frame[name].map(style) for name in ("beta", "low", "high")})

    span = f"{show(found.first)} to {show(found.last)}"
    say(f"Does {found.leader} lead {found.follower}? {span}", style="bold")
    directions = sized(found.table.assign(lag=found.table["lag"].map(lag_text)))
    say(table(directions.drop(columns=["horizon", "leads"]), styles={"p_value": "p"}))

    curve = found.correlations
    middle, step = len(curve) // 2, 1 if len(curve) < 50 else len(curve) // (_LAGS_SHOWN - 1)
    curve = curve.iloc[middle % step :: step]
    curve = curve.iloc[max(0, (len(curve) - _LAGS_SHOWN) // 2) :].head(_LAGS_SHOWN)
    shown = curve.map("{:z.3f}".format).rename(index=lag_text)
    say(f"Above lag 0, {found.leader} is first. Low to high is the range of chance.")
    say(table(shown))
    say(table(sized(found.history), "Beta over time"))
