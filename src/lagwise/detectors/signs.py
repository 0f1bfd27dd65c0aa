"""Set right the detectors that read "A leads B with a negative sign" as "B leads A"."""

from dataclasses import replace

import numpy as np

from lagwise.core.answers import LeadLag
from lagwise.core.arrays import Bools, Floats
from lagwise.core.protocols import Detector
from lagwise.detectors.ccf import CCF
from lagwise.detectors.granger import Granger
from lagwise.detectors.innovations import Innovations
from lagwise.detectors.joins import AtScale, WithinClusters
from lagwise.detectors.levy_area import LevyArea
from lagwise.detectors.links import Links

FALSE_SIGNS = 0.05  # the share of the negative leads named that may be chance


def takes_leads_as_positive(detector: Detector) -> bool:
    """Whether its score is one direction's correlation less the other's, signs and all."""
    if isinstance(detector, AtScale | WithinClusters):
        return takes_leads_as_positive(detector.detector)
    lag_one = isinstance(detector, CCF) and detector.variant == "lag-one"
    return lag_one or isinstance(detector, LevyArea)


def negative_leads(returns: Floats) -> Bools:
    """The pairs whose lead is negative beyond chance, by Benjamini and Hochberg's rule."""
    (bars, n), granger = returns.shape, Granger()
    if bars < granger.min_bars or n < 2:
        return np.zeros((n, n), bool)
    links = Links.of(Innovations.of(returns, granger.max_lag), granger.max_lag)
    p = np.where(links.z < 0, links.p_values, 1.0)
    ordered = np.sort(p[p < 1])
    passed = ordered[ordered <= FALSE_SIGNS * np.arange(1, len(ordered) + 1) / (n * (n - 1))]
    against: Bools = p <= passed.max(initial=-1)
    return against | against.T


def turned(found: LeadLag, negative: Bools) -> LeadLag:
    """The answer with those pairs' directions reversed, and marked as opposed."""
    if not negative.any():
        return found
    return replace(found, matrix=np.where(negative, -found.matrix, found.matrix), opposed=negative)
