"""What a forecaster is asked to predict, and what it answers."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from lagwise.core.answers import Answer
from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import DataError, OptionError, PluginError
from lagwise.core.study import guarded, min_assets, min_bars, name_of
from lagwise.core.window import Window

if TYPE_CHECKING:
    from lagwise.core.protocols import Forecaster


@dataclass(frozen=True)
class Horizon:
    """The returns that a decision could earn, as spans between the fills that follow it.

    Attributes:
        fills: rising numbers of bars after the decision. Span k is the return from a fill in bar
            `fills[k]` to one in bar `fills[k + 1]`.
        opens: whether orders fill at a bar's open, and not at its close.
    """

    fills: tuple[int, ...] = (1, 2, 3, 5, 9)
    opens: bool = False

    def __post_init__(self) -> None:
        if len(self.fills) < 2 or self.fills[0] < self.opens or min(self.lengths) < 1:
            raise OptionError(
                f"Horizon.fills is {self.fills}; it must be two or more rising numbers of bars, "
                f"from {int(self.opens)} up."
            )

    @property
    def lengths(self) -> Ints:
        """The bars in each span."""
        return np.diff(self.fills)

    def outcomes(self, returns: Floats, gaps: Floats | None = None) -> Floats:
        """What a decision at each close earned, shape (closes, assets, spans).

        The last `fills[-1]` closes have no row, since their outcome is not yet known.
        """
        closes = max(len(returns) - self.fills[-1], 0)
        steps = returns[1:]  # row k runs from a fill in bar k to one in the next
        if self.opens:
            if gaps is None:
                raise DataError("Fills at the open need a window with gaps, from opening prices.")
            with np.errstate(invalid="ignore"):  # a price that opened at zero
                steps = np.nan_to_num((1 + returns[:-1]) / (1 + gaps[:-1]) * (1 + gaps[1:]) - 1)
        earned = np.zeros((len(self.lengths), closes, returns.shape[1]))
        for span, (first, last) in zip(earned, pairwise(self.fills), strict=True):
            for bar in range(first, last):
                span += steps[bar : bar + closes]
        return earned.transpose(1, 2, 0)

    def predicted(self, forecast: "Forecast", returns: Floats, ends: Ints) -> Floats:
        """`forecast.along`, held to this horizon."""
        found: Floats = guarded(forecast, forecast.along, returns, ends)
        if found.shape[2:] != (shape := (len(forecast.assets), len(self.lengths))):
            raise PluginError(
                f"{name_of(forecast)} predicts with shape {found.shape[2:]}; it must be {shape}: "
                "a row per asset and a column per span of the horizon."
            )
        if not np.isfinite(found).all():
            raise PluginError(f"{name_of(forecast)} predicts NaN or infinity. Give 0 for no view.")
        return found


@dataclass(frozen=True, eq=False)
class Forecast(Answer):
    """A fitted model. `lw.forecasters.regress` makes a linear one; subclass this for any other.

    Attributes:
        scales: each asset's usual volatility. The placebo hands forecasts over in these units.
        lookback: the bars that `predict` needs.
    """

    scales: Floats
    lookback: int

    by_asset = ("scales",)

    def __post_init__(self) -> None:
        self._freeze("scales", float, (len(self.assets),))
        if not (self.scales > 0).all():
            raise DataError(f"{type(self).__name__}.scales must all be above zero.")

    def predict(self, recent: Floats) -> tuple[Floats, Floats]:
        """Expected returns, and those from each asset's own past alone; both (assets, spans).

        `recent` has the last `lookback` returns of the assets, and in a last column the index's.
        """
        raise NotImplementedError("a subclass of lw.Forecast must have a `predict` method")

    def along(self, returns: Floats, ends: Ints) -> Floats:
        """`predict` on the rows before each of `ends`, shape (2, ends, assets, spans)."""
        predicted = [self.predict(returns[end - self.lookback : end].copy()) for end in ends]
        return np.array(predicted, float).swapaxes(0, 1)

    def shuffled(self, order: Ints) -> Any:
        return _Misdealt(self.assets, self.scales, self.lookback, self, order)

    def recorded(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True, eq=False)
class _Misdealt(Forecast):
    """Asset i gets the forecast of `order[i]`, in its own scale."""

    real: Forecast
    order: Ints

    def predict(self, recent: Floats) -> tuple[Floats, Floats]:
        full, own = self.real.predict(recent)
        ratios = (self.scales / self.scales[self.order])[:, None]
        return full[self.order] * ratios, own[self.order] * ratios


@dataclass(frozen=True)
class Fitted:
    """The method of a `Study` that fits a forecaster, and holds it to its protocol."""

    forecaster: "Forecaster"
    horizon: Horizon

    @property
    def __name__(self) -> str:
        return name_of(self.forecaster)

    @property
    def min_assets(self) -> int:
        return min_assets(self.forecaster)

    @property
    def min_bars(self) -> int:
        return min_bars(self.forecaster)

    def __call__(self, window: Window) -> Forecast:
        found = self.forecaster.fit(window, self.horizon)
        if not isinstance(found, Forecast):
            raise PluginError(
                f"{self.__name__} returned {type(found).__name__}, not a lw.Forecast."
            )
        if found.assets != window.assets or not 1 <= found.lookback <= len(window.returns):
            raise PluginError(
                f"{self.__name__} must answer for `window.assets`, with a lookback from 1 to the "
                "window's length."
            )
        return found


def doubling(bars: int) -> Ints:
    """0, 1, 2, 4, 8 and so on up to `bars`: what is further off is told apart less finely."""
    return np.array([0, *(2**power for power in range((bars - 1).bit_length())), bars])
