"""A study of multifractality, for the terminal."""

import numpy as np
import pandas as pd
from rich.table import Table

from lagwise.core.clock import stamp
from lagwise.core.results.multifractal import Multifractality
from lagwise.reports import text

_SMALL = ("delta", "shuffled", "mean", "error", "slope", "mean_delta")
_DETAIL = ["bars", "threshold", "order_low", "order_high", "support", "intercept", "slope_error"]
_ROLLING_ROWS = 8


def summary(found: Multifractality) -> list[str | Table]:
    """A heading, the main tables, and the verdict."""
    span = f"{stamp(found.times[0])} to {stamp(found.times[-1])}"
    by_order = found.by_order.groupby(["grouping", "group"]).get_group(("overall", "all"))
    parts: list[str | Table] = [
        f"{found.name}: {len(found.assets):,} assets, {len(found.times):,} bars, {span}\n",
        table(by_order.droplevel([0, 1]), "Delta H by hierarchical order"),
        table(
            found.trends, "Trend of delta H with order (p is not adjusted for the number of groups)"
        ),
    ]
    if count := len(found.rolling):
        rows = np.linspace(0, count - 1, min(count, _ROLLING_ROWS)).round().astype(int)
        title = f"Rolling windows of {found.window} bars ({len(rows)} of {count})"
        parts.append(table(found.rolling.iloc[rows], title))
    return [*parts, found.verdict]


def table(frame: pd.DataFrame, title: str = "") -> Table:
    """One of the study's frames, narrow enough for a terminal, with the digits delta H needs."""
    frame = frame.drop(columns=_DETAIL, errors="ignore")
    small = {name: frame[name].map(_four_places) for name in _SMALL if name in frame}
    shown = frame.assign(**small)
    if isinstance(frame.index, pd.MultiIndex):
        shown.index = pd.Index([_label(*key) for key in frame.index], name="group")
    return text.table(shown, title, dict.fromkeys(("p_value", "p_t_test", "p_shuffle"), "p"))


def _four_places(value: float) -> str | None:
    return None if np.isnan(value) else f"{value:z.4f}"


def _label(grouping: str, group: str, *order: int) -> str:
    name = f"cluster {group}" if grouping == "cluster" else group
    return f"{name}, order {order[0]}" if order else name
