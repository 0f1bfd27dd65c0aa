"""Rules that turn what was found into target weights."""

from lagwise.strategies import allocators
from lagwise.strategies.baskets import LeadLagBaskets
from lagwise.strategies.cluster_portfolio import ClusterPortfolio
from lagwise.strategies.follow import LeadLagFollow
from lagwise.strategies.forecast import LeadLagForecast
from lagwise.strategies.given import GivenWeights

__all__ = [
    "ClusterPortfolio",
    "GivenWeights",
    "LeadLagBaskets",
    "LeadLagFollow",
    "LeadLagForecast",
    "allocators",
]
