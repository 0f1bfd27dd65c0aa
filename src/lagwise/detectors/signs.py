"""Set right the detectors that read "A leads B with a negative sign" as "B leads A"."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from lagwise.core.answers import LeadLag
from lagwise.core.arrays import Bools, Floats
from lagwise.core.protocols import Detector
from lagwise.detectors.ccf import CCF
from lagwise.detectors.granger import Granger
from lagwise.detectors.innovations import Innovations, centre
from lagwise.detectors.joins import AtScale, WithinClusters
from lagwise.detectors.levy_area import LevyArea
from lagwise.detectors.links import Links
from lagwise.detectors.standardise import unit_columns

FALSE_SIGNS = 0.05  # the share of the negative leads named that may be chance
STRONGEST = 0.5  # a window is too short to tell signs if a correlation of this size could be chance


def takes_leads_as_positive(detector: Detector) -> bool:
    """Whether its score is one direction's correlation less the other's, signs and all."""
    if isinstance(detector, AtScale | WithinClusters):
        return takes_leads_as_positive(detector.detector)
    lag_one = isinstance(detector, CCF) and detector.variant == "lag-one"
    return lag_one or isinstance(detector, LevyArea)


def negative_leads(returns: Floats) -> Bools:
    """Where the row leads the column with a negative sign, by Benjamini and Hochberg's rule."""
    n, granger = returns.shape[1], Granger()
    if n < 2 or not _any_negative(returns, granger.max_lag):
        return np.zeros((n, n), bool)
    links = Links.of(Innovations.of(returns, granger.max_lag), granger.max_lag)
    p = np.where(links.z < 0, links.p_values, 1.0)
    ordered = np.sort(p[p < 1])
    passed = ordered[ordered <= FALSE_SIGNS * np.arange(1, len(ordered) + 1) / (n * (n - 1))]
    against: Bools = p <= passed.max(initial=-1)
    return against


def _any_negative(returns: Floats, max_lag: int) -> bool:
    """A quick look, which spares most windows the full one: is any correlation clearly negative?"""
    bars, n = returns.shape
    needed = NormalDist().inv_cdf(FALSE_SIGNS / (n * (n - 1) * max_lag)) / math.sqrt(bars)
    if needed < -STRONGEST:
        return False
    series = unit_columns(centre(returns)).astype(np.float32)
    return any((series[:-lag].T @ series[lag:]).min() < needed for lag in range(1, max_lag + 1))


def turned(found: LeadLag, negative: Bools) -> LeadLag:
    """The answer with those pairs' signs reversed. Noise stays noise, so it can still be tested."""
    if not negative.any():
        return found
    pairs = negative | negative.T
    return replace(found, matrix=np.where(pairs, -found.matrix, found.matrix), opposed=pairs)


def pointed(found: LeadLag, negative: Bools) -> LeadLag:
    """The answer with those pairs' scores in the direction of their leads."""
    if not negative.any():
        return found
    pairs, sizes = negative | negative.T, np.abs(found.matrix) * negative
    return replace(found, matrix=np.where(pairs, sizes - sizes.T, found.matrix), opposed=pairs)
