"""Generalised Hurst exponents of each asset."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from lagwise.core.arrays import Floats
from lagwise.core.errors import DataError
from lagwise.core.frames import as_pandas, numbers_in
from lagwise.core.options import Options, Whole
from lagwise.data.market import Market
from lagwise.structure.scaling import delta_threshold, shuffled_deltas


def _several(q: object) -> object:
    return [q] if np.isscalar(q) else q


# A price move has no finite moment of order -1 or below.
Powers = Annotated[tuple[Annotated[float, Field(gt=-1)], ...], BeforeValidator(_several)]


@dataclass(frozen=True)
class Hurst(Options):
    """The keywords of `hurst`."""

    q: Powers
    threshold: bool
    shuffles: Whole
    seed: Whole


def hurst(
    returns: "pd.DataFrame | pd.Series[float] | Market",
    q: float | tuple[float, ...] | list[float] = (),
    *,
    threshold: bool = False,
    shuffles: int = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """By asset, the exponents `h1` and `h2` of its log price, and `delta`, which is h1 - h2.

    H(q) is how the mean of |move| ** q grows with the move's length, as length ** (q H), over 1
    to 19 bars. Missing returns are passed over. A series that is flat, or has under 40
    returns, gets NaN.

    Args:
        returns: simple returns, a row per bar, oldest first.
        q: further powers, each above -1. Power 0.5 adds the column `h0.5`. At 0 and below,
            moves of zero are passed over.
        threshold: add `bars`; `threshold`, the size that delta H exceeds in 5% of fractional
            Brownian motions of that length; and `multifractal`, whether `delta` is above it.
        shuffles: put the bars in random order this many times, and add `shuffled`, the mean
            delta H that is left, and `p_shuffle`, the chance of one as large as `delta`.
        seed: of the shuffles.
    """
    from lagwise.kernels.moments import MIN_BARS, hurst_exponents

    chosen = Hurst(q, threshold, shuffles, seed)  # type: ignore[arg-type]
    frame = _as_frame(returns)
    steps = _log_returns(frame)
    powers = list(dict.fromkeys((1.0, 2.0, *chosen.q)))
    exponents = hurst_exponents(steps, powers)
    delta = exponents[0] - exponents[1]
    if np.isnan(delta).all() and (most := np.isfinite(steps).sum(axis=0).max(initial=0)) < MIN_BARS:
        raise DataError(
            f"A Hurst exponent needs at least {MIN_BARS} returns, and no asset has more than "
            f"{most}. Give more data."
        )
    columns: dict[str, Any] = {f"h{p:g}": h for p, h in zip(powers, exponents, strict=True)}
    columns["delta"] = delta
    if chosen.threshold:
        bars = np.isfinite(steps).sum(axis=0)
        bound = delta_threshold(bars)
        columns |= {"bars": bars, "threshold": bound, "multifractal": delta > bound}
    if chosen.shuffles:
        null = shuffled_deltas(steps, chosen.shuffles, chosen.seed)
        p = (1 + (~(null < delta)).sum(axis=0)) / (1 + chosen.shuffles)
        columns["shuffled"] = null.mean(axis=0)
        columns["p_shuffle"] = np.where(np.isnan(delta), np.nan, p)
    return pd.DataFrame(columns, frame.columns)


def _as_frame(returns: object) -> pd.DataFrame:
    if isinstance(returns, Market):
        return returns.returns
    if not isinstance(returns := as_pandas(returns), pd.DataFrame | pd.Series):
        raise DataError(
            f"returns is a {type(returns).__name__}; it must be a DataFrame with a column per "
            "asset, a Series or a Market."
        )
    return pd.DataFrame(returns)


def _log_returns(frame: pd.DataFrame) -> Floats:
    values = numbers_in(frame)
    least = np.fmin.reduce(values, axis=None, initial=np.inf)
    most = np.fmax.reduce(values, axis=None, initial=-np.inf)
    if least < -1 or most == np.inf:
        bar, column = np.argwhere((values < -1) | np.isinf(values))[0]
        raise DataError(
            f'The return of "{frame.columns[column]}" at {frame.index[bar]} is '
            f"{values[bar, column]}; it must be finite and at least -1. "
            "Give simple returns as decimals."
        )
    if least > 0 and most > 0.5:
        raise DataError(
            f"Every value is positive, from {least:g} to {most:g}, as prices are. "
            "Give returns, for example prices.pct_change()."
        )
    with np.errstate(divide="ignore"):
        steps: Floats = np.log1p(values.T, order="C").T  # by asset, as the kernel reads them
    return steps
