"""How well detectors found planted lags."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

SCORES = {
    "ari": "Adjusted Rand index of the clusters: 1 is perfect, 0 is chance.",
    "mse": "Mean squared error of the lags over all pairs, in bars squared.",
    "exact": "Share of the pairs with a common factor whose lag is exactly right.",
    "direction": "Share of the pairs with a true lead whose leader is right: 0.5 is chance.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    """Scores of detectors on simulated markets. A score that a detector cannot have is NaN.

    Attributes:
        table: a row per `detector`, point of the sweep and `view` ("whole", "per window" or
            "pooled"). Each of `SCORES` has its mean over the seeds, and the ends of that mean's
            95% interval as `<score>_low` and `<score>_high`.
        trials: the same rows for each `seed`, without intervals.
        axes: the swept keys, which are columns of both frames.
        settings: the arguments of `lw.recovery` that give this result again.
        notes: what a reader needs to know about the comparison.
    """

    table: pd.DataFrame
    trials: pd.DataFrame
    axes: tuple[str, ...]
    settings: Mapping[str, Any]
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return self._means.to_string(index=False, float_format="{:.3f}".format, max_rows=60)

    def _repr_html_(self) -> str:
        return self._means.to_html(index=False, float_format="{:.3f}".format, max_rows=60)

    @property
    def _means(self) -> pd.DataFrame:
        return self.table[["detector", *self.axes, "view", *SCORES]]
