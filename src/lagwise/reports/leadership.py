"""The page of `lagwise detect`: who leads whom."""

from collections.abc import Iterator

import pandas as pd

from lagwise.core.abridged import Abridged
from lagwise.core.answers import Unit
from lagwise.core.clock import stamp
from lagwise.core.results.leadership import Leadership
from lagwise.reports import draw
from lagwise.reports.blocks import (
    Block,
    Chart,
    Notes,
    Section,
    Table,
    Tile,
    Tiles,
    Verdict,
    cluster_names,
    counted,
)
from lagwise.reports.page import Page
from lagwise.reports.sections import pairs
from lagwise.reports.sections.sources import settings
from lagwise.reports.text import show

ASSETS_AT_EACH_END = 15
_IN_ORDER = "Clusters are numbered from leading to lagging."
_COLUMNS = {
    "rank": ("Rank", "1 is the strongest leader."),
    "score": ("Score", "The ranker's mean over all windows. A high score leads."),
    "z": ("z", "The sum of the windows' scores, over the root of their sum of squares."),
    "p_value": ("p-value", "Two-sided, and allowing for the number of assets."),
    "role": ("Role", "Given only where it is significant."),
    "cluster": ("Cluster", ""),
    "lag": ("Lag, bars", "How far it trails those it was measured against. Negative is ahead."),
    "windows": ("Windows", "In how many it was eligible."),
}


def leadership_page(found: Leadership) -> Page:
    table, level = found.table, f"at the {100 * found.alpha:g}% level"
    tested = table["p_value"].notna().any()
    tiles = [
        Tile("Assets ranked", f"{len(table):,}"),
        Tile("Windows", f"{found.windows:,}", f"of {counted(found.window, 'bar')}"),
    ]
    if tested:
        tiles[:0] = [
            Tile("Significant leaders", f"{len(found.leaders):,}", level),
            Tile("Significant laggers", f"{len(found.laggers):,}", level),
            Tile("Smallest p-value", show(table["p_value"].min(), "p"), tip=_COLUMNS["p_value"][1]),
        ]
    leads, by_flow = found.matrix.where(found.measured), found.clustered_by == "flow"
    again = "Measured again on long windows, so it can differ from the ranking."
    verdict = Abridged(found.verdict, found.leaders, found.laggers)
    opening: list[Block] = [
        Verdict(verdict, "good" if found.leaders or found.laggers else "unsure"),
        Tiles(tiles),
        Notes(found.notes),
        pairs.matrix(leads, found.unit, None, again * (found.unit == "bars" or not by_flow)),
        _scores(table),
    ]
    shown = table.assign(cluster=cluster_names(table["cluster"])).rename_axis("Asset").reset_index()
    shown = shown.rename(columns={key: label for key, (label, _) in _COLUMNS.items()})
    styles, tips = {"p-value": "p", "Score": "z,.3f"}, dict(_COLUMNS.values())
    assets = Table("assets", "Every asset", "", shown, styles, tips, sortable=True)
    sections = [
        Section("", opening),
        Section("Clusters", list(_clusters(leads, table, found.unit, by_flow))),
        Section("The record", [assets, settings({"detector": found.detector})]),
    ]
    facts = [found.detector["name"], f"{stamp(found.first)} to {stamp(found.last)}"]
    return Page("Leaders and laggers", found.title, facts, sections)


def detection_page(
    matrix: pd.DataFrame,
    scores: "pd.Series[float]",
    groups: "pd.Series[int]",
    unit: Unit,
    measured: pd.DataFrame | None = None,
    opposed: pd.DataFrame | None = None,
) -> Page:
    """Of one window, which gives no test. `groups` are numbered from leading to lagging."""
    table = pd.DataFrame({"score": scores, "role": "", "cluster": groups})
    table = table.sort_values("score", ascending=False, kind="stable")
    leads = (matrix if measured is None else matrix.where(measured)).loc[table.index, table.index]
    verdict = "Not tested: one window gives a ranking even to noise. lw.leaders tests many."
    opening: list[Block] = [
        Verdict(verdict),
        pairs.matrix(leads, unit, opposed),
        _scores(table),
    ]
    sections = [
        Section("", opening),
        Section("Clusters", list(_clusters(leads, table, unit, True))),
    ]
    return Page("Leaders and laggers", "One window", [counted(len(table), "asset")], sections)


def _scores(table: pd.DataFrame) -> Chart:
    shown = draw.ends(table["score"], ASSETS_AT_EACH_END)
    roles = {"leads": draw.BLUE, "lags": draw.RED}
    colours = [roles.get(role, draw.GREY) for role in table["role"][shown.index]]
    drawn = draw.ranked_bars(shown, colours, draw.axis("Score; above zero leads"))
    note = "Grey is not shown to be significant."
    note += f" The {ASSETS_AT_EACH_END} at each end." * (len(shown) < len(table))
    return Chart("scores", "Ranking", note, *drawn, "third", 560)


def _clusters(
    leads: pd.DataFrame, table: pd.DataFrame, unit: Unit, in_order: bool
) -> Iterator[Chart | Table]:
    if (table["cluster"] < 0).all():
        return
    note = _IN_ORDER if in_order else "These are the detector's own clusters."
    yield pairs.flow(leads, table["cluster"], unit, note)
    rows = [
        (cluster, len(part), part["score"].mean(), list(part.index))
        for cluster, part in table[table["cluster"] >= 0].groupby("cluster")
    ]
    frame = pd.DataFrame(rows, columns=["Cluster", "Assets", "Mean score", "Members, by rank"])
    yield Table("clusters", "Members", "", frame, {"Mean score": "z,.3f"}, width="half")
