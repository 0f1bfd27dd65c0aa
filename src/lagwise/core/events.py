"""What a step of the engine reports. `plan` numbers the plan, where an engine runs several."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.decision import Decision
from lagwise.core.study import Study

COSTS = ("trading", "spread", "impact", "borrow", "financing")
ACCOUNTS = ("gross", "net", "turnover", *COSTS, "equity")


class Studied(NamedTuple):
    """A study was refreshed."""

    time: pd.Timestamp
    study: Study
    answer: Any


class Decided(NamedTuple):
    """An order was placed, to fill `delay` bars on.

    Attributes:
        target: what the strategy asked for; None if only sizing moved the order.
        weights: the order after sizing, by `assets`.
    """

    time: pd.Timestamp
    plan: int
    target: Decision
    assets: tuple[str, ...]
    weights: Floats


class Filled(NamedTuple):
    """Positions were traded. `trades` are fractions of the equity before this bar."""

    time: pd.Timestamp
    plan: int
    assets: tuple[str, ...]
    trades: Floats


class Settled(NamedTuple):
    """A bar's accounts are closed.

    Attributes:
        weights: held after this close, by `assets`.
        pnl: each asset's part of the gross return.
        accounts: by the names in `ACCOUNTS`. All but equity are fractions of the equity before
            this bar.
    """

    time: pd.Timestamp
    plan: int
    assets: tuple[str, ...]
    weights: Floats
    pnl: Floats
    accounts: Floats

    @property
    def gross(self) -> float:
        return float(self.accounts[0])

    @property
    def net(self) -> float:
        return float(self.accounts[1])

    @property
    def turnover(self) -> float:
        return float(self.accounts[2])

    @property
    def costs(self) -> dict[str, float]:
        return dict(zip(COSTS, self.accounts[3:-1].tolist(), strict=True))

    @property
    def equity(self) -> float:
        """Relative to the start, which is 1."""
        return float(self.accounts[-1])


Trouble = Literal[
    "gap", "delisted", "unlisted", "too-few", "no-volume", "no-spread", "capped", "ruin"
]


class Warned(NamedTuple):
    """Something that the result should mention. After "ruin" the plan does nothing more."""

    time: pd.Timestamp
    plan: int
    kind: Trouble
    assets: tuple[str, ...] = ()


Event = Studied | Decided | Filled | Settled | Warned
Observer = Callable[[Event], object]
