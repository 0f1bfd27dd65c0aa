"""Figures that need more of a run than its net returns."""

import math

import numpy as np
import pandas as pd

from lagwise.core.clock import Moments
from lagwise.core.results.record import Definition
from lagwise.metrics.evidence import NO_RANKING, Evidence
from lagwise.metrics.periods import spans_between
from lagwise.metrics.placebo import placebo_p_value
from lagwise.metrics.sharpe import varies

Figures = dict[str, tuple[float, Definition]]

_PLACEBO = Definition(
    "Placebo p-value",
    "p",
    "How often the same rule, with its signal handed to the wrong assets, had as high a Sharpe "
    "ratio before costs. The real run counts as one draw.",
)
_INVESTED = Definition(
    "Time invested", "percent", "The share of bars with a position, from the first position on."
)
_GROSS_SHARPE = Definition("Sharpe ratio before costs", "number", "Of the gross returns.")
_GROSS_RETURN = Definition(
    "Annual return before costs", "percent", "The mean gross return times the bars in a year."
)
_COST = Definition(
    "Annual cost", "percent", "Trading, borrowing and financing a year, as a share of equity."
)
_TURNOVER = Definition(
    "Annual turnover", "number", "Value bought plus value sold a year, in multiples of equity."
)
_BREAK_EVEN = Definition(
    "Break-even cost (bp)",
    "number",
    "The proportional cost of trading at which the net Sharpe ratio would be zero.",
)
_ALPHA = Definition(
    "Alpha", "percent", "The yearly mean net return that the index does not explain."
)
_BETA = Definition(
    "Beta", "number", "The slope of net returns on the index's, over the periods that both have."
)
GAP_P_VALUE = Definition(
    "p-value of the gap",
    "p",
    "The chance of so wide a gap, either way, if the two true Sharpe ratios were equal. The "
    "returns are paired bar by bar.",
)


def trading(run: Evidence) -> Figures:
    """The placebo, gross against net, turnover and the break-even cost."""
    if not run.costed:
        return {}
    record, bars = run.record, len(run.net)
    years = bars / record.periods_per_year or math.nan
    traded = float(record.ledger["turnover"].to_numpy().sum())
    before_fees = float(run.net.excess.sum() + record.costs["trading"].to_numpy().sum())
    return {
        "placebo_p_value": (placebo_p_value(run.gross.sharpe, run.draws), _PLACEBO),
        **({} if record.exposure.empty else {"time_invested": (run.time_invested, _INVESTED)}),
        "gross_sharpe": (run.gross.sharpe, _GROSS_SHARPE),
        "gross_annual_return": (float(run.gross.values.sum()) / years, _GROSS_RETURN),
        "annual_cost": (float(record.costs.to_numpy().sum()) / years, _COST),
        "turnover": (traded / years, _TURNOVER),
        "break_even_bps": (
            1e4 * before_fees / traded if bars and traded else math.nan,
            _BREAK_EVEN,
        ),
    }


def against_index(run: Evidence) -> Figures:
    """Alpha and beta. Where the index lacks a bar, the run is compounded across it."""
    if run.record.index.empty:
        return {}
    index, before = run.record.index.to_numpy(float)[:, 0], len(run.rates) - len(run.net)
    own, market, rates = run.net.values, index[before:], run.rates[before:]
    bars, known = np.ones(len(own)), ~np.isnan(market)
    # After a bar that the index lacks, its first return began before the period that is shared.
    late = not known[:1].all() or (before > 1 and np.isnan(index[before - 1]))
    if not known.all():
        times = Moments.of(pd.DatetimeIndex(run.ledger.index)).instants
        ours, theirs = spans_between([times, times[known]])
        own, rates, bars = ours.compounded(own), ours.compounded(rates), ours.summed(bars)
        market = theirs.compounded(market[known])
    own, market, bars = (values[int(late) :] for values in (own - rates, market - rates, bars))
    alpha = beta = math.nan
    if varies(market):
        moves = market - market.mean()
        beta = float((moves * own).sum() / np.square(moves).sum())
        alpha = run.net.periods * float((own.sum() - beta * market.sum()) / bars.sum())
    return {"alpha": (alpha, _ALPHA), "beta": (beta, _BETA)}


def against_control(run: Evidence) -> Figures:
    """The plainer rule that ran beside this one, and the paired test of the two."""
    if run.control is None:
        return {}
    name = run.record.control or NO_RANKING
    beside = Definition(f"Sharpe ratio with {name}", "number", f"Net, of the plan with {name}.")
    figures = {"unranked_sharpe": (run.control.sharpe, beside)}
    if run.gap is not None:
        gap = Definition(f"Gap to {name}", "number", f"The Sharpe ratio less that with {name}.")
        figures["sharpe_gap"] = run.gap.value, gap
        figures["gap_p_value"] = run.gap.two_sided_p_value, GAP_P_VALUE
    return figures
