"""Faults in data that can fake a lead. Looking for them changes nothing."""

from weakref import WeakKeyDictionary

from lagwise.core.clock import is_intraday
from lagwise.data.market import Market
from lagwise.data.quality.coverage import absent_rows, gaps, thin_rows
from lagwise.data.quality.fault import Fault
from lagwise.data.quality.moves import jumps, stale_prices, zero_prices
from lagwise.data.quality.pairs import pair_faults
from lagwise.data.quality.survivors import survivors

_CHECKS = (pair_faults, zero_prices, jumps, stale_prices, thin_rows, absent_rows, gaps, survivors)

# By how surely each kind makes a backtest wrong.
_WORST_FIRST = (
    *("shifted", "zeros", "spikes", "splits", "survivors", "stale", "duplicates"),
    *("empty-rows", "filled-rows", "jumps", "gaps", "absent-rows"),
)

_found: WeakKeyDictionary[Market, tuple[Fault, ...]] = WeakKeyDictionary()


def findings(market: Market) -> tuple[Fault, ...]:
    """What looks wrong in a market: at most one finding of each kind, worst first."""
    if market not in _found:
        found = [fault for check in _CHECKS for fault in check(market)] if len(market) else []
        found.sort(key=lambda fault: (fault.minor, _WORST_FIRST.index(fault.kind)))
        _found[market] = tuple(found)
    return _found[market]


def closes_apart(market: Market) -> tuple[str, ...]:
    """The assets whose close seems to come hours before another's of the same day.

    A decision that saw the later close cannot be filled at the earlier one.
    """
    if is_intraday(market.times):
        return ()
    return tuple(name for fault in findings(market) for name in fault.behind)
