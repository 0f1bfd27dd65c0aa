"""Sheets for what did not come from one run: any series of returns, and several results."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lagwise.core.errors import DataError, some
from lagwise.core.frames import as_pandas
from lagwise.core.options import checked
from lagwise.core.results.record import Provenance, Record
from lagwise.data.market import Market
from lagwise.data.rates import bar_rates
from lagwise.metrics.appraise import appraise
from lagwise.metrics.comparison import on_shared_dates, pair_sentence, periods_at
from lagwise.metrics.performance import Sharpe
from lagwise.research.backtests.result import Result, evidence_for, evidence_in, provenance_of

if TYPE_CHECKING:
    from lagwise.reports.page import Page
    from lagwise.research.backtests.comparison import Comparison


def tearsheet(
    returns: "pd.Series[float] | pd.DataFrame",
    benchmark: "pd.Series[float] | pd.DataFrame | None" = None,
    path: str | os.PathLike[str] | None = None,
    *,
    title: str | None = None,
    periods_per_year: float | None = None,
    risk_free: "float | pd.Series[float]" = 0.0,
) -> "Page":
    """The sheet of any series of returns, written to `path` if one is given.

    Args:
        returns: simple returns as decimals, by date. Bars without a value are left out.
        benchmark: the same. The two are compared on the periods that both have.
        title: default: the series' name.
        periods_per_year: bars in a year. Default: from the time that the dates span.
        risk_free: the yearly rate that the Sharpe and Sortino ratios are measured against: a
            decimal, or a series of them by date.
    """
    from lagwise.reports.backtest import series_page

    own = result_of(returns, benchmark, periods_per_year, risk_free)
    record, appraisal, run = own.record, own.appraisal, evidence_in(own)
    provenance = replace(own.provenance, title=str(title or own.provenance.title))
    if record.index.count().sum() < 2:
        return series_page(record, appraisal, provenance, None).save(path)
    name, rival_name = provenance.title, str(record.index.columns[0])
    name += " (the series)" * (name == rival_name)
    rival = evidence_for(_benchmark_of(record), run.risk_free, costed=False)
    shared = on_shared_dates({name: run, rival_name: rival})
    if not record.ruined and not rival.record.ruined:
        paired = pair_sentence(shared, name, rival_name).text
        appraisal = replace(appraisal, verdict=f"{appraisal.verdict} {paired}")
    beside, cut = appraise(shared.get(rival_name, rival)), shared.get(name, run)
    alike = None if cut is run else appraise(cut)
    return series_page(record, appraisal, provenance, beside, alike).save(path)


def compare(
    results: "Mapping[str, Result | pd.Series[float]]", path: str | os.PathLike[str] | None = None
) -> "Comparison":
    """Test several results against each other, in pairs and on the dates that they all share.

    The verdict allows for the choice among these runs, but knows nothing of others that were tried.

    Args:
        results: backtests, walk-forwards or series of returns, by name.
        path: where to write the sheet, if anywhere.
    """
    from lagwise.research.backtests.comparison import comparison_of

    if not isinstance(results, Mapping) or not results:
        raise DataError(
            f"results is {'empty' if isinstance(results, Mapping) else 'not a mapping'}. "
            'Give results by name, as in lw.compare({"fast": fast, "slow": slow}).'
        )
    given = {str(name): _as_result(name, value) for name, value in results.items()}
    return comparison_of(given).save(path)


def result_of(
    given: Any,
    benchmark: Any = None,
    periods_per_year: float | None = None,
    risk_free: "float | pd.Series[float]" = 0.0,
) -> Result:
    """A series of returns as a result, with the figures that need no knowledge of its trading."""
    index = None if benchmark is None else _one_column(benchmark, "benchmark")
    frame = _one_column(given, "returns")
    known = np.flatnonzero(frame.notna().to_numpy())
    if len(known) < 2:
        raise DataError(
            f"A sheet needs two returns or more, but {frame.columns[0]} has {len(known)}."
        )
    # With no row for a bar, the benchmark's return on it joins the next, and years are not diluted.
    market = Market.from_returns(frame.iloc[known], index, periods_per_year=periods_per_year)
    returns = market.returns.iloc[:, 0]
    record = _record(returns, market.periods_per_year)
    times = record.ledger.index
    if market.index_returns is not None:
        record = replace(record, index=market.index_returns.loc[times].to_frame())
    if isinstance(risk_free, pd.Series):
        rates = bar_rates(risk_free, pd.DatetimeIndex(times), record.periods_per_year)
        record, stated = replace(record, risk_free=pd.DataFrame({"rate": rates}, times)), "by date"
    else:
        stated = checked(Sharpe, "risk_free", risk_free, "risk_free")
    if absent := int(known[-1] - known[0] + 1 - len(known)):
        record = replace(record, warnings=(f"Bars without a return are left out: {absent:,}.",))

    def trace() -> Provenance:
        found = provenance_of({"risk_free": stated}, market[: len(times)], None)
        return replace(found, title=str(returns.name))

    return Result(record, partial(appraise, evidence_for(record, stated, costed=False)), trace)


def _as_result(name: object, value: Any) -> Result:
    if isinstance(value, pd.Series):
        return result_of(value)
    if isinstance(result := getattr(value, "result", value), Result):
        return result
    raise DataError(
        f'"{name}" is a {type(value).__name__}; only a backtest, a walk-forward or a Series of '
        "returns can be compared. A sweep has a comparison sheet of its own."
    )


def _one_column(given: Any, what: str) -> Any:
    given = as_pandas(given)
    if isinstance(given, pd.Series):
        return given.to_frame(what.capitalize() if given.name is None else str(given.name))
    if not isinstance(given, pd.DataFrame):
        hint = ' To name the file to write, use path="...".' * isinstance(given, str | os.PathLike)
        raise DataError(
            f"{what} is a {type(given).__name__}; it must be a pandas Series with dates as its "
            f"index.{hint}"
        )
    if len(given.columns) != 1:
        raise DataError(
            f"{what} has {len(given.columns)} columns ({some(given.columns)}). Give one, or set "
            "them side by side with lw.compare(dict(frame.items()))."
        )
    return given


def _record(returns: "pd.Series[float]", periods_per_year: float) -> Record:
    first, second = returns.index[:2]
    if ruined := bool((returns <= -1).any()):
        returns = returns.loc[: (returns <= -1).idxmax()]
    ledger = pd.DataFrame({"gross": returns, "net": returns, "turnover": 1.0})
    costs = pd.DataFrame({"trading": 0.0}, returns.index)
    return Record(ledger, costs, periods_per_year, first - (second - first), ruined)


def _benchmark_of(record: Record) -> Record:
    returns = record.index.iloc[:, 0].dropna()
    own = _record(returns, periods_at(record, pd.DatetimeIndex(returns.index)))
    if record.risk_free.empty:
        return own
    pace = record.periods_per_year / own.periods_per_year
    return replace(own, risk_free=(1 + record.risk_free.loc[own.ledger.index]) ** pace - 1)
