"""A record becomes figures, intervals and a verdict."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.errors import PluginError
from lagwise.core.protocols import Metric
from lagwise.core.results.record import Appraisal, Definition, Record
from lagwise.core.study import guarded, name_of
from lagwise.metrics import run
from lagwise.metrics.sharpe import NORMAL, per_bar, placebo_p_value, sharpe_and_error, varies
from lagwise.metrics.verdict import verdict

PAPER_VOLATILITY = 0.15
PAPER_FIGURES = (
    *("cumulative_pnl", "annual_return", "hit_rate", "volatility", "downside_deviation"),
    *("max_drawdown", "sortino", "calmar", "profit_loss_ratio", "pnl_per_trade", "sharpe"),
    "p_value",
)


def appraise(record: Record, metrics: Mapping[str, Metric], risk_free: float) -> Appraisal:
    """Figures cover the bars from the first position on."""
    periods = record.periods_per_year
    live = record.invested(record.ledger[["gross", "net"]])
    figures = {key: _measure(metric, live["net"], periods) for key, metric in metrics.items()}
    trading = run.trading_figures(record, risk_free)
    draws = np.asarray(run.sharpes(record, record.placebo, risk_free), np.float64)
    figures |= {"placebo_p_value": placebo_p_value(trading["gross_sharpe"], draws)} | trading
    if not record.index.empty:
        figures |= run.index_figures(live["net"], record.index.iloc[:, 0], periods, risk_free)
    if not record.unranked.empty:
        figures["unranked_sharpe"] = float(run.sharpes(record, record.unranked, risk_free)["net"])
    definitions = {key: _definition(key, metric) for key, metric in metrics.items()}
    definitions |= run.DEFINITIONS
    by_cost: dict[Any, float] = run.sharpes(record, record.by_cost, risk_free).to_dict()
    return Appraisal(
        metrics=figures,
        definitions={key: definitions[key] for key in figures},
        verdict=verdict(record, figures, len(draws)),
        intervals=_intervals(live["net"], periods, risk_free),
        paper=_as_in_paper(live["gross"], periods, metrics),
        placebo_sharpes=tuple(draws.tolist()),
        sharpe_by_delay=run.delay_sharpes(record, risk_free),
        sharpe_by_cost=by_cost,
    )


def _measure(metric: Metric, returns: "pd.Series[float]", periods: float) -> float:
    if returns.empty:
        return math.nan
    figure = guarded(metric, metric.measure, returns.copy(), periods)
    if not isinstance(figure, int | float | np.number):
        raise PluginError(f"{name_of(metric)} returned {type(figure).__name__}, not a number.")
    return float(figure) if np.isfinite(figure) else math.nan


def _definition(key: str, metric: Metric) -> Definition:
    text = " ".join((inspect.getdoc(metric) or "").split("\n\n")[0].split())
    return Definition(getattr(metric, "label", key), getattr(metric, "style", "number"), text)


def _intervals(
    net: "pd.Series[float]", periods: float, risk_free: float
) -> dict[str, tuple[float, float]]:
    """Normal intervals that allow for skew and fat tails, but take the bars as independent."""
    returns, root = np.asarray(net, np.float64), math.sqrt(periods)
    ratio, error = sharpe_and_error(returns - per_bar(risk_free, periods))
    if math.isnan(error):
        return {}
    spread, root_n = returns.std(ddof=1), math.sqrt(len(returns))
    spread_error = np.std((returns - returns.mean()) ** 2) / (2 * spread * root_n)
    estimates = {
        "sharpe": (root * ratio, root * error),
        "annual_return": (periods * returns.mean(), periods * spread / root_n),
        "volatility": (root * spread, root * spread_error),
    }
    z = NORMAL.inv_cdf(0.975)
    return {key: (float(x - z * e), float(x + z * e)) for key, (x, e) in estimates.items()}


def _as_in_paper(
    gross: "pd.Series[float]", periods: float, metrics: Mapping[str, Metric]
) -> dict[str, float]:
    """Before costs, rescaled with hindsight, and with a two-sided p-value."""
    if not varies(np.asarray(gross, np.float64)):
        return {}
    rescaled = gross * (PAPER_VOLATILITY / (gross.std() * math.sqrt(periods)))
    figures = {key: type(metrics[key])().measure(rescaled, periods) for key in PAPER_FIGURES}
    return figures | {"p_value": 2 * min(figures["p_value"], 1 - figures["p_value"])}
