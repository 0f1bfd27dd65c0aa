"""How a run's forecasts compared with what followed."""

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats

# Sums over forecasts of the outcome y, the forecast f, the own-history forecast o and the asset's
# last return r, each over its volatility, and of their products. Rows of them can be added.
SUMS = ("count", "y", "f", "o", "yy", "ff", "oo", "fy", "oy", "fo", "rr", "ry", "fr", "or")


def correlations(sums: pd.DataFrame) -> pd.DataFrame:
    """For each row of `SUMS`, the `ic` of the forecasts and the `own_ic`; NaN if undefined."""

    def covariance(a: str, b: str) -> "pd.Series[float]":
        return sums[a + b] - sums[a] * sums[b] / sums["count"]

    def ic(a: str) -> "pd.Series[float]":
        variances = covariance(a, a) * covariance("y", "y")
        return covariance(a, "y") / np.sqrt(variances.where(variances > 0))

    return pd.DataFrame({"ic": ic("f"), "own_ic": ic("o")})


def gains(sums: pd.DataFrame) -> Floats:
    """For each row, outcome times forecast, once both are cleared of what own history explains.

    Clark and West's term is (y - o)(f - o). It finds a lead three times too often where the own
    forecast was fitted less well than the full one, as with a faint autocorrelation. Regressing on
    that forecast and on the last return, over the whole run, leaves only what other assets add.
    """
    grams = sums[["oo", "or", "or", "rr"]].to_numpy().reshape(-1, 2, 2)
    with_y, with_f = sums[["oy", "ry"]].to_numpy(), sums[["fo", "fr"]].to_numpy()
    inverse = np.linalg.pinv(grams.sum(axis=0))
    of_y, of_f = inverse @ with_y.sum(axis=0), inverse @ with_f.sum(axis=0)
    cleared: Floats = sums["fy"].to_numpy() - with_y @ of_f - with_f @ of_y + grams @ of_f @ of_y
    return cleared
