"""Sheets for what did not come from one run: any series of returns, and several results."""

import math
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from lagwise.core.errors import DataError, some
from lagwise.core.options import checked
from lagwise.core.plan import Plan
from lagwise.core.results.record import Appraisal, Provenance, Record
from lagwise.core.threads import single_threaded
from lagwise.data.market import Market
from lagwise.metrics import run
from lagwise.metrics.sharpe import per_bar
from lagwise.metrics.verdict import LEVEL
from lagwise.research.backtests.result import Result, appraisal_of, provenance_of

if TYPE_CHECKING:
    from lagwise.reports.page import Page

_OF_TRADING = run.DEFINITIONS.keys() - {"alpha", "beta"}


def tearsheet(
    returns: "pd.Series[float] | pd.DataFrame",
    benchmark: "pd.Series[float] | pd.DataFrame | None" = None,
    path: str | os.PathLike[str] | None = None,
    *,
    title: str | None = None,
    periods_per_year: float | None = None,
    risk_free: float = 0.0,
) -> "Page":
    """The sheet of any series of returns, written to `path` if one is given.

    Args:
        returns: simple returns as decimals, by date. Bars without a value are left out.
        benchmark: the same, joined by date.
        title: default: the series' name.
        periods_per_year: bars in a year. Default: judged from the opening dates.
        risk_free: the yearly rate that the Sharpe and Sortino ratios are measured against.
    """
    from lagwise.reports.backtest import series_page

    own = result_of(returns, benchmark, periods_per_year, risk_free)
    record, beside = own.record, None
    if record.index.count().sum() > 1:
        beside = _appraisal(_record(record.index.iloc[:, 0], record.periods_per_year), risk_free)
    provenance = replace(own.provenance, title=str(title or own.provenance.title))
    return series_page(record, own.appraisal, provenance, beside).save(path)


def result_of(
    given: Any, benchmark: Any = None, periods_per_year: float | None = None, risk_free: float = 0.0
) -> Result:
    """A series of returns as a result, with the figures that need no knowledge of its trading."""
    risk_free = checked(Plan, "risk_free", risk_free, "risk_free")
    index = None if benchmark is None else _one_column(benchmark, "benchmark")
    frame = _one_column(given, "returns")
    market = Market.from_returns(frame, index, periods_per_year=periods_per_year)
    returns = market.returns.iloc[:, 0]
    record = _record(returns, market.periods_per_year)
    times = record.ledger.index
    if market.index_returns is not None:
        record = replace(record, index=market.index_returns.loc[times].to_frame())
    if absent := int(returns.loc[times[0] : times[-1]].isna().sum()):
        record = replace(record, warnings=(f"Bars without a return are left out: {absent:,}.",))

    def trace() -> Provenance:
        first, last = market.times.get_indexer(times[[0, -1]])
        found = provenance_of({"risk_free": risk_free}, market[first : last + 1], None)
        return replace(found, title=str(returns.name))

    return Result(record, lambda: _appraisal(record, risk_free), trace)


def compare(
    results: "Mapping[str, Result | pd.Series[float]]", path: str | os.PathLike[str] | None = None
) -> "Page":
    """The comparison sheet of several results by name, written to `path` if one is given.

    A value may also be a walk-forward, or a series of returns. The verdict allows for the choice
    among these runs, but knows nothing of others that were tried and left out.
    """
    from lagwise.metrics.judge import DEFINITIONS, judge
    from lagwise.metrics.search import sharpe_intervals
    from lagwise.reports.comparison import runs_page

    if not isinstance(results, Mapping) or not results:
        raise DataError(
            f"results is {'empty' if isinstance(results, Mapping) else 'not a mapping'}. "
            'Give results by name, as in lw.compare({"fast": fast, "slow": slow}).'
        )
    runs = {str(name): _as_result(name, value) for name, value in results.items()}
    excess = [_excess(result) for result in runs.values()]
    appraisals = [result.appraisal for result in runs.values()]
    periods = [result.record.periods_per_year for result in runs.values()]
    table = pd.DataFrame([dict(appraisal.metrics) for appraisal in appraisals])
    standing = table["sharpe"][[not result.record.ruined for result in runs.values()]].dropna()
    best = int(standing.index[int(standing.argmax())]) if len(standing) else None
    vetoed = best is not None and appraisals[best].metrics.get("placebo_p_value", 0) > LEVEL
    with single_threaded():
        ends = [
            math.sqrt(yearly) * sharpe_intervals(returns.to_frame().to_numpy(dtype=float), 0)[:, 0]
            for returns, yearly in zip(excess, periods, strict=True)
        ]
        table[["sharpe_low", "sharpe_high"]] = pd.DataFrame(ends).where(
            table["sharpe"].notna(), axis=0
        )
        if len(set(periods)) == 1:
            # A placebo belongs to one plan on one market, so each run answers for its own.
            nothing = {"gross_sharpe": math.nan}
            alone = [
                replace(a, metrics={**a.metrics, **nothing}, placebo_sharpes=()) for a in appraisals
            ]
            columns = pd.DataFrame(dict(enumerate(excess)))
            real, whole = judge(columns, alone, best, 0, "run", vetoed)
            text = whole.verdict
        else:
            real, whole = False, Appraisal({}, {}, "")
            text = "The runs have bars of different lengths, so no one test covers them all."
    if best is not None and len(runs) > 1:
        text += f" The best is {list(runs)[best]}."
    if vetoed:
        text += " It does not beat its own placebo."
    definitions = {key: d for a in appraisals for key, d in a.definitions.items()} | DEFINITIONS
    figures = {key: x for key, x in whole.metrics.items() if key != "best_placebo_p_value"}
    parts = {name: (r.record, r.appraisal, r.provenance) for name, r in runs.items()}
    return runs_page(parts, table, best, real, Appraisal(figures, definitions, text)).save(path)


def _as_result(name: object, value: Any) -> Result:
    if isinstance(value, pd.Series):
        return result_of(value)
    if isinstance(result := getattr(value, "result", value), Result):
        return result
    raise DataError(
        f'"{name}" is a {type(value).__name__}; only a backtest, a walk-forward or a Series of '
        "returns can be compared. A sweep has a comparison sheet of its own."
    )


def _excess(result: Result) -> "pd.Series[float]":
    record, rate = result.record, result.provenance.scenario.get("risk_free", 0.0)
    net = record.invested(record.ledger[["net"]])["net"] - per_bar(rate, record.periods_per_year)
    local = net.tz_localize(None)  # so that zoned and plain dates meet
    return local.groupby(level=0).sum()


def _one_column(given: Any, what: str) -> Any:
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
    name, returns = returns.name, returns.dropna()
    if len(returns) < 2:
        raise DataError(f"A sheet needs two returns or more, but {name} has {len(returns)}.")
    first, second = returns.index[:2]
    if ruined := bool((returns <= -1).any()):
        returns = returns.loc[: (returns <= -1).idxmax()]
    ledger = pd.DataFrame({"gross": returns, "net": returns, "turnover": 1.0})
    costs = pd.DataFrame({"trading": 0.0}, returns.index)
    return Record(ledger, costs, periods_per_year, first - (second - first), ruined)


def _appraisal(record: Record, risk_free: float) -> Appraisal:
    full = appraisal_of(record, risk_free, None)
    figures = {key: value for key, value in full.metrics.items() if key not in _OF_TRADING}
    verdict = full.verdict.replace(" after costs", "")  # which are not known here
    return replace(full, metrics=figures, verdict=verdict, paper={})
