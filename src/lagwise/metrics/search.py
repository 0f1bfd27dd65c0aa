"""Tests that allow for having tried many settings. Returns have a column per setting."""

import math
from itertools import combinations

import numpy as np

from lagwise.core.arrays import Floats
from lagwise.metrics.estimate import NORMAL, upper_tail

SIMULATIONS = 20_000
SPA_ROWS = 500  # neighbouring bars are summed to this many, which is enough for correlations
SPLITS = 16


def luckiest(ratios: Floats) -> float:
    """The highest Sharpe ratio that luck would give from as many trials, as varied as these.

    The mark that the deflated Sharpe ratio must clear (Bailey and Lopez de Prado, 2014).
    """
    ratios = ratios[~np.isnan(ratios)]
    if (n := len(ratios)) < 2:
        return 0.0
    quantiles = NORMAL.inv_cdf(1 - 1 / n), NORMAL.inv_cdf(1 - 1 / (n * math.e))
    return float(ratios.std(ddof=1) * np.dot((1 - np.euler_gamma, np.euler_gamma), quantiles))


def overfitting_probability(returns: Floats, splits: int = SPLITS) -> float:
    """How often the best setting on half of the blocks is no better than the median on the rest.

    Bailey, Borwein, Lopez de Prado and Zhu (2017), over every choice of half of `splits` equal
    blocks. The first bars are dropped if they do not fill a block.
    """
    bars, n = returns.shape
    if n < 2 or bars < 2 * splits:
        return math.nan
    blocks = returns[bars % splits :].reshape(splits, -1, n)
    sums, squares = blocks.sum(axis=1), (blocks**2).sum(axis=1)
    halves = np.zeros((math.comb(splits, splits // 2), splits))
    np.put_along_axis(halves, np.array(list(combinations(range(splits), splits // 2))), 1, axis=1)
    failures = 0
    for chosen in np.array_split(halves, 1 + len(halves) * n // 1_000_000):
        # Over equal bars, sum / root of squares ranks settings as the Sharpe ratio does.
        inside, outside = (
            (part @ sums) / np.sqrt(part @ squares + 1e-300) for part in (chosen, 1 - chosen)
        )
        winner = np.take_along_axis(outside, inside.argmax(axis=1)[:, None], axis=1)
        failures += int(np.count_nonzero(np.sign(winner - outside).sum(axis=1) <= 0))
    return failures / len(halves)


def spa_p_value(returns: Floats, scores: Floats, best: int) -> float:
    """The chance that any setting would score as high as `best`, if none had a mean above zero.

    Hansen's (2005) test of superior predictive ability. `scores` are normal deviates, each from the
    setting's own test, and luck is simulated as deviates that are correlated as the returns are.
    NaN marks the bars that a setting does not cover.
    """
    if math.isnan(scores[best]):
        return math.nan
    mark, known = scores[best], ~np.isnan(scores)
    returns, scores = returns[:, known], scores[known]
    moves = np.nan_to_num(returns - np.nanmean(returns, axis=0))
    sums = np.add.reduceat(moves, np.arange(0, len(moves), -(-len(moves) // SPA_ROWS)))
    loadings = np.linalg.qr(sums / (np.linalg.norm(sums, axis=0) + 1e-300), mode="r")
    # A setting that clearly loses would not have won by luck, so it keeps its loss.
    centres = np.where(scores < -math.sqrt(2 * math.log(math.log(len(moves)))), scores, 0.0)
    random, luckier = np.random.default_rng(0), 0
    for _ in range(SIMULATIONS // 1_000):
        luck = random.standard_normal((1_000, len(loadings))) @ loadings + centres
        luckier += int(np.count_nonzero(luck.max(axis=1) >= mark))
    # The truth lies between one test alone and all of them apart, however small it is.
    alone = upper_tail(mark)
    return min(max((1 + luckier) / (1 + SIMULATIONS), alone), len(scores) * alone)
