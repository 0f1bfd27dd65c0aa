"""The ledger of one book: earning a bar's returns, and filling an order.

It keeps weights, not shares: net = sum of weight * return - costs, all as fractions of the equity
before the bar. A trade is sized on the equity before its own cost, which then comes out of cash.
"""

import numpy as np

from lagwise.kernels import sums
from lagwise.kernels.jit import Floats, inlined, inner
from lagwise.kernels.layout import (
    CAPITAL,
    CHANGES,
    FEE,
    FINAL,
    LOWER,
    PARTICIPATION,
    UPPER,
    Moves,
    Policy,
    Quotes,
)
from lagwise.kernels.limits import hedge_ratio
from lagwise.kernels.portfolio import within
from lagwise.kernels.units import (
    BORROW,
    EQUITY,
    FINANCING,
    GROSS,
    IMPACT,
    NET,
    PRICED,
    SPREAD,
    TRADING,
    TURNOVER,
    UNLISTED,
)


@inner
def carry(held: Floats, account: Floats, rates: Floats) -> None:
    """Charge for holding the book over a bar."""
    gross, net = sums.size(held), sums.net(held)
    account[BORROW] = rates[0] * (gross - net) / 2
    account[FINANCING] = (rates[1] if net > 1.0 else rates[2]) * (net - 1.0)


@inlined
def earn(held: Floats, account: Floats, moves: Floats, paid: float) -> None:
    """Earn one leg of a bar, less what was `paid` to hold it, and let the weights drift."""
    growth, gain = 1.0 + account[NET], sums.dot(held, moves)
    account[GROSS] += growth * gain
    account[NET] += growth * gain - paid
    sums.drift(held, moves, 1.0 + (gain - paid))


@inlined
def fill(
    held: Floats,
    account: Floats,
    order: Floats,
    terms: Floats,
    policy: Policy,
    moves: Moves,
    quotes: Quotes,
    bar: int,
    leg: int,
    scratch: Floats,
) -> bool:
    """Trade toward `order` at the close (leg 0) or the open (leg 1), and close what is delisted.

    `scratch` is left with the book and its changes, as fractions of the equity before the costs.
    Returns whether some of the order must wait for a price; that part is left in `order`.
    """
    final, changes, status = scratch[FINAL], scratch[CHANGES], moves.status[leg, bar]
    for slot in range(sums.whole(held)):
        wanted, had = order[slot] if status[slot] < UNLISTED else 0.0, held[slot]
        kept = wanted if abs(wanted - had) > policy.band * abs(wanted) else had
        final[slot], changes[slot] = kept, kept - had
    growth, waits = 1.0 + account[NET], False
    equity = growth * account[EQUITY] * terms[CAPITAL]
    limited = policy.max_weight < np.inf or len(moves.groups) > 0 or terms[PARTICIPATION] > 0.0
    if limited or moves.paused[leg, bar]:
        waits = _constrain(held, order, terms, equity, policy, moves, quotes, bar, leg, scratch)
    traded = sums.size(changes)
    if traded:
        trading, spread, impact = _costs(changes, traded, terms[FEE], equity, quotes, bar + 1 - leg)
        account[TURNOVER], account[TRADING] = growth * traded, growth * trading
        account[SPREAD], account[IMPACT] = growth * spread, growth * impact
        account[NET] -= account[TRADING] + account[SPREAD] + account[IMPACT]
        left = 1.0 + account[NET]
        sums.scale(final, growth / left if left > 0.0 else 0.0, held)  # costs come out of cash
    return waits


@inlined
def _costs(
    changes: Floats, traded: float, fee: float, equity: float, quotes: Quotes, known: int
) -> tuple[float, float, float]:
    """The fee, the spread and the impact, as fractions of the equity that trades."""
    spread = impact = 0.0
    if len(quotes.half_spreads):
        row = min(known, len(quotes.half_spreads) - 1)
        spread = sums.spread_paid(changes, quotes.half_spreads[row])
    if len(quotes.thinness):
        impact = sums.impact_paid(changes, quotes.thinness[known]) * np.sqrt(equity)
    return traded * fee, spread, impact


@inner
def _constrain(
    held: Floats,
    order: Floats,
    terms: Floats,
    equity: float,
    policy: Policy,
    moves: Moves,
    quotes: Quotes,
    bar: int,
    leg: int,
    scratch: Floats,
) -> bool:
    """Cut the book in `scratch` to what can be traded and held. A hedge follows its positions."""
    final, changes, lower, upper = scratch[FINAL], scratch[CHANGES], scratch[LOWER], scratch[UPPER]
    status, index, ratio = moves.status[leg, bar], moves.index_slot, 0.0
    if index >= 0 and status[index] < UNLISTED:
        ratio = hedge_ratio(final, index) or hedge_ratio(held, index)
    all_wait = ratio > 0.0 and status[index] != PRICED
    waits, hedge = False, final[index]
    for slot in range(len(held)):
        room = np.inf
        if status[slot] < UNLISTED and (all_wait or status[slot] != PRICED):
            room = 0.0
            waits |= final[slot] != held[slot]
        else:
            order[slot] = np.nan
            if terms[PARTICIPATION] > 0.0 and status[slot] == PRICED:
                room = terms[PARTICIPATION] * quotes.traded[bar, slot] / equity
        lower[slot], upper[slot] = held[slot] - room, held[slot] + room
    if waits and ratio > 0.0:
        order[index] = hedge
    most = policy.max_weight
    for _ in range(2 if most < np.inf else 1):  # again, since paying costs enlarges every weight
        for slot in range(len(held)):
            if slot != index:
                low, high = lower[slot], upper[slot]
                lower[slot], upper[slot] = min(max(low, -most), high), max(min(high, most), low)
        within(final, scratch, ratio, moves, bar)
        for slot in range(len(held)):
            changes[slot] = final[slot] - held[slot]
        fee, spread, impact = _costs(
            changes, sums.size(changes), terms[FEE], equity, quotes, bar + 1 - leg
        )
        most *= 1.0 - 1.01 * (fee + spread + impact)
    return waits
