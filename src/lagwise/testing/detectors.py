"""The checks of a detector."""

import numpy as np
import pandas as pd

from lagwise.core import study
from lagwise.core.arrays import Floats
from lagwise.core.errors import OptionError
from lagwise.core.protocols import Detector
from lagwise.plugins.registry import default_registry
from lagwise.research.leads.detect import Named, detect
from lagwise.testing.failure import require, sent


def check_detector(detector: Named | Detector, *, lag: int = 1, bars: int = 200) -> None:
    """Hold a detector to what caching, parallel runs and the placebo assume of it.

    In turn: a finite, antisymmetric answer in the declared unit; the right sign on planted leads;
    repeatability; indifference to the order and names of columns; constant columns; pickling.

    Args:
        detector: an instance, or a registered name.
        lag: bars by which the planted leaders are ahead. Choose one that the detector looks for.
        bars: in the window; raised to twice the detector's `min_bars`.
    """
    method = default_registry().build(Detector, detector)
    bars = max(bars, 2 * study.min_bars(method))
    if type(lag) is not int or not 1 <= lag < bars:
        raise OptionError(f"lag is {lag!r}; it must be a whole number from 1 to {bars - 1}.")
    frame = _planted(bars, max(6, study.min_assets(method)), lag)
    checks = {
        "a valid answer": _answers_in_its_unit,
        "sign": _finds_the_leaders,
        "repeatability": _repeats_itself,
        "column order": _ignores_order_and_names,
        "constant columns": _bears_constants,
        "pickling": _survives_pickling,
    }
    require(method, frame, checks)


def _planted(bars: int, factors: int, lag: int) -> pd.DataFrame:
    """Four noisy copies of each factor: two leaders, then two laggers.

    The factors are autocorrelated, so that a leader and its lagger also correlate at lag 0.
    """
    rng = np.random.default_rng(0)
    paths = rng.standard_normal((bars + lag, factors))
    for bar in range(1, len(paths)):
        paths[bar] += 0.5 * paths[bar - 1]
    copies = np.stack([paths[lag:], paths[lag:], paths[:-lag], paths[:-lag]], axis=2)
    values = 0.01 * (copies + 0.2 * rng.standard_normal(copies.shape)).reshape(bars, -1)
    return pd.DataFrame(values).add_prefix("S")


def _matrix(detector: Detector, frame: pd.DataFrame) -> Floats:
    return detect(frame, detector).matrix.to_numpy()


def _same(one: Floats, other: Floats) -> bool:
    return bool(np.abs(one - other).max() <= 1e-9 * max(np.abs(one).max(), 1e-3))


def _answers_in_its_unit(detector: Detector, frame: pd.DataFrame) -> str | None:
    unit = detect(frame, detector).unit  # a LeadLag checks its own shape and antisymmetry
    if (declared := getattr(detector, "unit", unit)) != unit:
        return f'It declares the unit "{declared}" but answers in "{unit}". Make them agree.'
    return None


def _finds_the_leaders(detector: Detector, frame: pd.DataFrame) -> str | None:
    factor, lags = np.divmod(np.arange(frame.shape[1]), 4)
    leads = (factor[:, None] == factor) & (lags[:, None] < 2) & (lags >= 2)
    found = detect(frame, detector)
    entries = found.matrix.to_numpy()[leads & found.observed.to_numpy()]
    right, wrong = (entries > 0).sum(), (entries < 0).sum()
    if 2 * right < max(1, len(entries)) or 5 * wrong > right:
        return (
            f"Of {len(entries)} planted leads it got {right} right and {wrong} backward. Entry "
            "(i, j) must be positive when i leads j. If it looks for another lag, pass `lag`."
        )
    return None


def _repeats_itself(detector: Detector, frame: pd.DataFrame) -> str | None:
    first = detect(frame, detector)
    detect(frame.iloc[::-1], detector)
    again = detect(frame, detector)
    pairs = zip(vars(first.answer).values(), vars(again.answer).values(), strict=True)
    if not all(np.array_equal(one, other) for one, other in pairs):
        return "The same window gave two answers. Seed any randomness, and keep no state."
    return None


def _ignores_order_and_names(detector: Detector, frame: pd.DataFrame) -> str | None:
    # Windows come sorted by value, so only between equal series can a column's place show.
    twinned = frame.assign(twin=frame.iloc[:, 0])
    moved = twinned.iloc[:, ::-1].set_axis(twinned.columns, axis=1)
    if not _same(_matrix(detector, twinned), _matrix(detector, moved)[::-1, ::-1]):
        return (
            "Reordering and renaming the columns changed its answer. Use only the returns' values, "
            "and treat equal series alike."
        )
    return None


def _bears_constants(detector: Detector, frame: pd.DataFrame) -> str | None:
    mixed = _matrix(detector, frame.assign(idle=0.0, cash=0.0001))
    if abs(mixed[-2, -1]) > 1e-9 or not _same(_matrix(detector, frame * 0), np.zeros(1)):
        return "It found a lead between series that never move. Give such pairs 0."
    return None


def _survives_pickling(detector: Detector, frame: pd.DataFrame) -> str | None:
    if not np.array_equal(_matrix(detector, frame), _matrix(sent(detector), frame)):
        return "Its copy answers differently. Keep everything that it needs in its fields."
    return None
