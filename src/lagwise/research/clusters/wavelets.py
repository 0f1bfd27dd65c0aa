"""Variance and dependence, scale by scale."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core.errors import DataError, OptionError, suggest
from lagwise.core.options import Options
from lagwise.core.scale import Boundary, Level, Scale
from lagwise.core.signatures import takes
from lagwise.data.market import Market
from lagwise.plugins.registry import default_registry
from lagwise.reports.glance import Glance, Glanceable
from lagwise.research.sample import Sample, sample_of
from lagwise.structure.estimate import upper
from lagwise.structure.wavelet_moments import INDEX, Given, conditioning, names_in
from lagwise.structure.wavelet_statistics import ScaleStatistics

_STATISTICS = ("covariance", "correlation", "partial")


@dataclass(frozen=True, eq=False, repr=False)
class Multiscale(Mapping[int, ScaleStatistics], Glanceable):
    """The statistics of each wavelet level, by level. Each is computed on first use."""

    by_level: Mapping[int, ScaleStatistics]
    notes: tuple[str, ...] = ()

    def __getitem__(self, level: int) -> ScaleStatistics:
        return self.by_level[level]

    def __iter__(self) -> Iterator[int]:
        return iter(self.by_level)

    def __len__(self) -> int:
        return len(self.by_level)

    def _glance(self) -> Glance:
        """Only what is known already, since the statistics take time."""
        assets = len(next(iter(self.values())).assets)
        levels = {
            f"Level {level}": f"periods of {2**level} to {2 ** (level + 1)} bars, "
            f"{found.scale.count(len(found.returns)):,} coefficients"
            for level, found in self.items()
        }
        return Glance(f"Multiscale: {assets:,} assets", "See `summary` for correlations.", levels)

    @property
    def variance(self) -> pd.DataFrame:
        """A row per level and asset."""
        tables = {level: found.variance for level, found in self.items()}
        return pd.concat(tables, names=["level", "asset"])

    @property
    def summary(self) -> pd.DataFrame:
        """A row per level. `significant` is the share of partial correlations with p under 0.05."""
        rows = []
        for level, found in self.items():
            partial = found.partial.pairs()
            rows.append(
                {
                    "level": level,
                    "periods": f"{2**level}-{2 ** (level + 1)}",
                    "coefficients": found.scale.count(len(found.returns)),
                    "effective_size": found.effective_size,
                    "mean_correlation": pd.Series(upper(found.correlation.matrix)).mean(),
                    "mean_partial": partial["value"].mean(),
                    "significant": (partial["p_value"].dropna() < 0.05).mean(),
                }
            )
        return pd.DataFrame(rows).set_index("level")

    def pair(
        self,
        asset: object,
        other: object,
        statistic: Literal["covariance", "correlation", "partial"] = "partial",
    ) -> pd.DataFrame:
        """One pair's statistic, with its interval and p-value; a row per level."""
        if statistic not in _STATISTICS:
            raise OptionError(f'statistic is "{statistic}". {suggest(statistic, _STATISTICS)}')
        assets = next(iter(self.values())).assets
        for name in (asset, other):
            if name not in assets:
                hint = suggest(name, map(str, assets), most=8)
                raise OptionError(f'"{name}" is not one of the assets. {hint}')
        if asset == other:
            raise OptionError(f'The pair is "{asset}" twice. Name two assets, or see `variance`.')
        two = assets.get_indexer(pd.Index([asset, other]))
        alone = (
            replace(at, assets=assets[two], returns=at.returns[:, two]) for at in self.values()
        )
        rows: list[pd.DataFrame] = [getattr(found, statistic).pairs() for found in alone]
        return pd.concat(rows).set_axis(pd.Index(self, name="level"))


@dataclass(frozen=True)
class Wavelets(Options):
    """The arguments of `wavelets`, checked."""

    given: Given = INDEX
    levels: Level | Annotated[tuple[Level, ...], Field(min_length=1)] | None = None
    wavelet: str = "la8"
    boundary: Boundary = "drop"
    confidence: Annotated[float, Field(gt=0, lt=1)] = 0.95

    def analyse(self, sample: Sample) -> Multiscale:
        window, bars = sample.window, len(sample.window.returns)
        others, controls = conditioning(window, self.given)
        if not len(others):
            raise DataError("There is no asset besides the conditioning series. Give at least one.")
        others = others[np.argsort(sample.order[others])]
        assets, returns = sample.columns[sample.order[others]], window.returns[:, others]
        found = {}
        for scale in self._scales(bars):
            scale.require(bars, len(names_in(self.given)) + 2)
            found[scale.level] = ScaleStatistics(scale, assets, returns, controls, self.confidence)
        return Multiscale(found, sample.notes)

    def _scales(self, bars: int) -> list[Scale]:
        if self.levels is None:
            finest = Scale(1, self.wavelet, self.boundary)
            return finest.fitting(bars, len(names_in(self.given)) + 2) or [finest]
        levels = (self.levels,) if isinstance(self.levels, int) else self.levels
        return [Scale(level, self.wavelet, self.boundary) for level in sorted(levels)]


@takes(Wavelets)
def wavelets(
    returns: pd.DataFrame | Market,
    given: str | Iterable[str] | None = INDEX,
    *,
    window: int | None = None,
    **options: Any,
) -> Multiscale:
    """Wavelet variance, covariance, correlation and partial correlation, level by level.

    Args:
        returns: a frame with no value missing, oldest bar first; or a market, ragged or not.
        given: the series to condition on. Default: the market's index, if there is one.
        window: use only this many of the last bars.
        options: `levels` (default: all that fit), `confidence` of the intervals (0.95), and
            `wavelet` and `boundary` as for the "wavelet-partial" clusterer.
    """
    method: Wavelets = default_registry().make(Wavelets, {"given": given} | options)
    return method.analyse(sample_of(returns, window, names_in(method.given) - {INDEX}))
