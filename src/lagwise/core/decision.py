"""What a strategy is told at a close, and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, seal
from lagwise.core.errors import DataError, OptionError
from lagwise.core.window import Window


class Finding(NamedTuple):
    """The latest result of a study.

    Attributes:
        answer: what the study's method returned for `window`.
        age: bars since then; 0 on the bar that refreshed it.
        recent: `recent(n)` gives the last n returns of `window.assets` up to this close,
            transformed as the study declares; shape (n, assets), zero where there is none.
    """

    window: Window
    answer: Any
    age: int
    recent: Callable[[int], Floats]

    def __deepcopy__(self, memo: object) -> "Finding":
        return self  # it never changes, and a strategy that keeps one is copied often


class Context(Protocol):
    """All that a strategy may know at a close."""

    @property
    def time(self) -> pd.Timestamp: ...

    @property
    def periods_per_year(self) -> float: ...

    @property
    def findings(self) -> tuple[Finding | None, ...]:
        """One per study of the strategy; None while too few bars or assets are eligible."""

    @property
    def assets(self) -> tuple[str, ...]:
        """The members that are listed now, without the index."""

    @property
    def index(self) -> str | None:
        """The index's name, if the market has one."""

    @property
    def weights(self) -> dict[str, float]:
        """The positions held, as fractions of equity."""

    @property
    def pending(self) -> tuple[dict[str, float], ...]:
        """The orders on their way, the next to fill first. Each gives the weights to be held."""

    @property
    def delay(self) -> int:
        """This decision first earns the return of the bar `1 + delay` from now."""

    @property
    def hold(self) -> int:
        """Bars for which this decision is held."""


@dataclass(frozen=True, eq=False)
class Target:
    """Weights to hold, as fractions of equity. Assets that are left out are sold.

    Attributes:
        weights: one per asset.
        hedge: the weight of the index.
        notes: anything that observers may want, such as the signal.
    """

    assets: tuple[str, ...] = ()
    weights: Floats = field(default_factory=lambda: np.zeros(0))
    hedge: float = 0.0
    notes: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _settle(self, "weights", "weight")

    @classmethod
    def of(cls, weights: "Mapping[str, float] | pd.Series[float]", **notes: Any) -> Self:
        """A target from weights by name."""
        named = dict(weights)
        return cls(tuple(named), np.array(list(named.values()), dtype=float), notes=notes)


@dataclass(frozen=True, eq=False)
class Scores:
    """A belief about which assets will do better. A high score is bought, and NaN is not held.

    The placebo hands these scores to the wrong assets, so the strategy is asked only once.

    Attributes:
        quantile: hold this share of the assets at each end, equally weighted. None weighs every
            asset by its rank.
        long_only: buy with all of the equity. Otherwise half of it is long and half short.
    """

    assets: tuple[str, ...]
    values: Floats
    quantile: float | None = 0.2
    long_only: bool = False

    def __post_init__(self) -> None:
        _settle(self, "values", "score")
        most = 1.0 if self.long_only else 0.5
        if self.quantile is not None and not 0 < self.quantile <= most:
            raise OptionError(
                f"quantile is {self.quantile}; it must be above 0 and at most {most:g}, or None."
            )

    @classmethod
    def of(cls, scores: "Mapping[str, float] | pd.Series[float]", **options: Any) -> Self:
        """From scores by name."""
        named = dict(scores)
        return cls(tuple(named), np.array(list(named.values()), dtype=float), **options)


@dataclass(frozen=True, eq=False)
class Expected:
    """Expected returns, which the portfolio stage weighs against risk and each asset's costs.

    A strategy that gives these says so with `expects_returns = True`. Each is the whole return that
    a position is expected to earn after its fill. An asset that is left out, or NaN, is sold; one
    at zero is kept until selling pays, and may serve as a hedge.
    """

    assets: tuple[str, ...] = ()
    values: Floats = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        _settle(self, "values", "expected return")

    @classmethod
    def of(cls, returns: "Mapping[str, float] | pd.Series[float]") -> Self:
        """From expected returns by name."""
        named = dict(returns)
        return cls(tuple(named), np.array(list(named.values()), dtype=float))


Decision = Target | Scores | Expected | None


def _settle(answer: Target | Scores | Expected, name: str, noun: str) -> None:
    """Give an answer its own read-only copy of one value per asset."""
    assets, values = tuple(answer.assets), np.ascontiguousarray(getattr(answer, name), float)
    if values.shape != (len(assets),):
        raise DataError(
            f"{type(answer).__name__}.{name} has shape {values.shape} for {len(assets)} assets. "
            f"Give one {noun} per asset."
        )
    answer.__dict__.update({"assets": assets, name: seal(values.copy())})


FLAT = Target()
