"""`lagwise detect`: who leads whom in a file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lagwise.cli import next_steps, pages, shared
from lagwise.cli.shared import Format, emit, say

if TYPE_CHECKING:
    import pandas as pd

    from lagwise.core.results.leadership import Leadership

_FACTS = ("verdict", "leaders", "laggers", "detector", "unit", "clustered_by", "first", "last")
_FACTS_OF_THE_TEST = ("window", "windows", "alpha")
_PAIRS_SHOWN = 5


def detect(
    file: shared.File,
    detector: Annotated[
        str | None, typer.Option(help="granger (the default), dtw-kmedoids, ccf, or another.")
    ] = None,
    settings: shared.Settings = None,
    ranker: Annotated[
        str | None, typer.Option(help="row-sum (the default), least-squares or spring-rank.")
    ] = None,
    max_lag: shared.MaxLag = None,
    window: Annotated[int | None, typer.Option(help="Bars in each window of the test.")] = None,
    alpha: Annotated[float, typer.Option(help="The chance of naming any false lead.")] = 0.05,
    groups: Annotated[
        int | None, typer.Option(help="Cluster into this many groups, from leading to lagging.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="Assets shown at each end of the table.")] = 10,
    pause: shared.Pause = None,
    kind: shared.Kind = None,
    index: shared.Index = None,
    start: shared.Start = None,
    end: shared.End = None,
    workers: shared.Workers = None,
    output: shared.Output = Format.table,
    html: shared.Page = None,
) -> None:
    """Rank a file's assets from leader to lagger, and say which leads are significant.

    The file holds bars or ticks. Of bars it covers the last year, unless --start or --end is
    given. Set the detector's options with --set, as in --detector dtw-kmedoids --set band=3.
    """
    from lagwise.reports.text import to_csv, to_json
    from lagwise.research.leads.leaders import leaders

    pages.claim(html)
    reading, options = shared.split_settings(settings, kind=kind, index=index, start=start, end=end)
    data = shared.read_bars_or_ticks(file, reading)
    ranking = _named(options.pop("ranker", {}), ranker)
    method = _named(options.pop("detector", {}), detector) | options
    flags = {"max_lag": shared.lag_of(max_lag), "pause": pause}
    method |= {name: value for name, value in flags.items() if value is not None}
    with shared.progress_bar("Detecting") as report:
        found = leaders(
            data,
            method,
            ranker={"name": "row-sum"} | ranking if ranking else "row-sum",
            start=reading.get("start"),
            end=reading.get("end"),
            window=window,
            alpha=alpha,
            groups=groups,
            workers=workers,
            progress=report,
        )
    pages.keep(found, html)

    if output is Format.json:
        facts = {name: getattr(found, name) for name in (*_FACTS, *_FACTS_OF_THE_TEST)}
        facts["notes"] = list(dict.fromkeys([*data.notes, *found.notes]))
        pairs = () if found.pairs is None else found.pairs.set_index("leader")
        emit(
            to_json(
                facts
                | {"assets": shared.in_seconds(found.table), "pairs": pairs, "flow": found.flow}
            )
        )
        return
    if output is Format.csv:
        emit(to_csv(shared.in_seconds(found.table)))
    else:
        _print(found, top, groups is not None)
    shared.say_notes(data.notes, found.notes)
    say(found.verdict, style="bold", aside=output is Format.csv)
    if found.leaders or found.laggers:
        delay = found.table["lag"].max() if found.unit == "seconds" else 1
        say(next_steps.backtest(file, reading, delay), aside=output is Format.csv)


def _named(setting: Any, flag: str | None) -> dict[str, Any]:
    """A method's table, from what --set gave under its key and from its own flag."""
    table = setting if isinstance(setting, dict) else {"name": setting}
    return table | ({"name": flag} if flag else {})


def _print(found: "Leadership", top: int, grouped: bool) -> None:
    from lagwise.reports.text import show, table

    assets, styles = found.table, {"p_value": "p"}
    span = f"{show(found.first)} to {show(found.last)}"
    windows = f"{found.windows:,} window{'s' * (found.windows > 1)}"
    windows += f" of {found.window:,} bars" * (found.unit != "seconds")
    say(f"{found.detector['name']} on {len(assets):,} assets, {span}: {windows}", style="bold")
    shown = _columns(found, grouped)
    if len(assets) <= 2 * top:
        say(table(shown, styles=styles))
    else:
        middle = shown.iloc[top:-top]
        say(table(shown.head(top), "Ranked as leaders", styles))
        say(table(shown.tail(top).iloc[::-1], "Ranked as laggers", styles))
        significant = (middle["role"] != "").sum()
        say(
            f"{len(middle):,} more lie between, {significant or 'none'} of them significant; "
            "--top or --format csv shows them."
        )
    if found.pairs is not None and len(found.pairs):
        title = f"The strongest of {len(found.pairs):,} significant pairs"
        say(table(found.pairs.head(_PAIRS_SHOWN).set_index("leader"), title, styles))
    say(*_keys(found, shown))


def _columns(found: "Leadership", grouped: bool) -> "pd.DataFrame":
    """Those that say something, so that a row fits in 80 columns."""
    from lagwise.core.results.pair import lag_text

    shown = found.table.assign(cluster=found.table["cluster"].astype(str).replace("-1", "none"))
    idle = {
        "cluster": found.unit == "seconds" or (found.pairs is not None and not grouped),
        "windows": shown["windows"].nunique() == 1 or found.pairs is not None,
        "sign": "sign" in shown and (shown["sign"] != "negative").all(),
        "lag": "lag" in shown and shown["lag"].isna().all(),
    }
    if found.unit == "seconds":
        shown["lag"] = shown["lag"].map(lag_text)
    elif found.pairs is not None:
        shown["lag"] = shown["lag"].map("{:.0f}".format).replace("nan", "")
    return shown.drop(columns=[name for name, dropped in idle.items() if dropped])


def _keys(found: "Leadership", shown: "pd.DataFrame") -> Iterator[str]:
    if "cluster" in shown and found.clustered_by == "flow":
        yield "Clusters are numbered from leading to lagging."
    if "lag" in shown:
        unit = "time" if found.unit == "seconds" else "bars"
        yield f"A lag is the {unit} by which an asset trails those it was compared with."
    if found.unit == "bars" and not found.leaders and not found.laggers:
        yield "A lead that is only partial shows better with the default detector, granger."
