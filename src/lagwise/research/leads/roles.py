"""Test every asset for a partial lead or lag, over a whole period at once.

A lead that is spread thinly over many assets shows against their average, and one between two
assets shows in that pair. Both are tried.
"""

import math
from typing import NamedTuple

import numpy as np

from lagwise.core.arrays import Floats, Ints
from lagwise.detectors.innovations import Innovations
from lagwise.detectors.links import Links, handicaps
from lagwise.metrics.sign_flips import step_down, z_of
from lagwise.research.leads.averages import Average, Blocks

PAIRS_SHARE = 0.2  # of the level; less than what the check on own pasts takes from the averages
DRAWS = 1_999
UNLIKE = 0.3  # the p-value below which own pasts may differ enough to pass for a lead
UNLIKE_DRAWS = 199
CATCH_UP_SHARE = 0.8  # of the level of Granger's test, since most leads have a positive sign


class Roles(NamedTuple):
    """Each asset's strongest evidence.

    Attributes:
        z: positive if it leads; 0 where no evidence counts.
        p_value: allowing for all assets, pairs and lags.
        lag: in bars.
        sign: 1 if the follower moves with its leader, -1 if against it.
    """

    z: Floats
    p_value: Floats
    lag: Ints
    sign: Floats


def pair_p_values(links: Links) -> Floats:
    """Allowing for all pairs and lags, and for the averages that are tried beside them."""
    n = len(links.z)
    return np.minimum(links.p_values * n * (n - 1) / PAIRS_SHARE, 1)


def roles(series: Innovations, links: Links, block: int, alpha: float, seed: int) -> Roles:
    """Evidence counts only in the direction that the asset's pairs take on balance."""
    p, draws = pair_p_values(links), max(DRAWS, math.ceil(20 / alpha))
    usual = np.sign(np.sum((p <= alpha) * links.z * series.slopes))
    broad = _against_averages(series, Blocks(block, links.max_lag), usual, draws, seed)
    narrow = _in_pairs(links, p, alpha)
    net = links.net.sum(axis=1)
    broad_p, narrow_p = (np.where(one.z * net > 0, one.p_value, 1.0) for one in (broad, narrow))
    chosen = (narrow_p <= alpha) | (narrow_p < broad_p)  # a pair tells the lag and sign better
    found = Roles(*(np.where(chosen, *both) for both in zip(narrow, broad, strict=True)))
    least = np.minimum(broad_p, narrow_p)
    return found._replace(z=np.where(least < 1, found.z, 0.0), p_value=least)


def _in_pairs(links: Links, p: Floats, alpha: float) -> Roles:
    """Each asset's best pair, in the direction that three quarters or more of its leads take."""
    assets, weights = np.arange(len(p)), np.where(p <= alpha, links.strength, 0)
    ahead, behind = weights.sum(axis=1), weights.sum(axis=0)
    leads = np.where(ahead == behind, p.min(axis=1) < p.min(axis=0), ahead > behind)
    merit = np.where(links.net > 0, links.strength, 0)
    leader = np.where(leads, assets, merit.argmax(axis=0))
    best = leader, np.where(leads, merit.argmax(axis=1), assets)
    lopsided = 3 * np.minimum(ahead, behind) <= np.maximum(ahead, behind)
    z = links.z[best]
    return Roles(
        np.where(leads, 1, -1) * np.abs(z),
        np.where(lopsided, p[best], 1.0),
        links.lag[best],
        np.where(z < 0, -1.0, 1.0),
    )


def _against_averages(
    series: Innovations, blocks: Blocks, usual: float, draws: int, seed: int
) -> Roles:
    """`usual` is -1 if the significant pairs' followers give back part of a shared move."""
    averages = Average.three(series, blocks)
    trailing = np.concatenate([average.trailing for average in averages], axis=1)
    lags = np.tile(np.arange(1, blocks.max_lag + 1), len(averages))
    allowance, z = handicaps(blocks.max_lag)[lags - 1], z_of(trailing)
    p = step_down(trailing, allowance, draws, seed)
    merits = z**2 - allowance[:, None]

    # Series that are slow in different degrees look like leaders and laggers. Where they may be,
    # something in the market must also be predicted beyond its own past.
    if _alike(series.common, blocks, seed) < UNLIKE:
        lag = lags[merits.max(axis=1).argmax()]
        p = np.maximum(p, _nothing_predicted(averages, lag, draws, seed))

    best = merits.argmax(axis=0), np.arange(z.shape[1])
    sign = np.concatenate([average.signs(usual) for average in averages])[best]
    return Roles(-sign * z[best], p, lags[best[0]], sign)


def _alike(common: Floats, blocks: Blocks, seed: int) -> float:
    """The p-value of all assets having the same autocorrelations."""
    itself = blocks.sums(common, common)
    apart = itself - itself.mean(axis=2, keepdims=True)
    return float(step_down(apart, handicaps(blocks.max_lag), UNLIKE_DRAWS, seed).min())


def _nothing_predicted(averages: list[Average], lag: int, draws: int, seed: int) -> float:
    """The p-value of Granger's test of the whole market at one lag: in total, or in any asset."""
    parts = [part[:, lag - 1] for one in averages for part in (one.inward, one.mutual_beyond)]
    scores = np.hstack([np.column_stack([part.sum(axis=1) for part in parts]), *parts])
    allowance = np.full(scores.shape[1], math.log(parts[0].shape[1]))
    allowance[: len(parts)] = 0
    one_sided, z = float(step_down(scores[:, :, None], allowance, draws, seed)[0]) / 2, z_of(scores)
    catches_up = z[np.argmax(z**2 - allowance)] > 0
    return min(1.0, one_sided / (CATCH_UP_SHARE if catches_up else 1 - CATCH_UP_SHARE))
