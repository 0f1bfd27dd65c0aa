"""The page of `lagwise detect`: who leads whom."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from lagwise.core.abridged import Abridged
from lagwise.core.answers import Unit
from lagwise.core.clock import stamp
from lagwise.core.results.leadership import Leadership
from lagwise.reports import draw
from lagwise.reports.blocks import (
    ASSET,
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
MOST_PAIRS = 200
_IN_ORDER = "Clusters are numbered from leading to lagging."
_COLUMNS = {
    "rank": ("Rank", "1 is the strongest leader."),
    "score": ("Score", "The ranker's. A high score leads."),
    "z": ("z", "The evidence, in standard errors."),
    "p_value": ("p-value", "Two-sided, and allowing for the number of assets."),
    "role": ("Role", "Given only where it is significant."),
    "cluster": ("Cluster", ""),
    "lag": ("Lag", "How far it trails those it was measured against. Negative is ahead."),
    "sign": ("Sign", "Negative: the follower moves against its leader."),
    "windows": ("Windows", "In how many it was eligible."),
}


def leadership_page(found: Leadership) -> Page:
    table, level = found.table, f"at the {100 * found.alpha:g}% level"
    tested = table["p_value"].notna().any()
    tiles = [Tile("Assets ranked", f"{len(table):,}")]
    size = f"of {counted(found.window, 'bar')}" if found.window else "blocks of time"
    tiles.append(Tile("Windows", f"{found.windows:,}", size))
    if tested:
        tiles[:0] = [
            Tile("Significant leaders", f"{len(found.leaders):,}", level),
            Tile("Significant laggers", f"{len(found.laggers):,}", level),
            Tile("Smallest p-value", show(table["p_value"].min(), "p"), tip=_COLUMNS["p_value"][1]),
        ]
    leads, by_flow = found.matrix.where(found.measured), found.clustered_by == "flow"
    how = ""
    if found.unit == "seconds":
        how = "A cell is the delay of a pair that is significant by itself."
    elif found.unit == "bars" or not by_flow:
        how = "Measured again on long windows, so it can differ from the ranking."
    verdict = Abridged(found.verdict, found.leaders, found.laggers)
    opening: list[Block] = [
        Verdict(verdict, "good" if found.leaders or found.laggers else "unsure"),
        Tiles(tiles),
        Notes(found.notes),
        pairs.matrix(leads, found.unit, found.opposed, how),
        _scores(table),
        *_strongest(found.pairs),
    ]
    shown = table.assign(cluster=cluster_names(table["cluster"])).rename_axis("Asset").reset_index()
    if shown["cluster"].isna().all():
        del shown["cluster"]
    assets = _table("assets", "Every asset", "", shown)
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
    measured: pd.DataFrame,
    opposed: pd.DataFrame | None = None,
) -> Page:
    """Of one window, which gives no test. `groups` are numbered from leading to lagging."""
    table = pd.DataFrame({"score": scores, "role": "", "cluster": groups})
    table = table.sort_values("score", ascending=False, kind="stable")
    leads = matrix.where(measured).loc[table.index, table.index]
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


def _table(name: str, title: str, note: str, frame: pd.DataFrame) -> Table:
    columns = dict(_COLUMNS)
    if "lag" in frame:
        timed = frame["lag"].dtype.kind == "m"
        columns["lag"] = (f"Lag, {'seconds' if timed else 'bars'}", _COLUMNS["lag"][1])
        frame = frame.assign(lag=frame["lag"].dt.total_seconds()) if timed else frame
    frame = frame.rename(columns={key: label for key, (label, _) in columns.items()})
    styles = {"p-value": "p", "Score": "z,.3f", "Lag, seconds": "z,.4g"}
    tips = dict(columns.values()) if ASSET in frame else {}
    return Table(name, title, note, frame, styles, tips, sortable=True)


def _strongest(found: pd.DataFrame | None) -> Iterator[Table]:
    if found is not None and len(found):
        shown = found.head(MOST_PAIRS).rename(columns={"leader": "Leader", "follower": "Follower"})
        # Each as a list of one, since the search box looks in lists.
        names = {role: shown[role].map(lambda name: [name]) for role in ("Leader", "Follower")}
        note = "Each is significant by itself, allowing for the number of pairs."
        note += f" The first {MOST_PAIRS} of {len(found):,}." * (len(found) > MOST_PAIRS)
        yield replace(_table("pairs", "Strongest pairs", note, shown.assign(**names)), pinned=2)


def _scores(table: pd.DataFrame) -> Chart:
    shown = draw.ends(table["score"], ASSETS_AT_EACH_END)
    roles = {"leads": draw.BLUE, "lags": draw.RED}
    colours = [roles.get(role, draw.GREY) for role in table["role"][shown.index]]
    drawn = draw.ranked_bars(shown, colours, draw.axis("Score; above zero leads"))
    note = "Grey is not shown to be significant."
    note += f" The {ASSETS_AT_EACH_END} at each end." * (len(shown) < len(table))
    return Chart("scores", "Ranking", note, *drawn, "third", 560)


def _clusters(
    leads: pd.DataFrame, table: pd.DataFrame, unit: str, in_order: bool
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
