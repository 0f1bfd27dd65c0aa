"""The checks of a forecaster."""

from dataclasses import replace

import numpy as np

from lagwise.core.arrays import Floats
from lagwise.core.forecast import Fitted, Horizon
from lagwise.core.protocols import Forecaster
from lagwise.core.window import Window
from lagwise.plugins.registry import default_registry
from lagwise.research.leads.detect import Named
from lagwise.testing.failure import require, sent

FOLLOWERS = 8
LEADERS = 4
TRIAL = 400  # bars after the window, on which forecasts are tried
HORIZON = Horizon((1, 2, 4))
LEAST_IC = 0.2  # the planted lead allows about 0.9, and chance about 0.05


def check_forecaster(forecaster: Named | Forecaster, *, bars: int = 1_000) -> None:
    """Hold a forecaster to what caching, parallel runs and the verdict assume of it.

    In turn: finite forecasts of the right shape; skill, out of sample, on the bar that the horizon
    asks for, with fills at closes and at opens; a control that uses no other asset; repeatability;
    constant columns; pickling. The planted leaders take the names in its `leaders`, and the
    followers those in its `links`, if it has such options.

    Args:
        forecaster: an instance, or a registered name.
        bars: in the window.
    """
    method = default_registry().build(Forecaster, forecaster)
    checks = {
        "skill": _forecasts_the_horizon,
        "own history": _keeps_its_control_apart,
        "repeatability": _repeats_itself,
        "constant columns": _bears_constants,
        "pickling": _survives_pickling,
    }
    require(method, _planted(method, bars + TRIAL), checks)


def _planted(forecaster: Forecaster, bars: int) -> Window:
    """Leaders, then followers that repeat them two bars later, after the bar has opened."""
    links = getattr(forecaster, "links", None) or {}
    leaders = [*getattr(forecaster, "leaders", ()), *(k for v in links.values() for k in v)]
    leaders = list(dict.fromkeys(leaders)) or [f"L{number}" for number in range(LEADERS)]
    followers = [name for name in links if name not in leaders]
    followers = followers or [f"F{number}" for number in range(FOLLOWERS)]
    rng = np.random.default_rng(0)
    factor = rng.standard_normal(bars + 2)
    moves = np.column_stack([factor[2:]] * len(leaders) + [factor[:-2]] * len(followers))
    gaps, noise = rng.standard_normal((2, *moves.shape))
    return Window((*leaders, *followers), 0.01 * (moves + 0.3 * noise), gaps=0.001 * gaps)


def _forecasts(
    forecaster: Forecaster, market: Window, horizon: Horizon = HORIZON, later: Floats | None = None
) -> Floats:
    """From a fit on all but the trial, at each close of the trial."""
    assert market.gaps is not None
    gaps = market.gaps[:-TRIAL] if horizon.opens else None
    forecast = Fitted(forecaster, horizon)(
        Window(market.assets, market.returns[:-TRIAL], gaps=gaps)
    )
    returns = np.pad(market.returns if later is None else later, ((0, 0), (0, 1)))
    return horizon.predicted(forecast, returns, len(returns) + np.arange(1 - TRIAL, 1))


def _forecasts_the_horizon(forecaster: Forecaster, market: Window) -> str | None:
    for horizon in (HORIZON, replace(HORIZON, opens=True)):
        earned = horizon.outcomes(market.returns, market.gaps)[len(market.returns) - TRIAL :, -1, 0]
        expected = _forecasts(forecaster, market, horizon)[0, : len(earned), -1, 0]
        ic = expected @ earned / (np.linalg.norm(expected) * np.linalg.norm(earned) or 1.0)
        if ic < LEAST_IC:
            return (
                f"With fills at the {'open' if horizon.opens else 'close'}, its forecasts of a "
                f"planted lead have an IC of {ic:.2f}. Fit to `horizon.outcomes(window.returns, "
                "window.gaps)`, whose row t belongs to the decision at the close of bar t."
            )
    return None


def _keeps_its_control_apart(forecaster: Forecaster, market: Window) -> str | None:
    changed = np.column_stack([market.returns[::-1, :-1], market.returns[:, -1]])
    own, other = (_forecasts(forecaster, market, later=r)[1, :, -1] for r in (None, changed))
    if not np.array_equal(own, other):
        return "Its second forecast of an asset moves with other assets. Use only that one's past."
    return None


def _repeats_itself(forecaster: Forecaster, market: Window) -> str | None:
    if not np.array_equal(_forecasts(forecaster, market), _forecasts(forecaster, market)):
        return "The same window gave two answers. Seed any randomness, and keep no state."
    return None


def _bears_constants(forecaster: Forecaster, market: Window) -> str | None:
    still = np.pad(market.returns, ((0, 0), (0, 1)))
    _forecasts(forecaster, Window((*market.assets, "idle"), still, gaps=still))
    return None


def _survives_pickling(forecaster: Forecaster, market: Window) -> str | None:
    sent(Fitted(forecaster, HORIZON)(market))
    if not np.array_equal(_forecasts(forecaster, market), _forecasts(sent(forecaster), market)):
        return "Its copy answers differently. Keep everything that it needs in its fields."
    return None
