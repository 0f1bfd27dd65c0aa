"""`lagwise cluster`: the groups of assets in a file."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lagwise.cli import pages, shared
from lagwise.cli.shared import Format, emit, say

if TYPE_CHECKING:
    import pandas as pd

    from lagwise.research.clusters.cluster_result import Clusters

_MOST_ROWS = 40  # assets that a terminal is shown unasked
_STYLES = dict.fromkeys(("sector_share", "support", "significant"), "percent") | {"p_value": "p"}


class Show(StrEnum):
    assets = "assets"
    clusters = "clusters"
    selection = "selection"
    map = "map"
    scales = "scales"
    pairs = "pairs"


def cluster(
    file: shared.File,
    clusterer: Annotated[
        str, typer.Option(help="dbht, wavelet-partial, linkage, or a plugin's name.")
    ] = "dbht",
    settings: shared.Settings = None,
    given: Annotated[
        list[str] | None,
        typer.Option(help="A series that wavelet-partial conditions on; repeatable."),
    ] = None,
    window: Annotated[int | None, typer.Option(help="Use only this many of the last bars.")] = None,
    sectors: Annotated[
        Path | None, typer.Option(help="A file of assets and their sectors, to compare with.")
    ] = None,
    bootstrap: Annotated[
        int | None, typer.Option(min=1, help="Validate hierarchical orders on this many resamples.")
    ] = None,
    show: Annotated[Show | None, typer.Option(help="Print only this table, in full.")] = None,
    kind: shared.Kind = None,
    index: shared.Index = None,
    start: shared.Start = None,
    end: shared.End = None,
    output: shared.Output = Format.table,
    html: shared.Page = None,
) -> None:
    """Group the assets of a file. Set the clusterer's options with --set, as in --set level=3."""
    from lagwise.reports.text import to_csv, to_json
    from lagwise.research.clusters.cluster import cluster as find_clusters

    pages.claim(html)
    market, options = shared.read_file(file, settings, kind=kind, index=index, start=start, end=end)
    nested = options.pop("clusterer", {})
    method = {"name": clusterer} | (nested if isinstance(nested, dict) else {"name": nested})
    method |= options | ({"given": given} if given else {})
    groups = find_clusters(market, method, window=window, sectors=sectors)
    assets = groups.table
    if bootstrap:
        with shared.progress_bar("Resampling") as report:
            assets = assets.join(groups.validate(report, draws=bootstrap).drop(columns="order"))
    pages.keep(groups, html)

    notes = (*market.notes, *groups.notes)
    if output is Format.json:
        tables = [show] if show else [Show.assets, Show.clusters]
        found = {name.value: _table(name, groups, assets) for name in tables}
        emit(to_json(_facts(groups) | found | {"notes": notes}))
        return
    if output is Format.csv:
        emit(to_csv(_flat(_table(show or Show.assets, groups, assets))))
    else:
        _print(groups, assets, show)
    shared.say_notes(market.notes, groups.notes)


def _table(name: Show, groups: "Clusters", assets: "pd.DataFrame") -> "pd.DataFrame":
    match name:
        case Show.assets:
            return assets
        case Show.clusters:
            return groups.summary
        case Show.selection:
            return groups.selection
        case Show.map:
            return groups.components.join(groups.labels).rename_axis("asset")
        case Show.scales:
            return groups.scales.summary
        case Show.pairs:
            return groups.pairs.reset_index(level="other")


def _facts(groups: "Clusters") -> dict[str, Any]:
    from lagwise.plugins.registry import default_registry

    times = groups.sample.times
    facts = {"clusterer": default_registry().describe(groups.clusterer), "bars": len(times)}
    facts |= {"first": times[0], "last": times[-1], "silhouette": groups.silhouette.mean()}
    return facts | ({} if groups.sectors is None else {"sector_agreement": groups.sector_agreement})


def _flat(frame: "pd.DataFrame", most: int | None = None) -> "pd.DataFrame":
    """Each cluster's members as one cell of text."""
    from lagwise.core.errors import some

    if "members" not in frame:
        return frame
    return frame.assign(members=[some(names, most or len(names)) for names in frame["members"]])


def _narrow(summary: "pd.DataFrame") -> "pd.DataFrame":
    """The clusters in few enough columns that 80 characters break no word."""
    if "sector" not in summary:
        return _flat(summary, most=6)
    sectors = summary["sector"] + summary["sector_share"].map(" {:.0%}".format)
    return _flat(summary.assign(sector=sectors).drop(columns="sector_share"), most=3)


def _print(groups: "Clusters", assets: "pd.DataFrame", only: Show | None) -> None:
    from lagwise.reports.text import show, table

    if only:
        say(table(_flat(_table(only, groups, assets)), styles=_STYLES))
        return
    facts, summary = _facts(groups), groups.summary
    say(
        f"{facts['clusterer']['name']}: {len(assets):,} assets in {len(summary):,} clusters, on "
        f"{facts['bars']:,} bars from {show(facts['first'])} to {show(facts['last'])}",
        style="bold",
    )
    say(table(_narrow(summary), styles=_STYLES))
    if len(assets) <= _MOST_ROWS:
        say(table(assets.sort_values("cluster", kind="stable"), styles=_STYLES))
    else:
        say("For a row per asset, add --show assets or --format csv.")
    say(f"Mean silhouette: {show(facts['silhouette'])} (over 0.5 is well apart; 0 is not at all).")
    if "sector_agreement" in facts:
        agreement = show(facts["sector_agreement"])
        say(f"Agreement with sectors: {agreement} (adjusted Rand index: 1 is exact, 0 is chance).")
    if "validated" in assets:
        say(f"Orders validated by resampling: {assets['validated'].sum():,} of {len(assets):,}.")
