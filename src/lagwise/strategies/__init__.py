"""Rules that turn what was found into target weights."""

from lagwise.core.blend import Blend, Part
from lagwise.strategies import allocators
from lagwise.strategies.baskets import LeadLagBaskets
from lagwise.strategies.cluster_portfolio import ClusterPortfolio
from lagwise.strategies.follow import LeadLagFollow
from lagwise.strategies.forecast import LeadLagForecast
from lagwise.strategies.given import GivenScores, GivenWeights

__all__ = [
    "Blend",
    "ClusterPortfolio",
    "GivenScores",
    "GivenWeights",
    "LeadLagBaskets",
    "LeadLagFollow",
    "LeadLagForecast",
    "Part",
    "allocators",
]
