"""Who leads whom, pair by pair and cluster by cluster. Not measured is never shown as no lead."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.reports import draw
from lagwise.reports.blocks import Chart, Spec

UNMEASURED = "#cdd3d9"


def matrix(leads: pd.DataFrame, unit: str, opposed: pd.DataFrame | None, note: str = "") -> Chart:
    """`leads` is NaN where a pair was not measured; `opposed` pairs move in opposite directions."""
    (cells,), layout = draw.matrix(leads, f"Lead, {unit}", "Asset that follows", "Asset that leads")
    z, size = cells["z"], _size("%{z:,.3~g}", unit)
    against = np.zeros(z.shape, bool)
    if opposed is not None and leads.shape == z.shape:  # a block of assets has no one sign
        against = opposed.reindex_like(leads).to_numpy(dtype=bool)
    apart = ~np.eye(len(z), dtype=bool)

    def told(where: Floats, words: str, colour: str = "rgba(0,0,0,0)") -> Iterator[Spec]:
        """A hover has one wording for a whole trace, so each wording gets a layer of its own."""
        if not np.isnan(where).all():
            look = {"colorscale": [[0, colour], [1, colour]], "showscale": False}
            yield cells | look | {"z": where, "hovertemplate": f"{words}<extra></extra>"}

    traces = [cells | {"hoverinfo": "skip", "hovertemplate": ""}]
    for sign, pair in ((1, "%{y} leads %{x}"), (-1, "%{x} leads %{y}")):
        for among, how in ((~against, ""), (against, ", with a negative sign")):
            traces += told(
                np.where((sign * z > 0) & among, sign * z, np.nan), f"{pair} {size}{how}"
            )
    traces += told(np.where((z == 0) & apart, z, np.nan), "%{y}, %{x}: no lead either way")
    unmeasured = np.where(np.isnan(z) & apart, np.float32(0), np.nan)
    traces += told(unmeasured, "%{y}, %{x}: not measured", UNMEASURED)
    key = "Ordered by rank. Blue means that the row leads the column, and white no lead."
    key += " Grey pairs were not measured." * (not np.isnan(unmeasured).all())
    return Chart("matrix", "Who leads whom", f"{key} {note}".strip(), traces, layout, "wide", 560)


def flow(leads: pd.DataFrame, clusters: "pd.Series[int]", unit: str, note: str) -> Chart:
    """The means of the matrix's own cells, so that the two charts cannot disagree."""
    labels = clusters[leads.index].to_numpy()
    numbers = np.unique(labels[labels >= 0])
    members = (labels == numbers[:, None]).astype(float)
    sums, counts = (
        members @ m.to_numpy(float) @ members.T for m in (leads.fillna(0), leads.notna())
    )
    means = sums / np.where(counts > 0, counts, np.nan)
    np.fill_diagonal(means, 0.0)

    def hover(row: int, column: int, value: float) -> str:
        if row == column:
            return f"Inside cluster {row}, leads and lags cancel"
        if math.isnan(value) or not value:
            return f"Clusters {row} and {column}: {'not measured' if value else 'no lead'}"
        first, second = (row, column) if value > 0 else (column, row)
        return f"Cluster {first} leads cluster {second} {_size(f'{abs(value):,.3g}', unit)}"

    frame = pd.DataFrame(means, numbers, numbers)
    (cells,), layout = draw.grid(frame, "To cluster", "From cluster", 3, hover=hover)
    unmeasured = np.isnan(means)
    cells |= {"text": np.where(unmeasured, "n/a", cells["text"]).tolist(), "hoverongaps": True}
    layout["plot_bgcolor"] = UNMEASURED if unmeasured.any() else "#fff"
    measure = "as a score" if unit == "score" else f"in {unit}"
    note = (
        f"The mean of the matrix over one cluster's rows and another's columns, {measure}. {note}"
    )
    note += " n/a: no pair between the two was measured." * bool(unmeasured.any())
    return Chart("flow", "Flow between clusters", note, [cells], layout, height=320)


def _size(number: str, unit: str) -> str:
    return f"with a score of {number}" if unit == "score" else f"by {number} {unit}"
