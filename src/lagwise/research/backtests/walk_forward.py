"""Choose a setting on the past, trade it on what follows, and pay for each switch."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core.arrays import Ints
from lagwise.core.errors import DataError, OptionError
from lagwise.core.options import Count, Options
from lagwise.core.plan import Plan
from lagwise.core.signatures import takes
from lagwise.data.market import Market
from lagwise.data.period import market_of
from lagwise.metrics.sharpe import sharpe_ratios
from lagwise.plugins.registry import Registry, default_registry
from lagwise.reports.glance import Glance, Glanceable
from lagwise.research.backtests.grid import Grid, axes_of, points_of
from lagwise.research.backtests.result import Result
from lagwise.research.backtests.runner import Runner
from lagwise.research.backtests.stitching import Turns, stitched
from lagwise.research.backtests.sweep import Sweep, sweep_points

if TYPE_CHECKING:
    from lagwise.reports.page import Page


@dataclass(frozen=True)
class Folds(Options):
    """When settings are chosen, and on what.

    Attributes:
        train: bars on which a setting is chosen, by net Sharpe ratio. Default: three years.
        test: bars for which it is then traded. Default: one year.
        expanding: choose on all bars so far; `train` is then only the first period's length.
    """

    train: Annotated[int, Field(ge=2)] | None = None
    test: Count | None = None
    expanding: bool = False

    _prefix = "walk_forward."

    def bars(self, market: Market) -> tuple[int, int]:
        """`train` and `test`, with the defaults in this market's bars."""
        year = max(1, round(market.periods_per_year))
        return self.train or 3 * year, self.test or year


@dataclass(frozen=True, eq=False, repr=False)
class WalkForward(Glanceable):
    """An out-of-sample record, and how it came about.

    Attributes:
        result: the stitched run.
        choices: a row per close at which a choice was made: the `point`, its settings, and its
            `train_sharpe`. `test_sharpe` is the stitched run's until the next choice.
        sweep: every point over the whole history.
    """

    result: Result
    choices: pd.DataFrame
    sweep: Sweep

    @property
    def returns(self) -> "pd.Series[float]":
        return self.result.returns

    @property
    def metrics(self) -> Mapping[str, float]:
        return self.result.metrics

    @property
    def verdict(self) -> str:
        """On the stitched run."""
        return self.result.verdict

    def tearsheet(self, path: str | os.PathLike[str] | None = None) -> "Page":
        """The comparison sheet with this record in it, written to `path` if one is given."""
        from lagwise.reports.comparison import sweep_page

        page = sweep_page(self.sweep, (self.choices, self.result.record, self.result.appraisal))
        if path is not None:
            page.save(path)
        return page

    def _glance(self) -> Glance:
        from lagwise.reports.summary import run_figures

        title = f"WalkForward: {len(self.choices):,} choices"
        return Glance(title, self.verdict, run_figures(self.result.appraisal))


@takes(Runner)
def walk_forward(
    plan: Plan,
    market: Market | pd.DataFrame,
    grid: Grid,
    *,
    train: int | None = None,
    test: int | None = None,
    expanding: bool = False,
    registry: Registry | None = None,
    **how: Any,
) -> WalkForward:
    """Sweep the grid, then hold, period by period, the book of the point that was best so far.

    A switch waits for the execution delay, and trades from one book to the other at the plan's
    costs. Each draw of the placebo makes its own choices in the same way.
    `train`, `test` and `expanding` are as in `Folds`; the rest is as in `sweep`.
    """
    folds, runner = Folds(train, test, expanding), Runner.of(how)
    registry = registry or default_registry()
    market = market_of(market)
    for key in axes_of(grid):
        if key.partition(".")[0] in ("data", "execution") and key != "execution.delay":
            raise OptionError(
                f'A walk-forward cannot choose "{key}": the data and the costs are not a '
                "trader's to pick. Take it out of the grid."
            )
    points = points_of(plan, market, grid, registry)
    train, _ = folds.bars(market)
    warm_up = min(max((s.warm_up for s in point.plan.studies), default=0) for point in points)
    _require_bars(len(market) - warm_up, train)
    swept = sweep_points(plan, points, grid, registry, runner)
    choices = _choose(swept, market, folds, plan.risk_free)
    chosen_at = market.times.get_indexer(choices.index)
    starts = _training_starts(chosen_at, swept, market, folds)
    record = stitched(
        plan, points, market, Turns(starts, chosen_at, choices["point"].tolist()), runner
    )
    fold = choices.index.searchsorted(record.ledger.index) - 1
    tested = [record.ledger["net"].to_numpy()[fold == n, None] for n in range(len(choices))]
    choices["test_sharpe"] = [
        sharpe_ratios(net, market.periods_per_year, plan.risk_free)[0] for net in tested
    ]
    result = Result.of(record, plan, market, registry)
    scenario = {**swept.provenance.scenario, "walk_forward": registry.describe(vars(folds))}
    result.provenance = replace(swept.provenance, scenario=scenario)
    return WalkForward(result, choices, replace(swept, provenance=result.provenance))


def _require_bars(bars: int, train: int) -> None:
    if bars < train + 2:
        raise DataError(
            f"The first choice needs {train:,} bars of trading and some to follow, but there are "
            f"only {max(bars, 0):,}. Give more data, or lower walk_forward.train."
        )


def _first_trade(swept: Sweep, market: Market) -> int:
    traded = np.flatnonzero(np.nan_to_num(swept.returns.reindex(market.times)).any(axis=1))
    return int(traded[0]) if len(traded) else len(market)


def _training_starts(chosen_at: Ints, swept: Sweep, market: Market, folds: Folds) -> Ints:
    if folds.expanding:
        return np.full(len(chosen_at), _first_trade(swept, market))
    return chosen_at + 1 - folds.bars(market)[0]


def _choose(swept: Sweep, market: Market, folds: Folds, risk_free: float) -> pd.DataFrame:
    train, test = folds.bars(market)
    returns = swept.returns.reindex(market.times).to_numpy()
    first = _first_trade(swept, market)
    _require_bars(len(returns) - first, train)
    rows = {}
    for stop in range(first + train, len(returns) + 1, test):
        past = np.nan_to_num(returns[first if folds.expanding else stop - train : stop])
        ratios = sharpe_ratios(past, market.periods_per_year, risk_free)
        ratios[~(returns[stop - 1] > -1)] = np.nan  # ruined
        if not np.isnan(ratios).all():
            point = int(np.nanargmax(ratios))
            settings = {key: swept.table[key].iloc[point] for key in swept.keys}
            rows[market.times[stop - 1]] = {
                "point": point,
                **settings,
                "train_sharpe": ratios[point],
            }
    if not rows:
        raise DataError("No point had a Sharpe ratio in any period, so none could be chosen.")
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("date")
