"""Simulated bars in which assets make part of the market's move at once, and the rest later."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core.arrays import Bools, Floats
from lagwise.core.errors import OptionError
from lagwise.core.options import NonNegative, Options, Positive, Whole
from lagwise.data.market import Market

Part = Annotated[float, Field(ge=0, lt=1)]

STEPS = 12  # moments in a bar at which an asset may trade
FIRST_PRICE = 100.0
MOOD_BARS = 500  # how long volatility stays high or low


@dataclass(frozen=True)
class PartialLeads(Options):
    """A market with open, high, low, close and volume, whose thinner assets catch up late.

    Every asset follows one factor. Assets run from the most liquid, which leads, to the thinnest,
    which has the largest `late`, `stale` and spread and the least volume. Trades bounce between
    bid and ask. With `late=0` nothing can be earned, however predictable the closes look.

    Attributes:
        n_assets: number of assets.
        n_bars: number of bars.
        bar: a bar's length, such as "1min" or "1D". The market never closes.
        late: the part of each move of the factor that the thinnest asset makes in later bars.
        catch_up: the mean number of bars by which that part is late.
        volatility: the factor's standard deviation over one bar.
        noise: that of an asset's own moves, where the factor's is 1.
        clustering: the standard deviation of the log of a slowly changing common volatility.
        autocorrelation: of each asset's returns. It is the same for all, and so is no lead.
        spread_bps: the thinnest asset's bid-ask spread. The most liquid has a fifth of it.
        stale: the chance that the thinnest asset does not trade at one of a bar's 12 moments.
        traded_value: what the thinnest asset trades in a usual bar. The most liquid trades 100
            times as much.
        seed: equal options give equal bars.
    """

    n_assets: Annotated[int, Field(ge=2)] = 30
    n_bars: Annotated[int, Field(ge=2)] = 10_000
    bar: str = "1min"
    late: Part = 0.4
    catch_up: Annotated[float, Field(ge=1)] = 2.0
    volatility: Annotated[float, Field(gt=0, le=0.1)] = 0.002
    noise: NonNegative = 1.0
    clustering: Annotated[float, Field(ge=0, le=1)] = 0.3
    autocorrelation: Annotated[float, Field(gt=-1, lt=1)] = 0.0
    spread_bps: Annotated[float, Field(ge=0, le=1_000)] = 10.0
    stale: Part = 0.0
    traded_value: Positive = 20_000.0
    seed: Whole = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.times

    @property
    def assets(self) -> tuple[str, ...]:
        width = max(3, len(str(self.n_assets - 1)))
        return tuple(f"S{number:0{width}}" for number in range(self.n_assets))

    @cached_property
    def times(self) -> pd.DatetimeIndex:
        try:
            length = pd.Timedelta(self.bar)
            if length < pd.Timedelta("1ms"):
                raise ValueError
            return pd.date_range("2000-01-03", periods=self.n_bars, freq=length, name="time")
        except (ValueError, OverflowError):
            raise OptionError(
                f'bar is "{self.bar}"; it must be a length of time, such as "1min" or "1D", '
                f"of which {self.n_bars:,} fit in a calendar."
            ) from None

    @property
    def late_parts(self) -> Floats:
        """The part of the factor's moves that each asset makes late."""
        return self.late * self._thinness

    @property
    def spreads(self) -> Floats:
        """Each asset's full spread, as a fraction of its price."""
        return self.spread_bps / 10_000 * 5 ** (self._thinness - 1)

    def bars(self) -> pd.DataFrame:
        """A row per time and asset, as a vendor's file has. A bar with no trade has no volume."""
        rows = pd.MultiIndex.from_product([self.times, self.assets], names=["time", "asset"])
        columns = {name: values.ravel() for name, values in self._fields().items()}
        return pd.DataFrame(columns, rows).reset_index()

    def market(self) -> Market:
        """The same bars as a market, with no index."""
        fields = self._fields()
        closes = pd.DataFrame(fields["close"], self.times, list(self.assets))
        idle = fields["volume"] == 0
        start, high, low = (np.where(idle, np.nan, fields[k]) for k in ("open", "high", "low"))
        return replace(
            Market.from_prices(closes),
            open=start,
            high=high,
            low=low,
            volume=fields["volume"],
            name="simulated market (partial leads)",
        )

    @property
    def _thinness(self) -> Floats:
        return np.linspace(0.0, 1.0, self.n_assets)

    def _fields(self) -> dict[str, Floats]:
        from scipy.signal import lfilter

        rng = np.random.default_rng(self.seed)
        lasting = 1 - 1 / MOOD_BARS
        shocks = rng.standard_normal(self.n_bars)
        shocks[1:] *= np.sqrt(1 - lasting**2)
        mood = np.exp(self.clustering * (lfilter([1], [1, -lasting], shocks) - self.clustering))
        scale = (self.volatility * mood / np.sqrt(STEPS))[:, None]
        factor = scale * rng.standard_normal((self.n_bars, STEPS))
        pace = 1 / self.catch_up
        overdue = lfilter([0, pace], [1, pace - 1], factor.sum(axis=1))[:, None] / STEPS
        assets = []
        for late, spread, thinness in zip(
            self.late_parts, self.spreads, self._thinness, strict=True
        ):
            moves = (1 - late) * factor + late * overdue
            moves += self.noise * scale * rng.standard_normal(moves.shape)
            echo = lfilter([0, self.autocorrelation], [1, -self.autocorrelation], moves.sum(axis=1))
            path = np.cumsum(moves + echo[:, None] / STEPS).reshape(moves.shape)
            prices = (
                FIRST_PRICE * np.exp(path) * (1 + spread * (rng.integers(0, 2, path.shape) - 0.5))
            )
            traded = rng.random(path.shape) >= self.stale * thinness
            value = self.traded_value * 100 ** (1 - thinness) * mood
            assets.append(_bars_of(prices, traded, value * rng.lognormal(-0.125, 0.5, self.n_bars)))
        fields = np.stack(assets, axis=-1)
        return dict(zip(("open", "high", "low", "close", "volume"), fields, strict=True))


def _bars_of(prices: Floats, traded: Bools, value: Floats) -> Floats:
    """Open, high, low, close and volume. A bar with no trade repeats the last close."""
    traded[0, 0] = True
    latest = np.maximum.accumulate(np.where(traded.ravel(), np.arange(traded.size), 0))
    close = prices.ravel()[latest[STEPS - 1 :: STEPS]]
    active = traded.any(axis=1)
    start = np.where(active, prices[np.arange(len(prices)), traded.argmax(axis=1)], close)
    seen = np.where(traded, prices, close[:, None])
    return np.stack([start, seen.max(axis=1), seen.min(axis=1), close, active * value / close])
