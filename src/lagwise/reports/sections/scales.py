"""A wavelet clustering's correlations, level by level."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.results.grouping import Grouping
from lagwise.reports import draw
from lagwise.reports.blocks import Chart, counted
from lagwise.reports.sections import shapes

TOO_FEW = 10  # independent observations, below which a matrix is mostly noise


def by_scale(found: Grouping, order: "pd.Index[str]") -> Iterator[Chart]:
    if not found.by_scale or len(order) < 2:
        return
    levels = [_level(found, level, order) for level in found.by_scale]
    yield _pair(found, levels, order)
    yield from levels


def _chance(observations: float) -> float:
    """The size that one in twenty correlations of unrelated series exceeds, on Fisher's scale."""
    return math.tanh(1.96 / math.sqrt(observations - 3)) if observations > 3 else 1.0


def _periods(level: int) -> str:
    return f"{2**level:,} to {2 ** (level + 1):,}"


def _level(found: Grouping, level: int, order: "pd.Index[str]") -> Chart:
    size = found.observations[level]
    traces, layout = shapes.correlations(found.by_scale[level], order)
    layout["meta"]["shows"] = "pair"
    note = (
        f"Wavelet correlation over {_periods(level)} bars, net of any given series. It rests on "
        f"about {counted(round(size), 'independent observation')}, so chance alone reaches "
        f"±{_chance(size):.2f}."
    )
    if size < TOO_FEW:
        note += " That is too few to trust, so it is drawn pale."
        traces[0]["opacity"] = 0.35
    return Chart(f"level_{level}", f"Level {level}", note, traces, layout, height=470)


def _pair(found: Grouping, levels: list[Chart], order: "pd.Index[str]") -> Chart:
    """It opens with the most correlated pair. The page's script follows clicks on `levels`."""
    clustered = found.correlation.loc[order, order].to_numpy()
    best = np.where(np.tri(len(order), dtype=bool), -np.inf, clustered).argmax()
    first, second = order[list(divmod(int(best), len(order)))]
    values = np.array([matrix.loc[first, second] for matrix in found.by_scale.values()])
    reach = pd.Series([_chance(found.observations[level]) for level in found.by_scale])
    traces = [
        *draw.band(-reach, reach, "Chance", draw.GREY),
        draw.dots(reach.index, values, f"{first} and {second}", mode="lines+markers", legendrank=1),
    ]
    names = [f"{level}: {_periods(level)}" for level in found.by_scale]
    x = draw.named_axis("Level, and its periods in bars", names, range=[-0.3, len(names) - 0.7])
    x["ticklabeloverflow"] = "allow"
    meta = {"matrices": [chart.name for chart in levels]}
    y = draw.axis("Correlation", range=[-1.05, 1.05])
    layout = draw.layout(x, y, showlegend=True, meta=meta)
    note = (
        "Click a cell of any level for its pair; the first is the most correlated. Grey holds 95% "
        "of unrelated pairs at constant volatility."
    )
    return Chart("pair", "One pair across scales", note, traces, layout, height=470)
