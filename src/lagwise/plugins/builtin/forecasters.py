"""The built-in forecasters."""

from lagwise.core.hooks import hookimpl
from lagwise.forecasters import FactorRidge, FromLeaders


@hookimpl
def lagwise_forecasters() -> dict[str, type]:
    return {"factor-ridge": FactorRidge, "from-leaders": FromLeaders}
