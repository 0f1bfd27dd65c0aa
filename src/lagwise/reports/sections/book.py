"""What is held now."""

from collections.abc import Iterator

import pandas as pd

from lagwise.core.results.record import Record
from lagwise.reports import draw
from lagwise.reports.blocks import ASSET, Block, Chart, Section, Table, Tile, Tiles, Verdict
from lagwise.reports.sections.allocation import Groups
from lagwise.reports.text import show

MOST_DRAWN = 20
_TIPS = {
    "Weight": "The position's value, as a share of equity. Below zero is short.",
    "Risk": "Its share of the variance of the latest target, over that target's window.",
}


def latest_book(record: Record) -> Section:
    """The positions after the last close, the largest first."""
    if record.weights.empty and record.start is not None:
        return Section("Latest book", [])
    when = show(record.ledger.index[-1])
    weights = record.weights.iloc[-1] if len(record.weights) else pd.Series(dtype=float)
    held = weights[weights.abs() > 0].sort_values(key=abs, ascending=False, kind="stable")
    if record.ruined or held.empty:
        why = ": the run was ruined" if record.ruined else ""
        return Section("Latest book", [Verdict(f"Nothing is held on {when}{why}.")])
    long, short = held[held > 0], held[held < 0]
    tiles = [
        Tile("Positions", f"{len(held):,}", f"on {when}"),
        Tile("Long", show(float(long.sum()), "percent"), f"of equity, in {len(long):,}"),
        Tile("Short", show(abs(float(short.sum())), "percent"), f"of equity, in {len(short):,}"),
        Tile("Cash", show(1 - float(held.sum()), "percent"), "below zero is borrowed"),
    ]
    blocks: list[Block] = [Tiles(tiles), *_largest(record, held), _positions(record, held, when)]
    return Section("Latest book", blocks)


def _positions(record: Record, held: "pd.Series[float]", when: str) -> Table:
    frame = held.rename("Weight").to_frame()
    frame["Side"] = ["long" if weight > 0 else "short" for weight in held]
    if not record.risk.empty:
        frame["Risk"] = record.risk.iloc[-1]
        if groups := Groups.of(record):
            frame["Cluster"] = groups.present.map(groups.names).reindex(held.index)
    note = f"Held after the close of {when}, with any hedge."
    if len(record.pending):
        note += " Trades that are decided but not yet filled are not in it."
    styles = dict.fromkeys(("Weight", "Risk"), "z.2%")
    frame = frame.rename_axis(ASSET).reset_index()
    return Table("book", "Latest positions", note, frame, styles, _TIPS, "half", True)


def _largest(record: Record, held: "pd.Series[float]") -> Iterator[Chart]:
    hedges = held.index.intersection(record.index.columns)
    assets = held.drop(hedges)  # or one bar would dwarf the rest
    if len(assets) < 2:
        return
    shown = assets.head(MOST_DRAWN).sort_values(ascending=False, kind="stable")
    colours = [draw.BLUE if weight > 0 else draw.ORANGE for weight in shown]
    drawn = draw.ranked_bars(shown, colours, draw.axis("Share of equity", percent=True))
    note = f"The {len(shown)} largest of {len(assets):,}." * (len(shown) < len(assets))
    note += "".join(f" {name}, not shown, is {show(held[name], 'percent')}." for name in hedges)
    height = max(130, 70 + 22 * len(shown))
    yield Chart("book", "Largest positions", note.strip(), *drawn, height=height)
