"""What a backtest gives back."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from importlib import metadata
from platform import python_version
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.options import option_types
from lagwise.core.plan import Plan
from lagwise.core.protocols import Metric
from lagwise.core.results.record import Appraisal, Provenance, Record
from lagwise.data.market import Market
from lagwise.metrics.appraise import appraise, figures_of
from lagwise.metrics.evidence import Evidence
from lagwise.metrics.ranks import ic_table
from lagwise.plugins.registry import Registry, default_registry
from lagwise.reports.glance import Glance, Glanceable
from lagwise.research.backtests.signals import look_ahead, with_ranks

if TYPE_CHECKING:
    from lagwise.reports.page import Page

_LIBRARIES = ("lagwise", "numpy", "pandas", "numba", "scipy", "scikit-learn")


class Result(Glanceable):
    """A run's record, with what is made of it. Figures are worked out when first asked for."""

    def __init__(
        self,
        record: Record,
        appraise: Callable[[], Appraisal],
        trace: Callable[[], Provenance],
        measure: Callable[[], Mapping[str, float]] | None = None,
    ) -> None:
        self.record, self._appraise, self._trace, self._measure = record, appraise, trace, measure

    @classmethod
    def of(cls, record: Record, plan: Plan, market: Market, registry: Registry | None) -> Self:
        run = evidence_of(record, plan, market, registry)
        trace = partial(provenance_of, plan, market, registry)
        return cls(run.record, partial(appraise, run), trace, partial(_metrics_of, run))

    @cached_property
    def appraisal(self) -> Appraisal:
        return self._appraise()

    @cached_property
    def provenance(self) -> Provenance:
        return self._trace()

    @property
    def returns(self) -> "pd.Series[float]":
        """Net returns of every bar; zero before the first position."""
        return self.record.ledger["net"]

    @property
    def weights(self) -> pd.DataFrame:
        """Fractions of equity held after each close. A hedge is the index's column."""
        return self.record.weights

    @cached_property
    def metrics(self) -> Mapping[str, float]:
        """By key, over the bars from the first position on; NaN where undefined."""
        return self._measure() if self._measure else self.appraisal.metrics

    @property
    def ic(self) -> pd.DataFrame:
        """Of given scores, by bars after the fill: the mean rank IC, its interval and p-value."""
        return ic_table(self._ranks("ic"))

    @property
    def quantile_returns(self) -> pd.DataFrame:
        """Of given scores: by quantile and horizon, the return above the mean of all scored."""
        return self._ranks("quantiles")

    @property
    def rank_turnover(self) -> pd.DataFrame:
        """Of given scores, by date: the new share of each end, and the ranks' autocorrelation."""
        return self._ranks("turnover")

    @property
    def ruined(self) -> bool:
        """Whether equity fell to zero or below, which ends the run."""
        return self.record.ruined

    @property
    def verdict(self) -> str:
        return self.appraisal.verdict

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the run met, then what looks wrong in the data."""
        return self.record.warnings + self.provenance.findings

    def tearsheet(self, path: str | os.PathLike[str] | None = None) -> "Page":
        """The tear sheet, written to `path` if one is given. A notebook shows it inline."""
        from lagwise.reports.backtest import backtest_page

        page = backtest_page(self.record, self.appraisal, self.provenance)
        if path is not None:
            page.save(path)
        return page

    def _ranks(self, name: str) -> pd.DataFrame:
        return self.record.ranks.get(name, pd.DataFrame())

    def _glance(self) -> Glance:
        from lagwise.reports.summary import run_figures

        first, last = map(stamp, self.returns.index[[0, -1]])
        title = f"Result: {len(self.returns):,} bars, {first} to {last}"
        return Glance(title, self.verdict, run_figures(self.appraisal))


def evidence_of(record: Record, plan: Plan, market: Market, registry: Registry | None) -> Evidence:
    """A plan's run, ready to be judged."""
    tested = {"detector": "detector", "clusterer": "clustering"}
    method = next(
        (word for option, word in tested.items() if hasattr(plan.strategy, option)), "signal"
    )
    apart = partial(_closes_apart, market)
    unlimited = plan.execution.max_participation is None
    known = {"method": method, "closes_apart": apart, "unlimited": unlimited}
    known["foresight"] = partial(look_ahead, record, plan, market)
    return evidence_for(with_ranks(record, plan, market), plan.risk_free, registry, **known)


def evidence_in(result: Result) -> Evidence:
    """Any result, also one read from a folder, ready to be measured again."""
    stated = result.provenance.scenario.get("risk_free", 0.0)
    return evidence_for(result.record, stated, costed="turnover" in result.metrics)


def evidence_for(
    record: Record, risk_free: Any, registry: Registry | None = None, **known: Any
) -> Evidence:
    """With every registered metric. `risk_free` counts only if the record has no rates."""
    if not record.risk_free.empty:  # a plugin takes one rate, so it gets the mean
        risk_free = float((1 + record.risk_free.to_numpy().mean()) ** record.periods_per_year - 1)
    metrics = {
        key: cls(risk_free=risk_free) if "risk_free" in option_types(cls) else cls()
        for key, (cls, _) in (registry or default_registry()).entries(Metric).items()
    }
    return Evidence(record, metrics, risk_free, **known)


def _metrics_of(run: Evidence) -> dict[str, float]:
    return figures_of(run)[0]


def _closes_apart(market: Market) -> tuple[str, ...]:
    from lagwise.data.quality.checks import closes_apart

    return closes_apart(market)


def provenance_of(
    settings: Plan | dict[str, Any], market: Market, registry: Registry | None
) -> Provenance:
    from lagwise.data.quality.checks import findings

    return Provenance(
        title=market.name,
        scenario=(registry or default_registry()).describe(settings),
        data={
            "hash": market.fingerprint,
            "first": stamp(market.times[0]),
            "last": stamp(market.times[-1]),
            "bars": len(market),
            "assets": len(market.assets),
        },
        versions={"python": python_version()} | {n: metadata.version(n) for n in _LIBRARIES},
        notes=market.notes,
        findings=tuple(map(str, findings(market))),
    )
