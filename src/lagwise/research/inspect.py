"""How a market was read, and what looks wrong in it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.errors import OptionError, some
from lagwise.core.signatures import takes
from lagwise.data.market import Market
from lagwise.data.options import DataOptions
from lagwise.data.quality.checks import findings
from lagwise.data.quality.fault import Fault, count
from lagwise.data.read import Source, read_market
from lagwise.kernels.units import CLOSED
from lagwise.reports.glance import Glance
from lagwise.reports.text import plain


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """Print it for a summary.

    Attributes:
        market: the data as it was read. Its `notes` say what was chosen and what was left out.
        findings: at most one of each kind, worst first.
    """

    market: Market
    findings: tuple[Fault, ...]

    @property
    def summary(self) -> str:
        market = self.market
        span = f"{stamp(market.times[0])} to {stamp(market.times[-1])}" if len(market) else "none"
        index = "" if market.index is None else f' and the index "{market.index}"'
        zone = "" if market.times.tz is None else f" {market.times.tz}"
        return (
            f"{market.name}: {'returns' if market.prices is None else 'prices'} of "
            f"{count(len(market.assets), 'asset')}{index}; {count(len(market), 'bar')}, "
            f"{span}{zone}; {market.periods_per_year:,.0f} bars a year; "
            f"{1 - market.priced.sum() / max(market.priced.size, 1):.0%} of the cells are empty."
        )

    @property
    def cases(self) -> pd.DataFrame:
        """A row per place to look at, by `kind`: its `asset`, `date` and `detail`."""
        rows = [
            (found.kind, *case)
            for found in self.findings
            for case in found.cases or [(None, None, found.title)]
        ]
        return pd.DataFrame(rows, columns=["kind", "asset", "date", "detail"]).set_index("kind")

    @property
    def assets(self) -> pd.DataFrame:
        """A row per column of the market.

        `first` and `last` are its priced times, `bars` counts those and `missing` the others
        between them, regular closures aside; `volatility` is yearly; `worst` and `best` are
        single returns.
        """
        market = self.market
        returns = pd.DataFrame(market.values, copy=False)
        bars = market.priced.sum(axis=0)
        first = market.priced.argmax(axis=0)
        last = len(market) - 1 - market.priced[::-1].argmax(axis=0)
        rows = np.arange(len(market))[:, None]
        missing = (market.status > CLOSED) & (rows > first) & (rows < last) & (bars > 0)
        columns = {
            "first": market.times[first].where(bars > 0),
            "last": market.times[last].where(bars > 0),
            "bars": bars,
            "missing": missing.sum(axis=0),
            "volatility": returns.std().to_numpy() * market.periods_per_year**0.5,
            "worst": returns.min().to_numpy(),
            "best": returns.max().to_numpy(),
        }
        return pd.DataFrame(columns, pd.Index(market.columns, name="asset"))

    def __repr__(self) -> str:
        found = [f"{place}. {finding}" for place, finding in enumerate(self.findings, 1)]
        lines = [self.summary, *self.market.notes, "", *(found or ["Nothing looks wrong."])]
        return plain("\n".join(lines)).plain

    def _repr_html_(self) -> str:
        found = {finding.kind: str(finding) for finding in self.findings}
        verdict = " ".join([*self.market.notes, "" if found else "Nothing looks wrong."])
        return Glance(self.summary, verdict.strip(), found).html()


@takes(DataOptions)
def inspect(source: Market | Source, /, **options: Any) -> Inspection:
    """Read a file, a folder, a glob or a frame as `read_market` does, and look for faults in it."""
    if not isinstance(source, Market):
        source = read_market(source, **options)
    elif options:
        raise OptionError(f"A Market is already read. Give {some(options)} to read_market.")
    return Inspection(source, findings(source))
