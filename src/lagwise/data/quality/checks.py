"""Faults in data that can fake a lead. Looking for them changes nothing."""

from lagwise.data.market import Market
from lagwise.data.quality.coverage import absent_rows, listings, thin_rows
from lagwise.data.quality.fault import Fault
from lagwise.data.quality.moves import jumps, stale_prices, zero_prices
from lagwise.data.quality.pairs import pair_faults

_CHECKS = (pair_faults, zero_prices, jumps, stale_prices, thin_rows, absent_rows, listings)

# By how surely each kind makes a backtest wrong.
_WORST_FIRST = (
    *("shifted", "zeros", "spikes", "splits", "survivors", "stale", "duplicates"),
    *("empty-rows", "filled-rows", "jumps", "gaps", "absent-rows"),
)


def findings(market: Market) -> tuple[Fault, ...]:
    """What looks wrong in a market: at most one finding of each kind, worst first."""
    found = [finding for check in _CHECKS for finding in check(market)] if len(market) else []
    return tuple(sorted(found, key=lambda finding: _WORST_FIRST.index(finding.kind)))
