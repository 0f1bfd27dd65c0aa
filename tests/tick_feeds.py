"""Look-alike feeds of ticks, with and without a lead."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from lagwise.data.ticks import Ticks, TickSeries

SECOND = 10**9
START = pd.Timestamp("2024-03-05 09:00").value


def ticks_of(**series):
    """From pairs of times and log prices."""
    return Ticks({name: TickSeries(t, 100 * np.exp(x)) for name, (t, x) in series.items()})


def walks(rng, count=2, events=20_000, correlation=0.8, memory=0.0):
    """Times about 0.1 s apart, in bursts, and correlated log prices whose volatility varies."""
    spells = np.repeat(rng.lognormal(0, 0.5, (2, -(-events // 250))), 250, axis=1)[:, :events]
    times = START + np.cumsum(rng.exponential(0.1 * SECOND * spells[0])).astype(np.int64)
    common, *own = rng.standard_t(5, (count + 1, events))
    moves = np.sqrt(correlation) * common + np.sqrt(1 - correlation) * np.array(own)
    return times, lfilter([1e-4], [1, -memory], moves * spells[1]).cumsum(axis=1)


def seen(rng, times, levels, share):
    kept = rng.random(len(times)) < share
    return times[kept], levels[kept]


def rarely(rng):
    """Y is seen a tenth as often as X."""
    times, (x, y) = walks(rng)
    return ticks_of(X=seen(rng, times, x, 0.7), Y=seen(rng, times, y, 0.07))


def bouncing(rng):
    """Y also bounces between its bid and its ask."""
    times, (x, y) = walks(rng)
    y += 4e-4 * rng.choice([-1, 1], len(y))
    return ticks_of(X=seen(rng, times, x, 0.7), Y=seen(rng, times, y, 0.07))


def by_steps(rng):
    """Y prints whenever it has moved a step."""
    times, (x, y) = walks(rng)
    rows, last = [], 0.0
    for row, level in enumerate(y.tolist()):
        if abs(level - last) > 5e-4:
            rows.append(row)
            last = level
    return ticks_of(X=seen(rng, times, x, 0.7), Y=(times[rows], y[rows]))


def whole_seconds(rng):
    """Both are stamped to the second, and the busier one's last print in a second is later."""
    times, (x, y) = walks(rng)
    times = times // SECOND * SECOND
    return ticks_of(X=seen(rng, times, x, 0.9), Y=seen(rng, times, y, 0.2))


def split(rng, feed=None, delay=0):
    """One feed, by default a trending one, dealt 80:20 to X and Y. Y is `delay` late."""
    if feed is None:
        times, (levels,) = walks(rng, 1, memory=0.3)
    else:
        times, levels = feed.times, np.log(feed.price)
    first = rng.random(len(times)) < 0.8
    return ticks_of(X=(times[first], levels[first]), Y=(times[~first] + delay, levels[~first]))


def crowd(rng, count=8, correlation=0.5, events=20_000, delays=()):
    """Series that print at very different rates, and bounce. The first few are `delays` late."""
    times, levels = walks(rng, count, events, correlation)
    levels += 1e-4 * rng.choice([-1, 1], levels.shape)
    late, shares = [*delays, *[0] * count], np.geomspace(0.8, 0.04, count)
    return ticks_of(
        **{f"S{n}": seen(rng, times + late[n], levels[n], shares[n]) for n in range(count)}
    )


NO_LEAD = (rarely, bouncing, by_steps, whole_seconds, split)
