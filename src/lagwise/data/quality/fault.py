"""One kind of fault in a market, with every place where it was seen."""

from dataclasses import dataclass
from typing import NamedTuple, SupportsInt

import pandas as pd

from lagwise.core.abridged import Abridged
from lagwise.core.clock import stamp

MOST_CASES = 1_000


class Case(NamedTuple):
    """One place to look at. It has no asset where whole rows are at fault, and may have no time."""

    asset: str | None
    time: pd.Timestamp | None
    detail: str

    def __str__(self) -> str:
        when = None if self.time is None else stamp(self.time)
        return f"{' '.join(filter(None, (self.asset, when)))} ({self.detail})"


@dataclass(frozen=True)
class Fault:
    """`str()` gives one line: the title, and the worst cases.

    Attributes:
        kind: a fixed word for programs, such as "spikes" or "shifted".
        advice: why it matters, and what to do.
        cases: worst first, with each asset's worst before any asset's second. Those in the last
            bars, which bear on today's orders, come before all.
        recent: whether there is such a case.
        minor: whether it is likely to be harmless here.
        behind: of "shifted": the assets whose closes come earlier than others'.
    """

    kind: str
    title: str
    advice: str
    cases: tuple[Case, ...] = ()
    recent: bool = False
    minor: bool = False
    behind: tuple[str, ...] = ()

    @property
    def assets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(case.asset for case in self.cases if case.asset is not None))

    def __str__(self) -> str:
        every = [" ".join(str(case).split()) for case in self.cases]
        shown = "; ".join(every[:3])
        rest = f"; and {len(self.cases) - 3:,} more" if len(self.cases) > 3 else ""
        return Abridged(f"{self.title}{': ' * bool(shown)}{shown}{rest}.", every)


def count(number: SupportsInt, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if number == 1 else 's'}"
