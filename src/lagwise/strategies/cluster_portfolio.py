"""A long-only portfolio, rebuilt on a schedule from the clusters of a trailing window."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core.arrays import Floats
from lagwise.core.clock import Schedule, bar_length, bars_per_year
from lagwise.core.errors import DataError, OptionError
from lagwise.core.frames import as_pandas, require_frame
from lagwise.core.options import Count, Fraction, Options
from lagwise.core.plan import Setting
from lagwise.core.protocols import Allocator, Clusterer
from lagwise.core.signals import BlockRule, Closes, Findings, Signal, Weights
from lagwise.core.study import Length, Study, name_of
from lagwise.core.window import Window
from lagwise.strategies.allocators import HRP, EqualWeight
from lagwise.strategies.allocators.allocate import Allocate
from lagwise.strategies.allocators.base import needs_of
from lagwise.strategies.allocators.bounds import Bounds
from lagwise.strategies.limits import require_both_sides
from lagwise.strategies.random_groups import Regrouped

Weight = Annotated[float, Field(ge=0, le=1)]

_DAILY_BARS = {"weekly": 5, "monthly": 21}


@dataclass(frozen=True)
class ClusterPortfolio(Options, BlockRule):
    """Cluster the last `window` bars, allocate, and let the weights drift until the next time.

    Attributes:
        clusterer: finds the groups. Only an allocator that ignores them can go without.
        allocator: shares the book among them.
        window: bars of returns that both see.
        every: bars between rebalances, or "weekly" or "monthly" (on a period's first bar).
        cap: the most weight in any one asset, at a rebalance.
        floor: the least weight in each eligible asset.
        caps: by asset name, in place of `cap`.
        floors: by asset name, in place of `floor`. They bind while the asset is eligible.
        horizon: run a wavelet clusterer at the scale of this many bars, in place of its own
            level. "holding" takes the time between rebalances.
        placebo: also give the allocator random groups of the same sizes, in each of the plan's
            placebo draws, to see whether the clusters add anything. Each draw allocates afresh.
    """

    clusterer: Clusterer | None = None
    allocator: Allocator = field(default_factory=HRP)
    window: Length = 252
    every: Schedule = "monthly"
    cap: Fraction = 1.0
    floor: Weight = 0.0
    caps: Mapping[str, Weight] = field(default_factory=dict, hash=False)
    floors: Mapping[str, Weight] = field(default_factory=dict, hash=False)
    horizon: Count | Literal["holding"] | None = None
    placebo: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.studies  # refuse options at odds with each other now, not in mid-run

    @cached_property
    def studies(self) -> tuple[Study, ...]:
        return (Study(self._allocate, self.window, self.every),)

    @property
    def control(self) -> "EqualWeights | None":
        return None if isinstance(self.allocator, EqualWeight) else EqualWeights()

    @property
    def no_placebo(self) -> str:
        if needs_of(self.allocator) == "nothing":
            return "this allocator uses no clusters, so nothing can be shuffled"
        return "clusters are tested against random groups only with strategy.placebo = true"

    def suited(self, setting: Setting) -> Self:
        """A cap on every weight becomes its own, which hands what it cuts to the other assets."""
        sizing = setting.sizing
        require_both_sides(sizing, "a cluster portfolio is long only")
        if not sizing.max_weight or sizing.vol_target:
            return self
        caps = {name: min(cap, sizing.max_weight) for name, cap in self.caps.items()}
        return replace(self, cap=min(self.cap, sizing.max_weight), caps=caps)

    def signal(self, closes: Closes) -> Signal:
        stated = _rebalancing(closes, lambda found: np.nan_to_num(found.stacked("weights")))
        if not self.placebo or (found := closes.studies[0]) is None:
            return stated
        index = (closes.index, closes.names[closes.index]) if closes.index >= 0 else None
        return Regrouped(stated, found, self._allocate, self.window, index)

    def check_market(self, assets: Sequence[str], times: pd.DatetimeIndex) -> None:
        self._allocate.bounds.check(tuple(assets))
        by_calendar = self.horizon == "holding" and self.every in _DAILY_BARS
        if by_calendar and bar_length(times) != pd.Timedelta(days=1):
            yearly = bars_per_year(times)
            bars = max(1, round(yearly / (52 if self.every == "weekly" else 12)))
            raise OptionError(
                f'horizon is "holding", which reads every="{self.every}" in daily bars, but this '
                f"market has {yearly:g} bars a year. Set horizon={bars}."
            )

    def portfolio(self, returns: pd.DataFrame, index: str | None = None) -> pd.DataFrame:
        """One allocation, without a backtest. The frame is the window, as given.

        Args:
            index: a column that is the market's index: a clusterer may use it, and it is not held.

        Returns:
            A row per asset: `weight`, `risk` (its share of the book's variance) and `cluster`.
        """
        returns = as_pandas(returns)
        require_frame(returns, ", such as market.returns.dropna()")
        series = None
        if index is not None:
            if index not in returns:
                raise DataError(f'index is "{index}", which is not a column of the returns.')
            series = Window.from_frame(returns[[index]])[0].returns[:, 0]
            returns = returns.drop(columns=index)
        window, columns = Window.from_frame(returns, series, index)
        method, (bars, assets) = self._allocate, returns.shape
        if assets:  # with none, the count below is the plainer message
            method.bounds.check(window.assets)
        if bars < method.min_bars or assets < method.min_assets:
            raise DataError(
                f"{name_of(method)} needs at least {method.min_assets} assets and "
                f"{method.min_bars} bars, and got {assets} and {bars}. Give more data."
            )
        found, back = self.studies[0].compute(window), np.argsort(columns)
        table = {"weight": found.weights, "risk": found.risk, "cluster": found.labels}
        ordered = {name: values[back] for name, values in table.items()}
        return pd.DataFrame(ordered, returns.columns, copy=False)

    @cached_property
    def _allocate(self) -> Allocate:
        floors, caps = (tuple(sorted(named.items())) for named in (self.floors, self.caps))
        bounds = Bounds(self.floor, self.cap, floors, caps)
        return Allocate(self._clusterer_at_horizon(), self.allocator, bounds, self.placebo)

    def _clusterer_at_horizon(self) -> Clusterer | None:
        if self.horizon is None:
            return self.clusterer
        if (at_horizon := getattr(self.clusterer, "at_horizon", None)) is None:
            name = "no clusterer" if self.clusterer is None else name_of(self.clusterer)
            raise OptionError(
                f"horizon is {self.horizon!r}, but there is no scale to match with {name}. "
                'Leave horizon out, or use the "wavelet-partial" clusterer.'
            )
        bars = self.every if self.horizon == "holding" else self.horizon
        matched: Clusterer = at_horizon(_DAILY_BARS[bars] if isinstance(bars, str) else bars)
        return matched


class EqualWeights(BlockRule):
    """The same assets on the same days, with no allocator."""

    label = "equal weight"

    def signal(self, closes: Closes) -> Signal:
        return _rebalancing(closes, lambda f: ~np.isnan(f.stacked("weights")) / len(f.slots[0]))


def _rebalancing(closes: Closes, books: Callable[[Findings], Floats]) -> Signal:
    """Take each new answer's book, and then let it drift."""
    (found,) = closes.studies
    if found is None:
        return Weights(np.zeros(closes.shape))
    return Weights(books(found)[found.latest], found.ages == 0)
