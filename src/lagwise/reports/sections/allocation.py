"""Where an allocator put its weight and its risk."""

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.errors import some
from lagwise.core.results.record import Provenance, Record
from lagwise.reports import draw
from lagwise.reports.blocks import Block, Chart, Section, Table
from lagwise.reports.sections.lead_lag import stability, window_of
from lagwise.reports.thinning import kept_rows

MOST_GROUPS = 7  # the others share one band
MEMORY = 0.9  # of a cluster's members, from one clustering to the next


def allocation(record: Record, provenance: Provenance) -> Section:
    """By cluster; by asset for an allocator that uses none."""
    if record.risk.empty:
        alone = stability(record, window_of(provenance)) if record.scores.empty else ()
        return Section("Clusters", list(alone))
    risk, assets = record.risk.fillna(0.0), record.risk.columns
    weights = record.weights.loc[risk.index[0] :, assets]
    by, members = "asset", None
    if not record.labels.empty and record.labels.to_numpy().max() > 0:
        labels = tracked(record.labels.reindex(risk.index, fill_value=-1).to_numpy())
        latest = risk.index.searchsorted(weights.index, side="right") - 1
        weights, risk = _by_cluster(weights, labels, latest), _by_cluster(risk, labels)
        by, members = "cluster", labels
    sizes = weights.abs().mean().drop(-1, errors="ignore")
    largest = sizes.sort_values(ascending=False, kind="stable").index[:MOST_GROUPS]
    names = (
        list(largest) if members is None else [f"Cluster {n}" for n in "ABCDEFG"[: len(largest)]]
    )

    def chart(name: str, title: str, note: str, unit: str, frame: pd.DataFrame) -> Chart:
        shares, rest = frame[largest].to_numpy(), frame.drop(columns=largest).sum(axis=1)
        shown = pd.DataFrame(np.column_stack([shares, rest]), frame.index)
        shown = shown.iloc[kept_rows(shown.to_numpy(), 3_000)]
        bands = [*((n, draw.colour(k)) for k, n in enumerate(names)), ("Others", draw.GREY)]
        traces = [
            draw.line(
                shown[k],
                label,
                colour,
                0,
                line={"shape": "hv"},
                stackgroup="all",
                fillcolor=draw.faded(colour, 0.8),
            )
            for k, (label, colour) in enumerate(bands)
            if shown[k].any()
        ]
        layout = draw.over_time(unit, percent=True, showlegend=True)
        return Chart(name, f"{title} by {by}", note, traces, layout, height=340)

    blocks: list[Block] = [
        chart("weights", "Weights", "Held after each close.", "Share of equity", weights),
        chart("risk", "Risk", "Of each target, over its window.", "Share of variance", risk),
    ]
    if members is not None:
        columns = {
            "Cluster": names,
            "Mean weight": weights[largest].mean().to_numpy(),
            "Mean risk": risk[largest].mean().to_numpy(),
            "Most often in it": [_usual(members == cluster, assets) for cluster in largest],
        }
        note = "A cluster keeps its letter by the members that it shares with earlier ones."
        styles = {"Mean weight": "percent", "Mean risk": "percent"}
        blocks.append(
            Table("clusters", "Clusters", note, pd.DataFrame(columns), styles, width="wide")
        )
        blocks += stability(record, window_of(provenance))
    return Section("Allocation", blocks)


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


def _usual(inside: Bools, assets: "pd.Index[str]") -> str:
    times = pd.Series(inside.sum(axis=0), assets).sort_values(ascending=False, kind="stable")
    return some(times.index[times > times.iloc[0] / 2], 8)
