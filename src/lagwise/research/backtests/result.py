"""What a backtest gives back."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from importlib import metadata
from platform import python_version
from typing import TYPE_CHECKING, Self

import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.options import option_types
from lagwise.core.plan import Plan
from lagwise.core.protocols import Metric
from lagwise.core.results.record import Appraisal, Provenance, Record
from lagwise.data.market import Market
from lagwise.plugins.registry import Registry, default_registry

if TYPE_CHECKING:
    from lagwise.reports.page import Page

_LIBRARIES = ("lagwise", "numpy", "pandas", "numba", "scipy", "scikit-learn", "empyrical-reloaded")


class Result:
    """A run's record, with what is made of it. Figures are worked out when first asked for."""

    def __init__(
        self, record: Record, appraise: Callable[[], Appraisal], trace: Callable[[], Provenance]
    ) -> None:
        self.record, self._appraise, self._trace = record, appraise, trace

    @classmethod
    def of(cls, record: Record, plan: Plan, market: Market, registry: Registry | None) -> Self:
        appraise = partial(appraisal_of, record, plan.risk_free, registry)
        return cls(record, appraise, partial(provenance_of, plan, market, registry))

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

    @property
    def metrics(self) -> Mapping[str, float]:
        """By key, over the bars from the first position on; NaN where undefined."""
        return self.appraisal.metrics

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

    def __repr__(self) -> str:
        return f"Result({len(self.returns):,} bars. {self.verdict})"


def appraisal_of(record: Record, risk_free: float, registry: Registry | None) -> Appraisal:
    """With every registered metric."""
    from lagwise.metrics.appraise import appraise

    metrics = {
        key: cls(risk_free=risk_free) if "risk_free" in option_types(cls) else cls()
        for key, (cls, _) in (registry or default_registry()).entries(Metric).items()
    }
    return appraise(record, metrics, risk_free)


def provenance_of(
    settings: Plan | dict[str, float], market: Market, registry: Registry | None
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
