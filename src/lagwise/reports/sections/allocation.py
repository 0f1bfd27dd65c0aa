"""Where an allocator put its weight and its risk."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.results.record import Provenance, Record
from lagwise.reports import draw
from lagwise.reports.blocks import Block, Chart, Section, Table
from lagwise.reports.sections.lead_lag import stability, window_of
from lagwise.reports.text import show
from lagwise.reports.thinning import kept_rows

MEMORY = 0.9  # of a cluster's members, from one clustering to the next
MOST_VALUES = 24_000  # over all bands of one chart


@dataclass(frozen=True, eq=False)
class Groups:
    """An allocator's clusters, followed through time.

    Attributes:
        labels: a row per row of the record's `risk`; -1 for an asset in no cluster.
        present: the last of those rows, by asset.
        names: by label, from the cluster that now holds most to those that are gone.
    """

    labels: Ints
    present: "pd.Series[int]"
    names: dict[int, str]

    @classmethod
    def of(cls, record: Record) -> Self | None:
        if record.labels.empty or record.labels.to_numpy().max() < 1:
            return None
        labels = tracked(record.labels.reindex(record.risk.index, fill_value=-1).to_numpy())
        present = pd.Series(labels[-1], record.risk.columns)
        sizes = record.weights.iloc[-1][present.index].abs().groupby(present).sum()
        sizes = sizes.reindex(range(labels.max() + 1)).sort_values(ascending=False, kind="stable")
        names = {label: f"Cluster {place}" for place, label in enumerate(sizes.index, 1)}
        return cls(labels, present, names)


def allocation(record: Record, provenance: Provenance) -> Section:
    """By cluster; by asset for an allocator that uses none."""
    if record.risk.empty:
        alone = stability(record, window_of(provenance)) if record.scores.empty else ()
        return Section("Clusters", list(alone))
    risk = record.risk.fillna(0.0)
    weights = record.weights.loc[risk.index[0] :, risk.columns]
    if groups := Groups.of(record):
        latest = risk.index.searchsorted(weights.index, side="right") - 1
        weights = _by_cluster(weights, groups.labels, latest)
        risk, by = _by_cluster(risk, groups.labels), "cluster"
        names: dict[Any, str] = groups.names
    else:
        ranked = weights.columns[np.lexsort((-weights.abs().mean(), -weights.iloc[-1].abs()))]
        names, by = {asset: asset for asset in ranked[: draw.PALETTE]}, "asset"
    lasting = risk.reindex(risk.index.union(weights.index[-1:]), method="ffill")  # to the last bar

    def chart(name: str, note: str, unit: str, frame: pd.DataFrame) -> Chart:
        layout = draw.over_time(unit, percent=True, showlegend=True)
        title = f"{name.capitalize()} by {by}"
        return Chart(name, title, note, _bands(frame, names), layout, height=340)

    blocks: list[Block] = [
        chart("weights", "Held after each close.", "Share of equity", weights),
        chart("risk", "Of each target, over its window.", "Share of variance", lasting),
    ]
    if groups:
        blocks.append(_present(record, groups, weights, risk))
        blocks += stability(record, window_of(provenance))
    return Section("Allocation", blocks)


def _bands(frame: pd.DataFrame, names: dict[Any, str]) -> list[dict[str, Any]]:
    """One for each of `names`; the other columns share a grey one."""
    named = list(names)
    shares = np.column_stack([frame[named], frame.drop(columns=named).sum(axis=1)])
    shown = pd.DataFrame(shares, frame.index)
    shown = shown.iloc[kept_rows(shares, min(3_000, MOST_VALUES // shares.shape[1]))]
    styles = [*((names[key], draw.colour(n)) for n, key in enumerate(named)), ("Others", draw.GREY)]
    stacked: dict[str, Any] = {"line": {"shape": "hv"}, "stackgroup": "all"}
    return [
        draw.line(shown[n], label, colour, 0, fillcolor=draw.faded(colour, 0.85), **stacked)
        for n, (label, colour) in enumerate(styles)
        if shown[n].any()
    ]


def _present(record: Record, groups: Groups, weights: pd.DataFrame, risk: pd.DataFrame) -> Table:
    held = record.weights.iloc[-1][groups.present.index].abs()
    held = held.sort_values(ascending=False, kind="stable")
    rows, colours = [], []
    for place, (label, name) in enumerate([*groups.names.items(), (-1, "In no cluster")]):
        members = held[groups.present[held.index] == label]
        if len(members := members if label >= 0 else members[members > 0]):
            now = weights[label].iloc[-1], risk[label].iloc[-1]
            rows.append((name, *now, weights[label].mean(), len(members), list(members.index)))
            colours.append(draw.colour(place if label >= 0 else -1))
    shares = ["Weight", "Risk", "Mean weight"]
    frame = pd.DataFrame(rows, columns=["Cluster", *shares, "Assets", "Members, largest first"])
    note = (
        f"Weights on {show(weights.index[-1])}; members and risk as of {show(risk.index[-1])}. "
        "Back in time, a cluster is followed by the members that it shares with earlier ones."
    )
    styles, tips = dict.fromkeys(shares, "percent"), {"Mean weight": "Over the whole run."}
    return Table("clusters", "Clusters now", note, frame, styles, tips, colours=colours)


def tracked(labels: Ints) -> Ints:
    """Renumber each row's clusters after the earlier ones that they share most members with."""
    from scipy.optimize import linear_sum_assignment

    numbers = np.arange(labels.max() + 1)
    renumbered, remembered = np.empty_like(labels), np.zeros((len(numbers), labels.shape[1]))
    for row, new in zip(labels, renumbered, strict=True):
        members = (row == numbers[:, None]).astype(float)
        _, match = linear_sum_assignment(members @ remembered.T, maximize=True)
        new[:] = np.where(row < 0, -1, match[row])
        remembered *= MEMORY
        remembered[match] += members
    return renumbered


def _by_cluster(frame: pd.DataFrame, labels: Ints, rows: Ints | None = None) -> pd.DataFrame:
    """Sums by cluster, with -1 for none. `rows` gives the row of `labels` for each of `frame`."""
    count = labels.max() + 2
    chosen = range(len(frame)) if rows is None else rows
    sums: list[Floats] = [
        np.bincount(labels[row] + 1, values, count).astype(float)
        for row, values in zip(chosen, frame.to_numpy(), strict=True)
    ]
    return pd.DataFrame(np.array(sums), frame.index, range(-1, count - 1))
