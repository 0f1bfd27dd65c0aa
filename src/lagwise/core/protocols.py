"""The one method that each kind of plugin has. Optional attributes are in the docstrings."""

from typing import TYPE_CHECKING, Protocol, runtime_checkable

import pandas as pd

from lagwise.core.answers import Clustering, LeadLag
from lagwise.core.arrays import Floats
from lagwise.core.window import Window

if TYPE_CHECKING:
    from lagwise.core.decision import Context, Decision
    from lagwise.core.forecast import Forecast, Horizon


@runtime_checkable
class Detector(Protocol):
    """A pure function from a window to who leads whom.

    Optional: `min_assets` and `min_bars` (both 2 by default), `unit`, the unit of its answers, and
    `version`, without which its answers are not kept on disk.
    """

    def detect(self, window: Window) -> LeadLag: ...


@runtime_checkable
class Ranker(Protocol):
    """One score per asset; a high score leads."""

    def rank(self, found: LeadLag) -> Floats: ...


@runtime_checkable
class Forecaster(Protocol):
    """A pure function from a window to a model of the returns over `horizon`.

    Optional: `min_assets`, `min_bars` and `version`, as for a detector, and `check_market`.
    """

    def fit(self, window: Window, horizon: "Horizon") -> "Forecast": ...


@runtime_checkable
class Clusterer(Protocol):
    """A pure function from a window to groups of assets.

    Optional: `min_assets` and `min_bars`, and `has_tree`, whether its answers carry a dendrogram.
    """

    def cluster(self, window: Window) -> Clustering: ...


@runtime_checkable
class Allocator(Protocol):
    """Long-only weights that sum to 1, in the window's order.

    Optional: `needs`, one of "nothing", "labels" (the default) and "tree".
    """

    def allocate(self, window: Window, groups: Clustering) -> Floats: ...


@runtime_checkable
class Strategy(Protocol):
    """The weights to hold, or scores, or expected returns, or None to keep what is held.

    It may keep state between closes: each book of each run works on its own deep copy.

    Optional:
        studies: the `Study` objects whose findings it wants, in the order it reads them.
        lookback: the most bars it asks of `Finding.recent`, if that exceeds the study's length.
        control: a simpler strategy with the same studies, run beside it. Its `label` names it.
        sizing: a table of the `Sizing` options that suit it, which `--strategy` brings along.
        own_history: the same rule on each traded asset's own past, also run beside it.
        expects_returns: True if it answers with `Expected`.
        suited(setting): itself with defaults chosen for a `Setting`, called before the first bar.
        check_market(assets, times): raise if it cannot run on this market.
    """

    def decide(self, context: "Context") -> "Decision": ...


@runtime_checkable
class Metric(Protocol):
    """One figure about a series of returns; NaN where it is undefined.

    The first paragraph of its docstring is its definition in reports.
    Optional: `label`, and `style`, one of "number" (the default), "percent" and "p".
    """

    def measure(self, returns: "pd.Series[float]", periods_per_year: float) -> float: ...
