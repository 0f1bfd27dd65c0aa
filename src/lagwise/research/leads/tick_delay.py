"""How long one series of ticks trails another: the peak of the Hayashi-Yoshida curve."""

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.kernels.catch_up import clip
from lagwise.kernels.hayashi_yoshida import shifted_covariances
from lagwise.research.leads.tick_paths import Path, rounded_down

STEPS = 100  # lags on each side of zero, at least
FIRST_STEPS = 15  # the search starts coarse, where the bounce of single prints matters least
HORIZONS = 3  # a delay is sought up to this many times the horizon that shows it best
BAD_PRINT = 20.0  # mean moves; a greater one is cut down to this
_WHOLE = np.zeros(0, np.int64)


def reach_of(horizon: int, max_lag: int | None) -> int:
    return min(HORIZONS * horizon, max_lag or HORIZONS * horizon)


def delay(leader: Path, follower: Path, sign: float, reach: int) -> int:
    """The lag up to `reach` whose covariance is the greatest in size, to about 1%.

    The peak is not above zero where most of a move is shared at once, and only the rest comes
    late. The delay is then the lag by which half of the curve's excess over its other side is in.
    """
    finest = _resolution(leader, follower)
    step = _step(reach / FIRST_STEPS, finest)
    side = reach // step
    sums = sign * _covariances(leader, follower, step, -side, side)
    peak = step * (int(np.abs(sums).argmax()) - side)
    excess = (sums - sums[::-1])[side:].cumsum()
    halfway = step * int((excess >= excess.max() / 2).argmax())
    while step > max(finest, abs(peak) // STEPS):
        low, high = peak - 2 * step, min(peak + 2 * step, reach)
        step = _step(step / 10, finest)
        sums = _covariances(leader, follower, step, low // step, high // step)
        peak = step * (low // step + int(np.abs(sums).argmax()))
    return peak if peak > 0 else halfway


def curve(leader: Path, follower: Path, reach: int, edges: Ints, errors: float) -> pd.DataFrame:
    """Correlations by lag. With no lead the curve is symmetric, so the band, of `errors` standard
    errors, lies round the mean of each lag and its opposite.
    """
    step = _step(reach / STEPS, _resolution(leader, follower))
    side = max(reach // step, 1)
    (t, x), (s, y) = _thinned(leader, step), _thinned(follower, step)
    sums = shifted_covariances(t, x, s, y, -side * step, step, 2 * side + 1, edges)
    sums /= np.linalg.norm(np.diff(x)) * np.linalg.norm(np.diff(y)) or 1.0
    uneven = (sums - sums[:, ::-1]) / 2
    middle = (sums - uneven).sum(axis=0)
    width = errors * np.sqrt(len(sums)) * uneven.std(axis=0, ddof=1)
    lags = pd.TimedeltaIndex(np.arange(-side, side + 1) * step, name="lag")
    columns = {"correlation": sums.sum(axis=0), "low": middle - width, "high": middle + width}
    return pd.DataFrame(columns, lags)


def _covariances(leader: Path, follower: Path, step: int, low: int, high: int) -> Floats:
    """From `low` steps to `high` steps."""
    paths = (*_thinned(leader, step), *_thinned(follower, step))
    return np.asarray(shifted_covariances(*paths, low * step, step, high - low + 1, _WHOLE)[0])


def _resolution(one: Path, other: Path) -> int:
    """The unit of the stamps: no delay can be measured more finely."""
    samples = [path.times[:10_000] for path in (one, other)]
    return int(np.gcd.reduce(np.concatenate(samples) - one.times[0]))


def _step(wanted: float, finest: int) -> int:
    return max(rounded_down(wanted) // finest, 1) * finest


def _thinned(path: Path, step: int) -> tuple[Ints, Floats]:
    """The last tick in each step, which bounds the work for each tick by the number of lags."""
    kept = np.append(np.diff(path.times // step) > 0, True)
    moves = np.diff(path.last[kept], prepend=path.last[kept.argmax()])
    clip(moves, BAD_PRINT)
    return path.times[kept], moves.cumsum()
