"""The portfolio stage of one book: from its target to its order."""

import numpy as np

from lagwise.kernels import sums
from lagwise.kernels.jit import Bools, Floats, inlined, inner
from lagwise.kernels.layout import (
    AGE,
    HELD,
    LOWER,
    NEWER,
    QUEUE,
    SAMPLES,
    SQUARES,
    UNSCALED,
    UPPER,
    WANTED,
    WEIGHT,
    Moves,
    Policy,
)
from lagwise.kernels.limits import bound, hedge_ratio, neutralise


@inner
def _track(unscaled: Floats, memory: Floats, moves: Floats, decay: float, kept: bool) -> None:
    """Add the unscaled book's return to the estimate of volatility; drift it if it is `kept`."""
    gain = sums.dot(unscaled, moves)
    if gain or sums.size(unscaled):
        memory[SQUARES] = decay * memory[SQUARES] + gain * gain
        memory[WEIGHT] = decay * memory[WEIGHT] + 1.0
        memory[SAMPLES] += 1.0
        if kept:
            sums.drift(unscaled, moves, 1.0 + gain)


@inlined
def place(
    book: Floats,
    memory: Floats,
    target: Floats,
    given: bool,
    policy: Policy,
    moves: Moves,
    bar: int,
    scratch: Floats,
    order: Floats,
) -> tuple[bool, bool]:
    """Fill in `order`. Returns whether there is one, and whether the cap on leverage cut it."""
    unscaled = book[UNSCALED]
    shaped = len(moves.groups) > 0 or policy.long_only
    limited = shaped or policy.max_weight < np.inf
    memory[AGE] = 0.0 if given else memory[AGE] + 1.0
    moving = memory[AGE] < policy.hold
    if policy.vol_target:
        memory[SQUARES] *= moves.stretch[bar]
        _track(unscaled, memory, moves.returns[bar], policy.decay, not moving)
    if policy.hold > 1:
        if given:
            sums.scale(target, 1.0, book[WANTED])
        _blend(book, policy.hold, (moves.first + bar) % policy.hold, moving)
    elif given and (policy.vol_target or limited):
        sums.scale(target, 1.0, unscaled)
    elif given:
        unscaled = target
    if not (moving or policy.vol_target):
        return False, False
    if moving and shaped:  # before scaling, so that the volatility is that of the book as held
        _limit(unscaled, np.inf, policy.long_only, moves, bar, scratch)
    factor = 1.0
    if policy.vol_target:
        factor, root = 0.0, np.sqrt(moves.pace[bar])
        if memory[SAMPLES] >= policy.vol_warmup:
            volatility = max(np.sqrt(memory[SQUARES] / memory[WEIGHT]), policy.vol_floor / root)
            factor = policy.vol_target / root / volatility
    most = policy.max_leverage / sums.size(unscaled)
    sums.scale(unscaled, min(factor, most), order)
    if limited:
        _limit(order, policy.max_weight, policy.long_only, moves, bar, scratch)
    return True, most < factor * (1.0 - 1e-12)


@inner
def after_orders(book: Floats, due: Bools, ring: int, now: int, count: int, out: Floats) -> None:
    """The book once the orders in the `count` rows of the queue after row `now` have filled."""
    sums.scale(book[HELD], 1.0, out)
    for ahead in range(1, count + 1):
        row = (now + ahead) % ring
        for slot in range(len(out) if due[row] else 0):
            wanted = book[QUEUE + row, slot]
            out[slot] = wanted if wanted == wanted else out[slot]


@inner
def _blend(book: Floats, hold: int, turn: int, moving: bool) -> None:
    """Take the target as the newest tranche, and while their mean is `moving`, set `UNSCALED`.

    A running sum would leave dust where a position has gone. So `NEWER` sums the targets of this
    turn of the ring, and the ring holds the sums of each tail of the turn before.
    """
    ring, newer, target, mean = book[len(book) - hold :], book[NEWER], book[WANTED], book[UNSCALED]
    if turn == 0:
        for slot in range(len(target)):
            newer[slot] = 0.0
        for older in range(hold - 2, 0, -1):
            _add(ring[older + 1], ring[older])
    newest = ring[turn]
    for slot in range(sums.whole(target)):
        newest[slot] = weight = target[slot]
        newer[slot] += weight
    if moving:
        tail, counted = ring[(turn + 1) % hold], 1.0 if turn + 1 < hold else 0.0
        share = 1.0 / hold
        for slot in range(len(target)):
            mean[slot] = (newer[slot] + counted * tail[slot]) * share


@inner
def _add(values: Floats, totals: Floats) -> None:
    for slot in range(len(values)):
        totals[slot] += values[slot]


@inner
def _limit(
    weights: Floats, most: float, long_only: bool, moves: Moves, bar: int, scratch: Floats
) -> None:
    lower, upper, index = scratch[LOWER], scratch[UPPER], moves.index_slot
    for slot in range(len(weights)):
        upper[slot] = np.inf if slot == index else most
        lower[slot] = 0.0 if long_only else -upper[slot]
    within(weights, scratch, hedge_ratio(weights, index) if index >= 0 else 0.0, moves, bar)


@inner
def within(weights: Floats, scratch: Floats, ratio: float, moves: Moves, bar: int) -> None:
    """Bring a book inside the bounds in `scratch`, its hedge following; then make it neutral."""
    lower, upper = scratch[LOWER], scratch[UPPER]
    bound(weights, lower, upper, moves.index_slot, ratio)
    if len(moves.groups):
        loadings = moves.loadings[min(bar, len(moves.loadings) - 1)]
        groups = moves.groups[min(bar, len(moves.groups) - 1)]
        neutralise(weights, lower, upper, loadings, groups, scratch[UPPER + 1 :])
