"""From each asset's evidence to the ranked table, and the verdict on it."""

from itertools import count

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lagwise.core.arrays import Floats
from lagwise.core.errors import some
from lagwise.metrics.sign_flips import family_wise, least_p_value


def ranked(scores: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    """The table, from scores with a row per window and a column per asset; NaN where absent."""
    values = scores.fillna(0.0).to_numpy()
    z, p = family_wise(values, seed)
    order = np.lexsort(values)[::-1]  # ties go by value too
    evidence = {"score": values.mean(axis=0)[order], "z": z[order], "p_value": p[order]}
    return in_order(scores.columns[order], len(values), alpha, **evidence)


def in_order(
    assets: "pd.Index[str]",
    windows: int,
    /,
    alpha: float,
    score: Floats,
    z: Floats,
    p_value: Floats,
    **more: ArrayLike,
) -> pd.DataFrame:
    """Leaders first, with each asset's rank and role. Too few windows leave no p-values."""
    if least_p_value(windows) > alpha:
        p_value = np.full_like(p_value, np.nan)
    rank = 1 + np.sort(-score).searchsorted(-score)
    role = np.where(p_value <= alpha, np.where(z > 0, "leads", "lags"), "")
    columns = {"rank": rank, "score": score, "z": z, "p_value": p_value, "role": role} | more
    return pd.DataFrame(columns, assets).iloc[np.lexsort([-z, -score])]


def verdict(table: pd.DataFrame, windows: int, alpha: float) -> str:
    """The answer in plain words."""
    level = f"at the {100 * alpha:g}% level, allowing for all {len(table):,} assets"
    if least_p_value(windows) > alpha:
        needed = next(n for n in count(windows) if least_p_value(n) <= alpha)
        return (
            f"Not tested: a test at the {100 * alpha:g}% level takes {needed} windows, and these "
            f"bars make {windows}. The ranking may be chance. Widen the dates, or cut the window."
        )
    role = table["role"].to_numpy()
    ahead, behind = (table.index[role == one].tolist() for one in ("leads", "lags"))
    if not ahead and not behind:
        return (
            f"No significant lead {level} (smallest p = {table['p_value'].min():.2g}). "
            "Chance alone could have given this ranking."
        )
    parts = [
        f"{some(names)} {verb}{'s' * (len(names) == 1)}"
        for names, verb in ((ahead, "lead"), (behind[::-1], "lag"))
        if names
    ]
    negative = table.index[table["sign"].to_numpy() == "negative"] if "sign" in table else ()
    signs = ""
    if len(negative):
        whose = f" for {some(negative)}" * (len(negative) < len(ahead) + len(behind))
        signs = f" The sign is negative{whose}: the follower moves against its leader."
    return f"Significant {level}: {'; '.join(parts)}.{signs}"
