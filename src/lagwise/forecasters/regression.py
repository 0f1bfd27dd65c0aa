"""A linear forecast of each asset from its own lags and those of some baskets, and its fit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import DataError
from lagwise.core.forecast import Forecast, Horizon, doubling
from lagwise.core.window import Window
from lagwise.forecasters.drivers import CLIP, Drivers, scaled
from lagwise.forecasters.shrinkage import Evidence

Solver = Callable[[Floats, Floats], Floats]
Lags = Annotated[int, Field(ge=1, le=256)]

LAGS = 16
FEWEST_ROWS = 20
OLDEST = 0.3  # leads drift, so a bar's weight rises from this to 1.7 across the window


@dataclass(frozen=True, eq=False)
class LinearForecast(Forecast):
    """Expected returns as weighted sums of past returns.

    The inputs are sums over the last bar, the one before, the 2 before that, then 4, and so on
    back to `lookback`: first of the asset's own returns, then of each basket that it follows.

    Attributes:
        starts, members, weights: basket b holds entries `starts[b]` up to `starts[b + 1]`.
        follows: as in `Drivers`.
        slopes: shape (assets, spans, inputs).
        own_slopes: those of the same fit without the baskets.
    """

    starts: Ints
    members: Ints
    weights: Floats
    follows: Ints
    slopes: Floats
    own_slopes: Floats

    def predict(self, recent: Floats) -> tuple[Floats, Floats]:
        full, own = self.along(recent, np.array([len(recent)]))[:, 0]
        return full, own

    def along(self, returns: Floats, ends: Ints) -> Floats:
        from lagwise.kernels.linear_forecast import all_lagged, mix, predict

        lags = doubling(self.lookback)
        followed = all_lagged(mix(returns, self.starts, self.members, self.weights), ends, lags)
        model = (self.follows, self.scales, self.slopes, self.own_slopes)
        return predict(returns, followed, ends, lags, *model)


def regress(
    window: Window,
    horizon: Horizon,
    drivers: Drivers,
    solver: Solver | None = None,
    lags: int = LAGS,
) -> LinearForecast:
    """Fit each asset's outcomes on its own last `lags` returns and on its drivers'.

    Only outcomes that lie wholly in the window are used. Calm and recent bars count for more.
    `solver(inputs, outcomes)` gives the slopes of one asset and span, and is called
    again without the drivers for the own-history control. By default all assets are fitted
    together, by ridge regression with penalties chosen from the data.
    """
    from lagwise.kernels.linear_forecast import all_lagged, inputs_of, lagged, mix, weighed

    returns, volatility, scales = scaled(window)
    ends = np.arange(lags, len(returns) - horizon.fills[-1] + 1)
    if len(returns) < (fewest := lags + horizon.fills[-1] + FEWEST_ROWS):
        raise DataError(
            f"A window of {len(returns)} bars is too short for {lags} lags and outcomes up to "
            f"{horizon.fills[-1]} bars ahead. It needs {fewest}."
        )
    stretches, follows = doubling(lags), np.array(drivers.follows, np.int64)
    basket, members = np.nonzero(drivers.weights)
    starts = np.searchsorted(basket, np.arange(len(drivers.weights) + 1))
    weights = drivers.weights[basket, members]
    baskets = mix(returns, starts, members, weights)
    sizes = baskets.std(axis=0)
    sizes[sizes == 0] = 1.0
    followed = all_lagged(baskets / sizes, ends, stretches)
    outcomes = horizon.outcomes(window.returns, window.gaps)[lags - 1 :]
    widest, led = CLIP * np.sqrt(horizon.lengths), np.flatnonzero((follows >= 0).any(axis=1))

    recency = np.sqrt(np.linspace(OLDEST, 2 - OLDEST, len(ends)))

    def examples() -> Iterator[tuple[Floats, Floats]]:
        for i in led.tolist():
            trust, own = recency / volatility[ends - 1, i], lagged(returns, i, ends, stretches)
            earned = weighed(outcomes[:, i], trust, recency, widest)
            yield inputs_of(own, followed, follows[i], scales[i], trust), earned

    own_width = len(stretches) - 1
    slopes, own_slopes = (
        np.zeros((len(follows), len(horizon.lengths), width))
        for width in (own_width * (1 + follows.shape[1]), own_width)
    )
    if solver is not None:
        for i, (inputs, earned) in zip(led, examples(), strict=True):
            slopes[i] = [solver(inputs, span) for span in earned.T]
            own_slopes[i] = [solver(inputs[:, :own_width], span) for span in earned.T]
    elif len(led):
        evidence = Evidence.of(examples(), horizon.lengths)
        slopes[led], own_slopes[led] = evidence.slopes(), evidence.first(own_width).slopes()
    return LinearForecast(
        *(window.assets, scales[:-1], lags, starts, members.copy(), weights / sizes[basket]),
        *(follows, slopes, own_slopes),
    )
