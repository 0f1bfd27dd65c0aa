"""The built-in lead-lag strategies."""

from lagwise.core.hooks import hookimpl
from lagwise.strategies import LeadLagBaskets, LeadLagFollow, LeadLagForecast


@hookimpl
def lagwise_strategies() -> dict[str, type]:
    return {
        "lead-lag-baskets": LeadLagBaskets,
        "lead-lag-follow": LeadLagFollow,
        "lead-lag-forecast": LeadLagForecast,
    }
