"""How a sweep's figures vary over its grid."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from lagwise.core.results.search import Search
from lagwise.reports import draw
from lagwise.reports.blocks import Chart, Width

NET = "After costs"
_MAPPED = ("sharpe", "gross_sharpe", "annual_return", "max_drawdown")


def short_names(keys: Sequence[str]) -> dict[str, str]:
    """Each dotted key's last part, where that is clear."""
    tails = [key.rpartition(".")[2] for key in keys]
    return {k: tail if tails.count(tail) == 1 else k for k, tail in zip(keys, tails, strict=True)}


def charts(search: Search, settings: pd.DataFrame) -> Iterator[Chart]:
    """`settings` has each point's values as text, a column for each key."""
    varied = [key for key in settings if settings[key].nunique() > 1]
    if len(varied) == 1:
        (key,) = varied
        yield from intervals(search.table, list(settings[key]), str(key), search.best, "full")
    for down, across in combinations(varied, 2):
        for metric in _MAPPED if len(varied) == 2 else _MAPPED[:1]:
            if search.table[metric].notna().any():
                yield _heat_map(search, metric, settings[down], settings[across], len(varied) > 2)


def _heat_map(
    search: Search, metric: str, down: "pd.Series[str]", across: "pd.Series[str]", pooled: bool
) -> Chart:
    label, style, _ = search.appraisal.definitions[metric]
    percent = style == "percent"
    means = search.table[metric].groupby([down, across]).mean().unstack()
    cells = means.reindex(index=down.unique(), columns=across.unique()) * (100 if percent else 1)
    title = f"{label}, %" if percent else label
    # Pooled maps show one metric, so a colour must mean the same in each.
    limit = float(search.table[metric].abs().max()) if pooled else None

    def hover(row: str, column: str, value: float) -> str:
        figure = f"{value:z,.1f}%" if percent else f"{value:z,.2f}"
        return f"{down.name} = {row}, {across.name} = {column}: {label} {figure}"

    axes = str(across.name), str(down.name)
    traces, layout = draw.grid(cells, *axes, 1 if percent else 2, limit, hover)
    note = "The mean over the other settings." if pooled else ""
    ruined = (search.table["max_drawdown"] <= -1).groupby([down, across]).all().unstack()
    standing = cells.where(ruined.reindex_like(cells).eq(False)).to_numpy()
    if np.isfinite(standing).any():  # a ruined point's ratio can be the highest
        row, column = divmod(int(np.nanargmax(standing)), standing.shape[1])
        layout["shapes"] = [draw.outline((column, column), (row, row))]
        note = f"{note} The best cell is framed.".strip()
    if metric == "sharpe":
        title += " after costs" + f", by {down.name} and {across.name}" * pooled
    name = f"{metric}_by_{down.name}_and_{across.name}"
    return Chart(name, title, note, traces, layout, height=min(600, max(220, 70 + 36 * len(cells))))


def intervals(
    table: pd.DataFrame,
    names: Sequence[str],
    what: str,
    best: int | None,
    width: Width,
    basis: str = NET,
) -> Iterator[Chart]:
    """Each row's Sharpe ratio, with its interval."""
    if table["sharpe"].isna().all():
        return
    middle, low, high = table[["sharpe", "sharpe_low", "sharpe_high"]].to_numpy(dtype=float).T
    places = np.arange(len(names))
    colours = [draw.BLUE if n == best else draw.MUTED for n in places]
    if len(names) <= len(draw.COLOURS):  # as their equity is drawn
        colours = list(draw.COLOURS[: len(names)])
    marker = {"color": colours, "size": 9}
    error = draw.whiskers(middle, low, high, draw.GREY)
    trace = draw.dots(middle, places, "Sharpe ratio", marker=marker, error_x=error)
    y = draw.named_axis(what, names, range=[len(names) - 0.5, -0.5])
    layout = draw.layout(draw.axis("Sharpe ratio", rangemode="tozero"), y)
    height = max(340 if width == "third" else 180, 60 + 18 * len(names))
    note = f"{basis}, with 95% intervals."
    yield Chart("sharpe", "Sharpe ratio", note, [trace], layout, width, height)
