"""Each asset's volatility and its loading on one common factor, updated bar by bar."""

import math

import numpy as np

from lagwise.kernels.jit import Floats, kernel

LIVES = (8.0, 60.0, 1_000.0)  # mean ages, in bars, of three averages of squared returns
VOLATILITY_STATE = 2 * len(LIVES)
LOADING_STATE = 4
_LOADING_LIFE = 1_000.0
_WARMUP = 9.0  # the weight of about ten returns
_CLIP = 5.0
_MOST_SHARED = 0.95  # no asset is taken for a perfect hedge


@kernel
def track_volatility(returns: Floats, state: Floats) -> Floats:
    """The next bar's volatility as known after each close; NaN until there are ten returns.

    Half of the variance is the asset's level. The rest follows the last few bars: its own, and
    equally all assets', since a shock to the market soon reaches each. `state` has a row per asset.
    """
    out = np.full(returns.shape, np.nan)
    level = np.empty(returns.shape[1])
    for t in range(len(returns)):
        heat, counted = 0.0, 0
        for i in range(len(level)):
            if math.isfinite(returns[t, i]):
                for k, life in enumerate(LIVES):
                    state[i, 2 * k] += returns[t, i] ** 2 - state[i, 2 * k] * (1 / life)
                    state[i, 2 * k + 1] += 1 - state[i, 2 * k + 1] * (1 / life)
            level[i] = 0.0
            if state[i, 5] > _WARMUP:
                level[i] = 0.9 * state[i, 2] / state[i, 3] + 0.1 * state[i, 4] / state[i, 5]
            if level[i] > 0 and math.isfinite(returns[t, i]):
                heat += state[i, 0] / state[i, 1] / level[i]
                counted += 1
        heat = heat / counted if counted else 1.0
        for i in range(len(level)):
            if level[i] > 0:
                out[t, i] = math.sqrt((level[i] * (2 + heat) + state[i, 0] / state[i, 1]) / 4)
    return out


@kernel
def track_loadings(returns: Floats, volatility: Floats, state: Floats) -> Floats:
    """Each asset's correlation with the first principal component, as known after each close.

    The component weighs the assets by their last loadings: one step of power iteration a bar.
    """
    out = np.zeros(returns.shape)
    scaled = np.empty(returns.shape[1])
    for t in range(len(returns)):
        factor, weight = 0.0, 0.0
        for i in range(len(scaled)):
            scaled[i] = returns[t, i] / volatility[t, i]
            if math.isfinite(scaled[i]):
                scaled[i] = min(max(scaled[i], -_CLIP), _CLIP)
                loading = state[i, 3] if state[i, 3] else 1.0
                factor += loading * scaled[i]
                weight += abs(loading)
        explained, counted = 0.0, 0
        for i in range(len(scaled)):
            if math.isfinite(scaled[i]):
                common = factor / weight
                state[i, 0] += scaled[i] * common - state[i, 0] * (1 / _LOADING_LIFE)
                state[i, 1] += scaled[i] * scaled[i] - state[i, 1] * (1 / _LOADING_LIFE)
                state[i, 2] += common * common - state[i, 2] * (1 / _LOADING_LIFE)
                if state[i, 1] * state[i, 2] > 0:
                    state[i, 3] = state[i, 0] / math.sqrt(state[i, 1] * state[i, 2])
            if state[i, 3] and volatility[t, i] > 0:
                explained += state[i, 3] ** 2
                counted += 1
        # A component also holds the assets' own moves, the more so the fewer they are.
        shared = 1 - (counted - explained) / ((counted - 1) * explained) if counted > 1 else 0.0
        for i in range(len(scaled)):
            size = math.sqrt(min(max(shared, 0.0) * state[i, 3] ** 2, _MOST_SHARED))
            out[t, i] = math.copysign(size, state[i, 3])
    return out
