"""The built-in detectors and rankers."""

from lagwise import detectors
from lagwise.core.hooks import hookimpl


@hookimpl
def lagwise_detectors() -> dict[str, type]:
    return {
        "aligned-factors": detectors.AlignedFactors,
        "at-scale": detectors.AtScale,
        "ccf": detectors.CCF,
        "dtw-kmedoids": detectors.DTWKMedoids,
        "granger": detectors.Granger,
        "kmeans": detectors.KMeans,
        "levy-area": detectors.LevyArea,
        "spectral": detectors.Spectral,
        "within-clusters": detectors.WithinClusters,
    }


@hookimpl
def lagwise_rankers() -> dict[str, type]:
    return {
        "least-squares": detectors.LeastSquares,
        "row-sum": detectors.RowSum,
        "spring-rank": detectors.SpringRank,
    }
