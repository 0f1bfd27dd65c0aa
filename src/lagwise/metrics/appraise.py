"""A record becomes figures, intervals and a verdict."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from lagwise.core.results.record import Appraisal, Definition
from lagwise.metrics.capacity import capacity
from lagwise.metrics.estimate import Estimate
from lagwise.metrics.evidence import Evidence
from lagwise.metrics.forecasts import against_own_history, skill
from lagwise.metrics.performance import Figure
from lagwise.metrics.ranks import ranks
from lagwise.metrics.run import Figures, against_control, against_index, trading
from lagwise.metrics.sharpe import Returns, varies
from lagwise.metrics.verdict import sentences
from lagwise.metrics.wording import doubts_in, joined

# Each gives figures by key, with their definitions; or none, for a run that it does not concern.
FIGURES: tuple[Callable[[Evidence], Figures], ...] = (
    *(trading, against_index, against_control),
    *(skill, against_own_history, ranks, capacity),
)

PAPER_VOLATILITY = 0.15
PAPER_FIGURES = (
    *("cumulative_pnl", "annual_return", "hit_rate", "volatility", "downside_deviation"),
    *("max_drawdown", "sortino", "calmar", "profit_loss_ratio", "pnl_per_trade", "sharpe"),
)


def figures_of(run: Evidence) -> tuple[dict[str, float], dict[str, Definition]]:
    """Every metric by key, and its definition. This is far quicker than a whole appraisal."""
    found = {key: pair for figures in FIGURES for key, pair in figures(run).items()}
    return (
        run.measured | {key: figure for key, (figure, _) in found.items()},
        run.definitions | {key: definition for key, (_, definition) in found.items()},
    )


def appraise(run: Evidence) -> Appraisal:
    said = sentences(run)
    return Appraisal(
        *figures_of(run),
        verdict=joined(said),
        intervals=_intervals(run),
        paper=_as_in_paper(run),
        placebo_sharpes=tuple(run.draws.tolist()),
        sharpe_by_delay=run.by_delay,
        sharpe_by_cost=run.sharpes(run.record.by_cost),
        sharpe_by_capital=run.by_capital,
        doubts=doubts_in(said),
    )


def _intervals(run: Evidence) -> dict[str, tuple[float, float]]:
    net = run.net
    if math.isnan(net.sharpe):
        return {}
    moves = net.values - net.mean
    squares = np.square(moves)
    estimates = {
        "sharpe": net.sharpe_estimate,
        "annual_return": Estimate.of(net.periods * net.mean, net.periods * moves),
        "volatility": Estimate.of(
            net.volatility, net.volatility / 2 * (squares / squares.mean() - 1)
        ),
        "sharpe_gap": run.gap,
    }
    return {key: e.interval for key, e in estimates.items() if e and not math.isnan(e.error)}


def _as_in_paper(run: Evidence) -> dict[str, float]:
    """Before costs, rescaled with hindsight, and with a two-sided p-value."""
    gross = run.gross
    if not run.costed or not varies(gross.values):
        return {}
    rescaled = Returns(gross.values * (PAPER_VOLATILITY / gross.volatility), gross.periods)
    figures = {key: cast(Figure, run.metrics[key]).read(rescaled) for key in PAPER_FIGURES}
    return figures | {"p_value": rescaled.sharpe_estimate.two_sided_p_value}
