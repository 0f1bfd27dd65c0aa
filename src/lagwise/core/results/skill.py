"""How a run's forecasts compared with what followed."""

import numpy as np
import pandas as pd

# Sums over forecasts of the outcome y, the forecast f and the own-history forecast o, each over
# the asset's volatility, and of their products. Rows of them can be added.
SUMS = ("count", "y", "f", "o", "yy", "ff", "oo", "fy", "oy", "fo")


def correlations(sums: pd.DataFrame) -> pd.DataFrame:
    """For each row of `SUMS`, the `ic` of the forecasts and the `own_ic`; NaN if undefined."""

    def covariance(a: str, b: str) -> "pd.Series[float]":
        return sums[a + b] - sums[a] * sums[b] / sums["count"]

    def ic(a: str) -> "pd.Series[float]":
        variances = covariance(a, a) * covariance("y", "y")
        return covariance(a, "y") / np.sqrt(variances.where(variances > 0))

    return pd.DataFrame({"ic": ic("f"), "own_ic": ic("o")})


def gains(sums: pd.DataFrame) -> "pd.Series[float]":
    """Clark and West's term, (y - o)(f - o): zero on average unless other assets add something."""
    return sums["fy"] - sums["oy"] - sums["fo"] + sums["oo"]
