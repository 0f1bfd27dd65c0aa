"""`lagwise detect`: who leads whom in a file."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from lagwise.cli import pages, shared
from lagwise.cli.shared import Format, emit, say

if TYPE_CHECKING:
    from lagwise.core.results.leadership import Leadership

_FACTS = ("verdict", "leaders", "laggers", "detector", "unit", "clustered_by", "first", "last")
_FACTS_OF_THE_TEST = ("window", "windows", "alpha", "notes")


def detect(
    file: shared.File,
    detector: Annotated[
        str | None, typer.Option(help="dtw-kmedoids (the default), ccf, levy-area, or another.")
    ] = None,
    settings: shared.Settings = None,
    ranker: Annotated[
        str | None, typer.Option(help="row-sum (the default), least-squares or spring-rank.")
    ] = None,
    window: Annotated[int | None, typer.Option(help="Bars in a window; 21 by default.")] = None,
    alpha: Annotated[float, typer.Option(help="The chance of naming any false lead.")] = 0.05,
    groups: Annotated[
        int | None, typer.Option(help="Cluster into this many groups, from leading to lagging.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="Assets shown at each end of the table.")] = 10,
    kind: shared.Kind = None,
    index: shared.Index = None,
    start: shared.Start = None,
    end: shared.End = None,
    workers: shared.Workers = None,
    output: shared.Output = Format.table,
    html: shared.Page = None,
) -> None:
    """Rank a file's assets from leader to lagger, and say which leads are significant.

    It covers the last year, unless --start or --end is given. Set the detector's options with
    --set, as in --set band=3.
    """
    from lagwise.plugins.registry import default_registry
    from lagwise.reports.text import to_csv, to_json
    from lagwise.research.leads.leaders import default_detector, leaders
    from lagwise.scenario.overrides import parse_settings

    pages.claim(html)
    market, options = shared.read_file(file, settings, kind=kind, index=index, start=start, end=end)
    given = parse_settings(settings or ())
    ranking = {"name": "row-sum"} | _named(options.pop("ranker", {}), ranker)
    method = _named(options.pop("detector", {}), detector) | options
    if "name" not in method:
        method = default_registry().describe(default_detector(market)) | method
    with shared.progress_bar("Detecting") as report:
        found = leaders(
            market,
            method,
            ranker=ranking,
            start=start or given.get("data.start"),
            end=end or given.get("data.end"),
            window=window,
            alpha=alpha,
            groups=groups,
            workers=workers,
            progress=report,
        )
    pages.keep(found, html)

    if output is Format.json:
        facts = {name: getattr(found, name) for name in (*_FACTS, *_FACTS_OF_THE_TEST)}
        emit(to_json(facts | {"assets": found.table, "flow": found.flow}))
        return
    if output is Format.csv:
        emit(to_csv(found.table))
    else:
        _print(found, top)
    say(*found.notes, style="yellow", aside=True)
    say(found.verdict, style="bold", aside=output is Format.csv)


def _named(setting: Any, flag: str | None) -> dict[str, Any]:
    """A method's table, from what --set gave under its key and from its own flag."""
    table = setting if isinstance(setting, dict) else {"name": setting}
    return table | ({"name": flag} if flag else {})


def _print(found: "Leadership", top: int) -> None:
    from lagwise.reports.text import show, table

    assets, styles = found.table, {"p_value": "p"}
    say(
        f"{found.detector['name']} on {len(assets):,} assets, {show(found.first)} to "
        f"{show(found.last)}: {found.windows:,} window{'s' * (found.windows > 1)} of "
        f"{found.window:,} bars",
        style="bold",
    )
    shown = assets.assign(cluster=assets["cluster"].astype(str).replace("-1", "none"))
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
    if found.clustered_by == "flow":
        say("Clusters are numbered from leading to lagging.")
    if found.unit == "bars":
        say("A lag is the bars by which an asset trails those it was compared with, on average.")
        if not found.leaders and not found.laggers:
            say("A lead that is only partial shows better with --detector ccf or levy-area.")
    else:
        say("This detector gives scores; for lags in bars, try --detector aligned-factors.")
