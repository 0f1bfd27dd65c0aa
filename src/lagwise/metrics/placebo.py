"""Where a run's Sharpe ratio stands among its placebo's draws."""

import math
from typing import Literal

import numpy as np

from lagwise.core.arrays import Floats
from lagwise.metrics.estimate import LEVEL

Standing = Literal["too few", "above", "borderline", "among", "below"]

DOUBT = 0.01  # a count that a p-value of just `LEVEL` gives more often than this settles nothing
FAR = 3.5  # deviations of the draws; so far beyond them all, more draws would change nothing


def placebo_p_value(real: float, draws: Floats) -> float:
    """(1 + the draws that did as well) / (1 + all draws)."""
    if math.isnan(real) or not len(draws):
        return math.nan
    return (1 + as_good(real, draws)) / (1 + len(draws))


def as_good(real: float, draws: Floats) -> int:
    """A draw that only rounding separates from the real book did as well."""
    return int(np.count_nonzero(draws >= real - 1e-9))


def standing(real: float, draws: Floats) -> Standing:
    """It is "borderline" if other draws could well put it on the other side of `LEVEL`."""
    if 1 / (1 + len(draws)) > LEVEL:
        return "too few"
    if _clearly_above(real, draws):
        return "above"
    if _clearly_above(-real, -draws):
        return "below"
    return "borderline" if _chances(len(draws))[as_good(real, draws) :].sum() > DOUBT else "among"


def _clearly_above(real: float, draws: Floats) -> bool:
    matched, known = as_good(real, draws), draws[~np.isnan(draws)]
    if not matched and len(known) and real > known.mean() + FAR * known.std():
        return True
    return bool(_chances(len(draws))[: matched + 1].sum() <= DOUBT)


def _chances(draws: int) -> Floats:
    """Of each count of matches, from 0 to all, if a draw matched with a chance of `LEVEL`."""
    counts = np.arange(draws + 1)
    log_ways = np.append(0.0, np.cumsum(np.log(counts[:0:-1] / counts[1:])))
    logs: Floats = log_ways + counts * math.log(LEVEL) + counts[::-1] * math.log1p(-LEVEL)
    return np.exp(logs)
