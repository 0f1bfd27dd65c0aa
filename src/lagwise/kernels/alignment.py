"""Expectation-maximisation for series that each follow one of several factors, some bars late.

Assets are the innermost axis of every array, in single precision, so that each loop vectorises.
A factor is never stored: it is the weighted sum of its followers, each shifted back by its lag.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagwise.kernels.jit import Floats, kernel_with

Singles = NDArray[np.float32]
single = np.float32

kernel = kernel_with(fastmath=True)
helper = kernel_with(fastmath=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)

NEVER = -1e9  # the logarithm of a probability of zero
TRAITS = 5
SHARE, STRENGTH, SPREAD, NEGATIVE, EXPLAINED = range(TRAITS)  # the columns of `Factors.traits`
STEP = 0.7  # how far weights move in a round; all the way, two followers swap lags for ever
SETTLED = 0.002  # a relative change in the log likelihood
WEAKEST = 1.5  # the least mean correlation of followers, in standard errors


class Factors(NamedTuple):
    """What is believed of each factor. Lags run over twice their range, as only gaps count.

    Attributes:
        weights: (factors, lags, assets); what each shifted series adds to the factor.
        posterior: same shape; given the factor, each lag's probability, with the loading's sign.
        evidence: (factors, assets); log likelihood of following the factor, against none.
        barred: same shape; `NEVER` where an asset may not follow a factor, else 0.
        lag_prior: (factors, lags).
        traits: (factors, 5); the share of assets that follow; the mean and variance of their
            true correlations, in Fisher's z; the share that are negative; the signal-to-noise
            ratio of their sum.
    """

    weights: Singles
    posterior: Singles
    evidence: Singles
    barred: Singles
    lag_prior: Floats
    traits: Floats


@kernel
def refine(
    series: Singles,
    chance: float,
    factors: Factors,
    first: int,
    rounds: int,
    confine: bool,
    total: Singles,
) -> None:
    """Update the factors from `first` on, in place, until they settle or `rounds` are spent.

    `series` is (bars, assets), each column of mean 0 and length 1, and `chance` the variance of
    Fisher's z between strangers. `confine` keeps a factor's lags within half their range.
    `total` receives each asset's log likelihood against there being no factor.
    """
    weights, posterior, evidence, barred, lag_prior, all_traits = factors
    n_factors, n_lags, n = weights.shape
    fisher, sign = np.empty((n_lags, n), single), np.empty((n_lags, n), single)
    member = np.empty(n, single)
    score = 0.0
    for _ in range(rounds):
        for k in range(first, n_factors):
            prior, traits, given = lag_prior[k], all_traits[k], posterior[k]
            lags = _place(weights[k], prior, confine)
            _correlate(series, weights[k], prior, traits[EXPLAINED], lags, fisher)
            _expect(fisher, chance, prior, traits, lags, given, sign, evidence[k])
            for i in range(n):
                evidence[k, i] += barred[k, i]
            _combine(evidence, all_traits, total)
            share = single(np.log(traits[SHARE]))
            for i in range(n):
                member[i] = _exp(evidence[k, i] + share - total[i])
            _maximise(fisher, chance, sign, member, lags, given, weights[k], prior, traits)
        _share_out(evidence, all_traits, total)
        before, score = score, 0.0
        for i in range(n):
            score += total[i]
        if abs(score - before) < SETTLED * abs(score):
            break


@helper
def _exp(x: np.float32) -> np.float32:
    """exp(x) for x <= 0, to 1e-5, in plain arithmetic: the library's does not vectorise."""
    y = max(x, single(-30)) * single(1 / 64)  # the floor keeps products clear of subnormals
    y = single(1) + y * (single(1) + y * (single(1 / 2) + y * (single(1 / 6) + y * single(1 / 24))))
    for _ in range(6):
        y *= y
    return y


@helper
def _place(weights: Singles, lag_prior: Floats, confine: bool) -> tuple[int, int]:
    """The lags to try: the likeliest half of the range, or all of it, centred on the followers."""
    n_lags, n = weights.shape
    reach = n_lags // 2
    if confine:
        low, most = 0, 0.0
        for start in range(reach + 1):
            mass = 0.0
            for lag in range(start, start + reach + 1):
                mass += lag_prior[lag]
            if mass > most:
                low, most = start, mass
        return low, low + reach + 1
    centre = 0.0
    for lag in range(n_lags):
        centre += (lag - reach) * lag_prior[lag]
    if abs(centre) > 0.75:
        for step in range(n_lags - 1):
            lag = step if centre > 0 else n_lags - 1 - step
            source = lag + 1 if centre > 0 else lag - 1
            lag_prior[lag], lag_prior[source] = lag_prior[source], lag_prior[lag]
            for i in range(n):
                weights[lag, i] = weights[source, i]
                weights[source, i] = 0
    return 0, n_lags


@helper
def _correlate(
    series: Singles,
    weights: Singles,
    lag_prior: Floats,
    explained: float,
    lags: tuple[int, int],
    fisher: Singles,
) -> None:
    """Fisher's z of each series with the factor at each lag, the factor built from the others.

    Left in, a series would always agree with itself, and noise would pass for a factor.
    """
    (bars, n), (low, high) = series.shape, lags
    own = np.empty(n, single)
    running, running_square = np.zeros(n, single), np.zeros(n, single)
    level, energy = np.empty((high - low, n), single), np.empty((high - low, n), single)
    for lag in range(low, high):
        for i in range(n):
            fisher[lag, i] = 0
    whole = single(0)
    for time in range(1 - high, bars - low):
        start, stop = max(low, -time), min(high, bars - time)  # the lags that see this time
        seen = 0.0
        for i in range(n):
            own[i] = 0
        for lag in range(start, stop):
            seen += lag_prior[lag]
            weight, bar = weights[lag], series[time + lag]
            for i in range(n):
                own[i] += weight[i] * bar[i]
        factor = single(0)
        for i in range(n):
            factor += own[i]
        # Wiener's estimate: near the window's ends, only some followers have seen the factor.
        shrink = single((1 + explained) / (1 + explained * seen))
        whole += (factor * shrink) ** 2
        if low <= -time < high:  # the first time that this lag sees
            for i in range(n):
                level[-time - low, i] = running[i]
                energy[-time - low, i] = running_square[i]
        for i in range(n):
            own[i] = (factor - own[i]) * shrink
            running[i] += own[i]
            running_square[i] += own[i] * own[i]
        for lag in range(start, stop):
            product, bar = fisher[lag], series[time + lag]
            for i in range(n):
                product[i] += own[i] * bar[i]
        lag = bars - 1 - time
        if low <= lag < high:  # and the last
            floor, per_bar = single(1e-4) * whole + single(1e-30), single(1 / bars)
            product, before, before_square = fisher[lag], level[lag - low], energy[lag - low]
            for i in range(n):
                mean = running[i] - before[i]
                variance = running_square[i] - before_square[i] - mean * mean * per_bar
                # r / sqrt(1 - 2 r^2 / 3) is atanh(r) to third order, and stays finite at r = 1.
                square = product[i] * product[i]
                product[i] /= np.sqrt(max(variance, square) + floor - single(2 / 3) * square)


@helper
def _expect(
    fisher: Singles,
    chance: float,
    lag_prior: Floats,
    traits: Floats,
    lags: tuple[int, int],
    posterior: Singles,
    tilt: Singles,
    evidence: Singles,
) -> None:
    """The posterior of each lag, the loading's expected sign at it, and the evidence.

    z is normal: about 0 for a stranger, and about plus or minus the strength for a follower.
    """
    n_lags, n = fisher.shape
    low, high = lags
    variance = chance + traits[SPREAD]
    curve, slope = single((1 / chance - 1 / variance) / 2), single(traits[STRENGTH] / variance)
    along, against = np.log(1 - traits[NEGATIVE]), np.log(traits[NEGATIVE])
    bias = single((along - against) / 2)
    base = (along + against + np.log(chance / variance) - traits[STRENGTH] ** 2 / variance) / 2
    mass = np.zeros(n, single)
    for i in range(n):
        evidence[i] = NEVER
    for lag in range(low, high):
        prior, z, logit = single(base + np.log(lag_prior[lag])), fisher[lag], posterior[lag]
        for i in range(n):
            logit[i] = prior + curve * z[i] * z[i] + abs(slope * z[i] + bias)
            evidence[i] = max(evidence[i], logit[i])
    for lag in range(low, high):
        z, logit, sign = fisher[lag], posterior[lag], tilt[lag]
        for i in range(n):
            lean = slope * z[i] + bias
            other = _exp(single(-2) * abs(lean))
            sign[i] = np.copysign((single(1) - other) / (single(1) + other), lean)
            logit[i] = _exp(logit[i] - evidence[i]) * (single(1) + other)
            mass[i] += logit[i]
    for lag in range(n_lags):
        inside, logit = low <= lag < high, posterior[lag]
        for i in range(n):
            logit[i] = logit[i] / mass[i] if inside else single(0)
    for i in range(n):
        evidence[i] += np.log(mass[i])


@helper
def _combine(evidence: Singles, traits: Floats, total: Singles) -> None:
    """Each asset's log likelihood over all factors and none."""
    n_factors, n = evidence.shape
    rest = 1.0
    for k in range(n_factors):
        rest -= traits[k, SHARE]
    none, mass = single(np.log(rest)), np.empty(n, single)
    for i in range(n):
        total[i] = none
    for k in range(n_factors):
        share = single(np.log(traits[k, SHARE]))
        for i in range(n):
            total[i] = max(total[i], evidence[k, i] + share)
    for i in range(n):
        mass[i] = _exp(none - total[i])
    for k in range(n_factors):
        share = single(np.log(traits[k, SHARE]))
        for i in range(n):
            mass[i] += _exp(evidence[k, i] + share - total[i])
    for i in range(n):
        total[i] += np.log(mass[i])


@helper
def _share_out(evidence: Singles, traits: Floats, total: Singles) -> None:
    """Update the share of assets that follow each factor, and `total` to match."""
    n_factors, n = evidence.shape
    for k in range(n_factors):
        share, count = single(np.log(traits[k, SHARE])), single(0)
        for i in range(n):
            count += _exp(evidence[k, i] + share - total[i])
        traits[k, SHARE] = (count + 1) / (1.001 * n + n_factors + 0.5)
    _combine(evidence, traits, total)


@helper
def _maximise(
    fisher: Singles,
    chance: float,
    tilt: Singles,
    member: Singles,
    lags: tuple[int, int],
    posterior: Singles,
    weights: Singles,
    lag_prior: Floats,
    traits: Floats,
) -> None:
    """New weights, lag prior and traits. Each loading is shrunk toward its factor's."""
    n_lags, n = fisher.shape
    low, high = lags
    trust = single(traits[SPREAD] / (traits[SPREAD] + chance))
    usual = single((1 - trust) * traits[STRENGTH])
    count = signs = first = second = explained = np.float64(0)
    for lag in range(n_lags):
        mass = signed = linear = square = power = single(0)
        z, sign, given, weight = fisher[lag], tilt[lag], posterior[lag], weights[lag]
        if low <= lag < high:
            for i in range(n):
                p = given[i] * member[i]
                p = p if p > single(1e-8) else single(0)
                loading = usual * sign[i] + trust * z[i]
                # In Fisher's z, loading over noise variance is sinh(2 z) / 2.
                pull = p * loading * (single(1) + single(2 / 3) * loading * loading)
                weight[i] += single(STEP) * (pull - weight[i])
                given[i] = np.copysign(given[i], sign[i])
                mass += p
                signed += p * sign[i]
                linear += p * sign[i] * z[i]
                square += p * z[i] * z[i]
                power += pull * loading
        else:
            for i in range(n):
                weight[i] = 0
        lag_prior[lag] = mass + 0.5 if low <= lag < high else 1e-9
        count, signs, explained = count + mass, signs + signed, explained + power
        first, second = first + linear, second + square
    for lag in range(n_lags):
        lag_prior[lag] /= count + 0.5 * (high - low)
    count += 1e-6
    mean = first / count
    traits[STRENGTH] = max(mean, WEAKEST * np.sqrt(chance))
    traits[SPREAD] = max(second / count - mean * mean - chance, 0.1 * chance)
    traits[NEGATIVE] = ((count - signs) / 2 + 0.25) / (count + 0.5)
    traits[EXPLAINED] = explained
