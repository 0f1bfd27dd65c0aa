"""The kernels for ticks, against plain loops."""

import numpy as np
import pytest

from lagwise.kernels import catch_up
from lagwise.kernels.hayashi_yoshida import shifted_covariances


def series(rng, origin=0):
    """Few different stamps and prices, so that ties and moves of zero are common."""
    times = origin + np.unique(rng.integers(-100, 100, rng.integers(2, 60)))
    return times, rng.integers(-2, 3, len(times)).cumsum().astype(float)


@pytest.mark.parametrize("seed", range(40))
def test_the_curve_equals_a_double_loop(seed):
    rng = np.random.default_rng(seed)
    origin = (0, 1_700_000_000 * 10**9)[seed % 2]  # past where floats hold every nanosecond
    (t, x), (s, y) = series(rng, origin), series(rng, origin)
    first, step, edges = int(rng.integers(-40, 10)), int(rng.integers(1, 8)), t[len(t) // 2 :][:1]
    plain = np.zeros((2, 15))
    for k in range(15):
        lag = first + k * step
        for i in range(1, len(t)):
            for j in range(1, len(s)):
                if max(t[i - 1], s[j - 1] - lag) < min(t[i], s[j] - lag):
                    plain[int(t[i] > edges[0]), k] += (x[i] - x[i - 1]) * (y[j] - y[j - 1])
    np.testing.assert_array_equal(shifted_covariances(t, x, s, y, first, step, 15, edges), plain)


@pytest.mark.parametrize("seed", range(10))
def test_turns_are_neighbours_in_time(seed):
    rng = np.random.default_rng(seed)
    (t, _), (s, _) = series(rng), series(rng)
    every = np.concatenate([t, s])
    plain = [
        (i, j)
        for i in range(len(t))
        for j in range(len(s))
        if t[i] < s[j] and not ((t[i] < every) & (every < s[j])).any()
    ]
    assert list(zip(*catch_up.turns(t, s, False), strict=True)) == plain


def test_catch_up_sums_equal_a_plain_loop():
    rng = np.random.default_rng(0)
    t, s = np.sort(rng.choice(3000, 600, replace=False)).reshape(-1, 2).T.copy()
    x, y = rng.standard_t(2, (2, 300)).cumsum(axis=1)
    moves = []
    for m in range(300):
        session = range(100) if m < 100 else range(100, 300)
        back = max((n for n in session if t[n] <= t[m] - 25), default=session[0])
        ahead = min((n for n in session if s[n] >= s[m] + 25), default=session[-1])
        moves.append((x[m] - x[back], y[ahead] - y[m]))
    limits = catch_up.CLIP * np.abs(moves).sum(axis=0) / np.count_nonzero(moves, axis=0)
    past, coming = np.clip(moves, -limits, limits).T
    terms = np.array([past * coming, past**2, coming**2, np.abs(past), np.ones(300)])
    cuts = np.array([0, 100, 300]), np.array([0, 170, 300]), np.array([25])
    sums = catch_up.catch_up_sums(t, x, s, y, *cuts)
    np.testing.assert_allclose(sums[:5, 0], np.add.reduceat(terms, [0, 170], axis=1))
