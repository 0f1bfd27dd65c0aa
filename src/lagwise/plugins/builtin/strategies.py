"""The built-in lead-lag strategies."""

from lagwise.core.hooks import hookimpl
from lagwise.strategies import (
    Blend,
    GivenScores,
    GivenWeights,
    LeadLagBaskets,
    LeadLagFollow,
    LeadLagForecast,
)


@hookimpl
def lagwise_strategies() -> dict[str, type]:
    return {
        "blend": Blend,
        "lead-lag-baskets": LeadLagBaskets,
        "lead-lag-follow": LeadLagFollow,
        "lead-lag-forecast": LeadLagForecast,
        "given-scores": GivenScores,
        "given-weights": GivenWeights,
    }
