"""Who led whom over a period of a market, and whether that is more than chance."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from lagwise.core.answers import Unit


@dataclass(frozen=True, eq=False, repr=False)
class Leadership:
    """What `lw.leaders` found. Assets come in order of rank, the strongest leader first.

    Attributes:
        table: a row per asset. `rank`, from 1. `score`, the ranker's; high leads. `z`, the
            evidence in standard errors. `p_value`, family-wise and two-sided; NaN if the windows
            are too few. `role`, "leads" or "lags" where significant and "" elsewhere. `cluster`,
            -1 for none. `lag`, where the detector tells: how far it trails those it was measured
            against, so that negative is ahead. `sign`, where it tells: "negative" if the follower
            moves against its leader. `windows`, in how many it was eligible.
        matrix: the mean of the detector's answers; a positive entry means that its row leads.
        measured: the pairs that were compared. The others are 0 in `matrix` for lack of evidence.
        flow: the mean measured entry from each cluster (a row) to each cluster (a column).
        unit: of `matrix` and `flow`.
        clustered_by: the "detector", in its last window of up to 252 bars; or the "flow" of
            leads, which numbers its groups from leading to lagging.
        detector: its name and options.
        window: bars in each of the windows that were tested.
        windows: how many there were.
        alpha: the family-wise level at which a role is given.
        verdict: the answer in plain words.
        title: the market's name.
        notes: what was left out, and what looks wrong in the data.
        opposed: the pairs whose lead is negative, if the detector tells.
        pairs: those that are significant by themselves, the strongest first, if the detector
            tests pairs: `leader`, `follower`, `lag`, `sign`, `z` and a family-wise `p_value`.
    """

    table: pd.DataFrame
    matrix: pd.DataFrame
    measured: pd.DataFrame
    flow: pd.DataFrame
    unit: Unit | Literal["seconds"]
    clustered_by: Literal["detector", "flow"]
    detector: Mapping[str, Any]
    first: pd.Timestamp
    last: pd.Timestamp
    window: int
    windows: int
    alpha: float
    verdict: str
    title: str
    notes: tuple[str, ...] = ()
    opposed: pd.DataFrame | None = None
    pairs: pd.DataFrame | None = None

    @property
    def leaders(self) -> list[str]:
        """The assets that lead significantly, the strongest first."""
        return list(self.table.index[self.table["role"] == "leads"])

    @property
    def laggers(self) -> list[str]:
        """The assets that lag significantly, the strongest first."""
        return list(self.table.index[self.table["role"] == "lags"])[::-1]
