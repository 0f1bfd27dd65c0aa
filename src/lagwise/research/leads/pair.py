"""Does this lead that? For two assets, two groups of them, or two series of ticks."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core.clock import stamp
from lagwise.core.errors import OptionError, some, suggest
from lagwise.core.options import NonNegative, Options
from lagwise.core.plan import Execution
from lagwise.core.results.pair import PairLead, lag_text
from lagwise.core.threads import single_threaded
from lagwise.data.market import Market
from lagwise.data.period import market_of
from lagwise.data.reading.sectors import Sectors, read_sectors
from lagwise.data.ticks import Ticks
from lagwise.reports.glance import Glance, Glanceable
from lagwise.research.leads.bar_pair import bar_pair
from lagwise.research.leads.evidence import Level, single_bar_returns
from lagwise.research.leads.leaders import Day, period_between

if TYPE_CHECKING:
    from lagwise.reports.page import Page

Side = str | Sequence[str] | Mapping[str, Sequence[str]]


class Pair(Glanceable, PairLead):
    """What `pair` gives back. The fields are those of `PairLead`."""

    def tearsheet(self, path: str | os.PathLike[str] | None = None) -> "Page":
        """A page of charts, written to `path` if one is given. A notebook shows it inline."""
        from lagwise.reports.pair import pair_page

        return pair_page(self).save(path)

    def _glance(self) -> Glance:
        figures = {
            "Period": f"{stamp(self.first)} to {stamp(self.last)}",
            "Lag": lag_text(self.lag),
            "Beta": f"{self.beta:.3g}",
            "p-value": f"{self.p_value:.2g}",
        }
        return Glance(f"Does {self.leader} lead {self.follower}?", self.verdict, figures)


@dataclass(frozen=True)
class _Arguments(Options):
    _prefix = "pair's "

    max_lag: Annotated[int, Field(ge=1, le=100)] | None
    alpha: Level
    cost_bps: NonNegative | None


class Group(NamedTuple):
    """One side of a pair. A single asset is a group of one."""

    name: str
    members: list[str]


def pair(
    market: Market | Ticks | pd.DataFrame,
    leader: Side,
    follower: Side,
    *,
    start: Day = None,
    end: Day = None,
    max_lag: int | str | pd.Timedelta | None = None,
    alpha: float = 0.05,
    cost_bps: float | None = None,
    sectors: "Sectors | None" = None,
    pause: str | pd.Timedelta | None = None,
) -> Pair:
    """Test whether the first leads the second, and measure the lead.

    On bars, the follower is regressed on its own past and the leader's, and then the reverse.

    Args:
        market: a market, ticks, or a pandas or Polars frame of returns. An index is not
            subtracted, and may be one of the two.
        leader: an asset; a list of them, which stands for their mean return; such a list with a
            name, as in `{"banks": ["JPM", "BAC"]}`; or one of the `sectors`.
        follower: the same.
        start: the first day. Default: the first that both have.
        end: the last day.
        max_lag: the longest lag to look at: 5 bars by default, or for ticks a time such as "30s".
        alpha: the chance of finding a lead where there is none.
        cost_bps: of one trade in the follower. Default: a backtest's, or half the quoted spread.
        sectors: each asset's group: a file, a mapping or a Series.
        pause: for ticks, the silence that ends a session.
    """
    if isinstance(market, Ticks):
        from lagwise.research.leads.tick_pair import tick_pair

        if sectors is not None or not (isinstance(leader, str) and isinstance(follower, str)):
            raise OptionError(
                "Ticks are compared one series with another. For groups, make bars of them: "
                'resample="1s", or --set data.resample=1s.'
            )
        given: dict[str, Any] = {"max_lag": max_lag, "pause": pause, "cost_bps": cost_bps}
        found = tick_pair(market, leader, follower, start=start, end=end, alpha=alpha, **given)
        return Pair(**vars(found))
    if pause is not None:
        raise OptionError(f"pause is {pause!r}, but it is for ticks, and these are bars.")
    how = _Arguments.of({"max_lag": max_lag, "alpha": alpha, "cost_bps": cost_bps})
    market = market_of(market)
    groups = groups_of(market, leader, follower, sectors)
    # Only the hours that these assets keep decide which bars are joined.
    theirs = replace(market, index=None)[[name for group in groups for name in group.members]]
    frame = period_between(theirs, start, end).frame()
    singles = pd.DataFrame(single_bar_returns(frame), frame.index, frame.columns)
    means = pd.DataFrame({name: singles[members].mean(axis=1) for name, members in groups})
    cost = Execution().cost_bps if how.cost_bps is None else how.cost_bps
    after_open = _after_open(theirs[groups[1].members])
    with single_threaded():
        return Pair(**vars(bar_pair(means, after_open, how.max_lag, how.alpha, cost, market.name)))


def _after_open(market: Market) -> "pd.Series[float] | None":
    """The assets' mean move from open to close."""
    if market.open is None or market.prices is None:
        return None
    opens = np.where(market.open > 0, market.open, np.nan)
    return pd.DataFrame(market.prices / opens - 1, market.times).mean(axis=1)


def groups_of(
    market: Market, leader: Side, follower: Side, sectors: "Sectors | None" = None
) -> tuple[Group, Group]:
    """The assets that each side stands for."""
    named: dict[str, list[str]] = {}
    if sectors is not None:
        for asset, sector in read_sectors(sectors, market.assets).items():
            named.setdefault(sector, []).append(str(asset))
    one, other = (_group(side, market.columns, named) for side in (leader, follower))
    if shared := [name for name in one.members if name in other.members]:
        raise OptionError(f"The leader and the follower both hold {some(shared)}. Keep them apart.")
    if one.name == other.name:
        raise OptionError(f'Both groups are called "{one.name}". Give each its own name.')
    return one, other


def _group(side: Side, assets: Sequence[str], named: Mapping[str, list[str]]) -> Group:
    name = None
    if isinstance(side, Mapping):
        if len(side) != 1:
            raise OptionError(f'A group has one name, as in {{"banks": [...]}}, not {len(side)}.')
        ((name, side),) = side.items()
    if isinstance(side, str) and side not in assets and side in named:
        return Group(name or side, named[side])
    listed = [side] if np.isscalar(side) or side is None else side
    members = list(dict.fromkeys(map(str, listed)))
    if not members:
        raise OptionError("A group is empty. Name at least one asset.")
    for member in members:
        if member not in assets:
            hint = suggest(member, [*assets, *named], most=8)
            raise OptionError(f'"{member}" is not among the assets. {hint}')
    label = members[0] if len(members) == 1 else f"({some(members, 3)})"
    return Group(label if name is None else str(name), members)
