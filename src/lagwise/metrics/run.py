"""Figures that need more of a run than its net returns."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.results.record import Definition, Record
from lagwise.metrics.sharpe import per_bar, sharpe_ratios, varies

DEFINITIONS = {
    "placebo_p_value": Definition(
        "Placebo p-value",
        "p",
        "How often the same rule, with the detector's answers handed to the wrong assets, had as "
        "high a Sharpe ratio before costs. The real run counts as one draw.",
    ),
    "gross_sharpe": Definition("Sharpe ratio before costs", "number", "Of the gross returns."),
    "gross_annual_return": Definition(
        "Annual return before costs", "percent", "The mean gross return times the bars in a year."
    ),
    "annual_cost": Definition(
        "Annual cost", "percent", "Trading, borrowing and financing a year, as a share of equity."
    ),
    "turnover": Definition(
        "Annual turnover", "number", "Value bought plus value sold a year, in multiples of equity."
    ),
    "break_even_bps": Definition(
        "Break-even cost (bp)",
        "number",
        "The proportional cost of trading at which the mean net return would be zero.",
    ),
    "alpha": Definition(
        "Alpha", "percent", "The yearly mean net return that the index does not explain."
    ),
    "beta": Definition("Beta", "number", "The slope of net returns on the index's."),
    "unranked_sharpe": Definition(
        "Sharpe ratio with no ranking",
        "number",
        "Net, of the same rule with every asset both leader and lagger: plain basket momentum.",
    ),
}


def sharpes(record: Record, returns: pd.DataFrame, risk_free: float) -> "pd.Series[float]":
    """The Sharpe ratio of each column of one of a record's frames."""
    live = record.invested(returns).to_numpy(dtype=float)
    return pd.Series(sharpe_ratios(live, record.periods_per_year, risk_free), returns.columns)


def delay_sharpes(record: Record, risk_free: float) -> dict[Any, float]:
    """The Sharpe ratio at each delay, from that book's own first position, as in a solo run."""
    if record.start is None:
        return dict.fromkeys(record.by_delay, math.nan)
    times, ratios = record.ledger.index, {}
    # A book's first return comes with its first fill, or later if that fill was free.
    lull = max(0, int(np.argmax(record.ledger["net"] != 0) - times.searchsorted(record.start)))
    for delay, returns in record.by_delay.items():
        own = replace(record, start=times[max(0, int(np.argmax(returns != 0)) - lull)])
        ratios[delay] = float(sharpes(own, returns.to_frame(), risk_free).iloc[0])
    return ratios


def trading_figures(record: Record, risk_free: float) -> dict[str, float]:
    """Gross against net, turnover and the break-even cost."""
    years = len(gross := record.invested(record.ledger[["gross"]])) / record.periods_per_year
    years = years or math.nan
    traded = float(record.ledger["turnover"].sum())
    before_fees = float(record.ledger["net"].sum() + record.costs["trading"].sum())
    return {
        "gross_sharpe": float(sharpes(record, record.ledger[["gross"]], risk_free).iloc[0]),
        "gross_annual_return": float(gross["gross"].sum()) / years,
        "annual_cost": float(record.costs.to_numpy().sum()) / years,
        "turnover": traded / years,
        "break_even_bps": 1e4 * before_fees / traded if len(gross) else math.nan,
    }


def index_figures(
    returns: "pd.Series[float]", index: "pd.Series[float]", periods: float, risk_free: float
) -> dict[str, float]:
    """Alpha and beta, over the bars on which the index has a return."""
    import empyrical

    both = np.column_stack([returns, index.reindex(returns.index)]) - per_bar(risk_free, periods)
    own, market = both[~np.isnan(both).any(axis=1)].T
    if not varies(market):
        return {"alpha": math.nan, "beta": math.nan}
    beta = float(empyrical.beta(own, market))
    return {"alpha": periods * float(np.mean(own - beta * market)), "beta": beta}
