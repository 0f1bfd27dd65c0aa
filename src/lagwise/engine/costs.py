"""The one cost model. The ledger charges by it, and the portfolio stage plans by it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lagwise.core.arrays import Bools, Codes, Floats, widened
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError
from lagwise.core.plan import Execution
from lagwise.engine.roster import Block
from lagwise.engine.spreads import SpreadEstimator
from lagwise.kernels.averages import trailing_means
from lagwise.kernels.layout import Quotes
from lagwise.kernels.units import MISSING, PRICED

BASIS_POINT = 1e-4
SPAN = 21  # bars in the exponential averages of squared return and traded value
NOTHING: Floats = np.zeros((0, 0))


class Trailing:
    """Exponential means by slot, carried from block to block."""

    def __init__(self, span: float) -> None:
        self._decay, self._state = 1 - 2 / (span + 1), np.zeros((2, 0))

    def update(self, values: Floats) -> Floats:
        """Row t was known before bar t, and row t + 1 at its close; NaN until there is a value."""
        if values.shape[1] > self._state.shape[1]:
            self._state = widened(self._state, values.shape[1])
        return trailing_means(values, self._decay, self._state)


class Costs(NamedTuple):
    """What a block's trading and holding cost.

    Attributes:
        status: by leg (the close, then the open), bar and slot: who can be filled.
        rates: by bar, the borrow fee, the rate of financing and that of cash, all per bar.
        usual: the trailing mean of the value traded, with rows as in `Quotes`.
        no_volume: by bar and slot, where a fill would pay no impact because it is unknown.
        no_spread: where a fill must wait because the spread is unknown.
    """

    quotes: Quotes
    status: Codes
    rates: Floats
    usual: Floats
    no_volume: Bools | None
    no_spread: Bools | None


class CostModel:
    """Turns each block into `Costs`, from an `Execution` and the bars so far.

    Args:
        volume: some book is limited by the value traded.
    """

    def __init__(self, execution: Execution, volume: bool) -> None:
        self._execution, self._volume = execution, volume or execution.impact > 0
        self._squares, self._values = Trailing(SPAN), Trailing(SPAN)
        self._estimator, self._quoted = SpreadEstimator(), Trailing(1)
        self._last_spread: Floats = np.zeros((1, 0))
        self._names: tuple[str, ...] | None = None
        self._stated = NOTHING

    def of(self, block: Block) -> Costs:
        execution = self._execution
        at_open = execution.fill == "open"
        fills = slice(0, -1) if at_open else slice(1, None)
        status = np.stack([block.status] * 2) if at_open else block.status[None]
        if at_open:
            status[1][(status[1] == PRICED) & np.isnan(block.opens)] = MISSING
        half_spreads, no_spread = self._stated_spreads(block), None
        if execution.spread_bps == "estimate":
            spreads = self._estimated_spreads(block)
            unknown, half_spreads = np.isnan(spreads), np.nan_to_num(spreads) / 2
            no_spread = unknown[fills] & (block.status == PRICED)
            waits = np.stack([unknown[1:], unknown[:-1]])[: len(status)] & (status == PRICED)
            status = np.where(waits, np.int8(MISSING), status)
        thinness, traded, usual, no_volume = NOTHING, NOTHING, NOTHING, None
        if self._volume:
            known = np.full(block.moves.shape, np.nan) if block.traded is None else block.traded
            known = np.where(known >= 0, known, np.nan)
            usual, traded = self._values.update(known), np.nan_to_num(known)
        if execution.impact:
            variance = self._squares.update(block.returns**2)
            thinness = execution.impact * np.sqrt(variance / np.where(usual > 0, usual, np.nan))
            no_volume, thinness = np.isnan(thinness[fills]), np.nan_to_num(thinness)
        quotes = Quotes(half_spreads, thinness, traded)
        return Costs(quotes, status, self._rates(block), usual, no_volume, no_spread)

    def _rates(self, block: Block) -> Floats:
        execution = self._execution
        if execution.cash_rate == "risk-free":
            if (yearly_rates := block.bars.arrays.get("risk_free")) is None:
                raise DataError(
                    f"The bar at {stamp(block.bars.times[0])} has no `risk_free`, which "
                    'cash_rate="risk-free" needs. Give it with every bar.'
                )
            rates = np.divide(
                (execution.borrow_rate, execution.financing_rate, 0), block.pace[:, None]
            )
            rates[:, 1:] += ((1 + yearly_rates) ** (1 / block.pace) - 1)[:, None]
            return rates
        yearly = (execution.borrow_rate, execution.financing_rate, execution.cash_rate)
        return np.divide(yearly, block.pace[:, None]) if any(yearly) else NOTHING

    def _stated_spreads(self, block: Block) -> Floats:
        given = self._execution.spread_bps
        if block.names is not self._names and given and given != "estimate":
            self._names, self._stated = block.names, np.zeros((1, len(block.columns)))
            bps = [given.get(n, 0.0) for n in block.names] if isinstance(given, Mapping) else given
            self._stated[0, : len(block.names)] = BASIS_POINT / 2 * np.asarray(bps)
        return self._stated

    def _estimated_spreads(self, block: Block) -> Floats:
        """The last quote where there is one, and otherwise an estimate from the bars."""
        quoted, slots = block.field("spread"), len(block.columns)
        high, low, close = map(block.field, ("high", "low", "prices"))
        if high is not None and low is not None and close is not None:
            last = widened(self._last_spread, slots, np.nan)
            latest = self._estimator.update(block.opens, high, low, close, block.returns)
            spreads, self._last_spread = np.concatenate([last, latest]), latest[-1:]
        elif quoted is not None:
            spreads = np.full((len(block) + 1, slots), np.nan)
        else:
            raise DataError(
                f"The bar at {stamp(block.bars.times[0])} has neither `spread` nor `open`, `high`, "
                '`low` and `prices`, so spread_bps="estimate" cannot work. Give them on each bar.'
            )
        if quoted is None:
            return spreads
        quotes = self._quoted.update(np.where(quoted >= 0, quoted, np.nan))
        return np.where(np.isnan(quotes), spreads, quotes)
