"""Whether one series of bars leads another."""

import math
from collections.abc import Iterator
from itertools import pairwise
from statistics import NormalDist

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.errors import DataError
from lagwise.core.results.pair import PairLead, Response
from lagwise.detectors.innovations import Innovations, centre
from lagwise.detectors.links import two_tails
from lagwise.metrics.sign_flips import z_of
from lagwise.research.leads.lag_regression import LagFit, LagRegression

MAX_LAG = 5
BARS_PER_LAG = 20
LAGS_SHOWN = 10
MOST_PERIODS = 12
NOTABLE = 1.0  # the z from which a response in reversed time casts doubt on the one in real time
STALE = 0.25  # the share of unchanged bars that is worth a note


def bar_pair(
    frame: pd.DataFrame,
    after_open: "pd.Series[float] | None",
    max_lag: int | None,
    alpha: float,
    cost_bps: float,
    title: str,
) -> PairLead:
    """`frame` has the leader's returns, then the follower's; NaN where there is none.

    `after_open` is the follower's move from each bar's open to its close, if opens are known.
    """
    leader, follower = frame.columns
    frame = _overlap(frame, BARS_PER_LAG * (max_lag or 1))
    returns = frame.to_numpy()
    shared = int((~np.isnan(returns)).all(axis=1).sum())
    lags = max_lag or min(MAX_LAG, shared // BARS_PER_LAG)
    width = NormalDist().inv_cdf(1 - alpha / 2)

    regression = LagRegression.of(returns, lags)
    forward, reverse = regression.fit(), LagRegression.of(returns[:, ::-1], lags).fit()
    ahead = forward.strength >= reverse.strength
    stronger, weaker = (forward, reverse) if ahead else (reverse, forward)
    ordered = returns if ahead else returns[:, ::-1]
    mirrored = stronger.p_value <= alpha and _mirrored(ordered, stronger)
    difference = _asymmetry(ordered, stronger)
    if weaker.p_value <= alpha:
        difference = max(difference, math.erfc((stronger.strength - weaker.strength) / 2))

    sure = (forward.z * np.sign(forward.z[forward.best]) >= width) & (forward.p_value <= alpha)
    sure[forward.best] = True
    reachable = None
    if after_open is not None and sure[0]:
        from_open = regression.explaining(np.asarray(after_open[frame.index], float))
        if 2 * len(from_open.bars) >= len(regression.bars):
            reachable = float(from_open.fit().betas[0] + forward.betas[1:][sure[1:]].sum())
    return PairLead(
        leader=leader,
        follower=follower,
        forward=_response(forward, width),
        reverse=_response(reverse, width),
        difference_p_value=difference,
        mirrored=mirrored,
        total_beta=float(forward.betas[sure].sum()),
        beta_after_open=reachable,
        correlations=_correlations(returns, max(lags, min(LAGS_SHOWN, shared // 4)), width),
        history=_history(regression, forward.best, frame.index, width),
        typical_move=float(np.nanmean(np.abs(returns[:, 0]))),
        cost_bps=cost_bps,
        first=frame.index[0],
        last=frame.index[-1],
        observations=shared,
        alpha=alpha,
        title=title,
        notes=tuple(_notes(frame)),
    )


def _overlap(frame: pd.DataFrame, needed: int) -> pd.DataFrame:
    """From the first bar that both have to the last, if there is something to test in them."""
    both, names = frame.notna().all(axis=1).to_numpy(), " and ".join(frame.columns)
    if both.sum() < needed:
        raise DataError(
            f"{names} have returns on {both.sum():,} of the same bars, and the test needs "
            f"{needed}: {BARS_PER_LAG} for each lag. Widen the dates, or resample to longer bars."
        )
    shared = frame[both]
    for name, column in shared.items():
        if column.min() == column.max():
            raise DataError(f"The return of {name} never changes, so it cannot lead or follow.")
    if abs(np.corrcoef(shared.to_numpy().T)[0, 1]) > 1 - 1e-9:
        raise DataError(f"{names} are the same series, up to scale. Name two that differ.")
    return frame.loc[shared.index[0] : shared.index[-1]]


def _response(fit: LagFit, width: float) -> Response:
    return Response(fit.best + 1, 1, *_interval(fit, fit.best, width), fit.strength, fit.p_value)


def _interval(fit: LagFit, place: int, width: float) -> tuple[float, float, float]:
    beta, margin = float(fit.betas[place]), width * float(fit.errors[place])
    return beta, beta - margin, beta + margin


def _mirrored(returns: Floats, fit: LagFit) -> bool:
    """Whether the response is also there with time reversed, as noise in prices would make it."""
    backward = LagRegression.of(returns[::-1], len(fit.betas)).fit()
    return bool(backward.z[fit.best] * np.sign(fit.z[fit.best]) > NOTABLE)


def _asymmetry(returns: Floats, fit: LagFit) -> float:
    """The p-value of the plain correlation at the fit's lag being the same in both directions."""
    lag, (one, other) = fit.best + 1, Innovations.of(returns, len(fit.betas)).common.T
    z = z_of((one[:-lag] * other[lag:] - other[:-lag] * one[lag:])[:, None])
    return float(two_tails(z)[0]) if z[0] * fit.z[fit.best] > 0 else 1.0


def _correlations(returns: Floats, reach: int, width: float) -> pd.DataFrame:
    """The bands allow for changing volatility, which widens them beyond the textbook's."""
    centred, rows = centre(returns), []
    for lag in range(-reach, reach + 1):
        one, other = centred[:, :: 1 if lag >= 0 else -1].T
        one, other = one[: len(one) - abs(lag)], other[abs(lag) :]
        products = one * other
        scale = np.linalg.norm(one[other != 0]) * np.linalg.norm(other[one != 0])
        margin = width * np.linalg.norm(products)
        rows.append(np.array([products.sum(), -margin, margin]) / (scale or np.nan))
    lags = pd.RangeIndex(-reach, reach + 1, name="lag")
    return pd.DataFrame(rows, lags, ["correlation", "low", "high"])


def _history(
    regression: LagRegression, place: int, times: "pd.Index[pd.Timestamp]", width: float
) -> pd.DataFrame:
    rows = len(regression.bars)
    periods = min(MOST_PERIODS, max(1, rows // (BARS_PER_LAG * max(3, regression.max_lag))))
    edges = np.arange(periods + 1) * rows // periods
    fits = (regression.part(slice(*ends)).fit() for ends in pairwise(edges))
    ends = times[regression.bars[edges[1:] - 1]].rename("end")
    return pd.DataFrame(
        [_interval(fit, place, width) for fit in fits], ends, ["beta", "low", "high"]
    )


def _notes(frame: pd.DataFrame) -> Iterator[str]:
    for name, column in frame.items():
        if (unchanged := (column == 0).sum() / column.count()) > STALE:
            yield (
                f"{name} is unchanged on {unchanged:.0%} of its bars. A price that is seldom "
                "updated trails the others, but cannot be traded at."
            )
