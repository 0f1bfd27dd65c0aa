"""What a search over settings found."""

from dataclasses import dataclass

import pandas as pd

from lagwise.core.results.record import Appraisal, Provenance


@dataclass(frozen=True, eq=False, repr=False)
class Search:
    """The points of a grid, numbered from 0 in grid order, with the last key changing fastest.

    Attributes:
        keys: the settings that were varied.
        table: a row per point: its settings, its metrics, and `sharpe_low` and `sharpe_high`,
            the ends of a 95% interval.
        returns: net, a column per point; NaN after a ruin.
        best: the point with the highest net Sharpe ratio; None if no point has one.
        real: whether the best point stands once the search is allowed for.
        appraisal: of the search as a whole. Its `placebo_sharpes` are each draw's best of the grid,
            with every point's mean over rankings moved to the best point's. Its `definitions` also
            cover the table's columns.
    """

    keys: tuple[str, ...]
    table: pd.DataFrame
    returns: pd.DataFrame
    periods_per_year: float
    best: int | None
    real: bool
    appraisal: Appraisal
    provenance: Provenance
    warnings: tuple[str, ...] = ()

    def label(self, point: int) -> str:
        """A point's settings, in words."""
        return ", ".join(f"{key} = {self.table[key].iloc[point]}" for key in self.keys)
