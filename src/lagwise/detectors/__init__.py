"""Lead-lag detectors and rankers."""

from lagwise.core.study import RowSum
from lagwise.detectors.aligned_factors import AlignedFactors
from lagwise.detectors.ccf import CCF
from lagwise.detectors.dtw import DTWKMedoids
from lagwise.detectors.granger import Granger
from lagwise.detectors.hermitian import Hermitian
from lagwise.detectors.joins import AtScale, WithinClusters
from lagwise.detectors.levy_area import LevyArea
from lagwise.detectors.rankers import LeastSquares, SpringRank
from lagwise.detectors.subsequences import KMeans, Spectral

__all__ = [
    "CCF",
    "AlignedFactors",
    "AtScale",
    "DTWKMedoids",
    "Granger",
    "Hermitian",
    "KMeans",
    "LeastSquares",
    "LevyArea",
    "RowSum",
    "Spectral",
    "SpringRank",
    "WithinClusters",
]
