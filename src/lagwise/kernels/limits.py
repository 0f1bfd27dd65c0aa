"""Keep a book within its limits: bounds on each asset, a hedge that follows, and neutrality."""

import numpy as np

from lagwise.kernels.jit import Floats, Ints, inner

DUST = 1e-12
LARGEST_RATIO = 2.0  # an index position far larger than the rest is a bet of its own


@inner
def hedge_ratio(weights: Floats, index: int) -> float:
    """How much of the other positions' net the index offsets; 0 if it offsets none."""
    net = -weights[index]
    for weight in weights:
        net += weight
    opposed = abs(net) > DUST and abs(weights[index]) > DUST and net * weights[index] < 0.0
    return min(-weights[index] / net, LARGEST_RATIO) if opposed else 0.0


@inner
def bound(weights: Floats, lower: Floats, upper: Floats, index: int, ratio: float) -> None:
    """Clip each weight, and take `ratio` of what is cut from the others off the index's hedge."""
    cut = 0.0
    for slot in range(len(weights)):
        if slot != index:
            kept = min(max(weights[slot], lower[slot]), upper[slot])
            cut += weights[slot] - kept
            weights[slot] = kept
    if index >= 0:
        weights[index] = min(max(weights[index] + ratio * cut, lower[index]), upper[index])


@inner
def neutralise(
    weights: Floats, lower: Floats, upper: Floats, loadings: Floats, groups: Ints
) -> None:
    """Bring each group's sum of weight times loading to zero, or as near as the bounds allow.

    The side that is too large shrinks in proportion, so no asset is bought that was not wanted and
    no exposure grows. Group -1 is left alone.
    """
    last = -1
    for group in groups:
        last = max(last, group)
    for group in range(last + 1):
        for _ in range(len(weights)):  # each round ends the work, or pins another asset
            net = room = 0.0
            for slot in range(len(weights)):
                net += weights[slot] * loadings[slot] if groups[slot] == group else 0.0
            for slot in range(len(weights)):
                if groups[slot] == group and _can_shrink(
                    weights, lower, upper, loadings, slot, net
                ):
                    room += weights[slot] * loadings[slot]
            if abs(net) <= 1e-15 or room == 0.0:
                break
            keep, pinned = max(1.0 - net / room, 0.0), False
            keep = keep if keep > DUST else 0.0
            for slot in range(len(weights)):
                if groups[slot] == group and _can_shrink(
                    weights, lower, upper, loadings, slot, net
                ):
                    shrunk = keep * weights[slot]
                    weights[slot] = min(max(shrunk, lower[slot]), upper[slot])
                    pinned |= weights[slot] != shrunk
            if not pinned:
                break


@inner
def _can_shrink(
    weights: Floats, lower: Floats, upper: Floats, loadings: Floats, slot: int, net: float
) -> bool:
    weight = weights[slot]
    free = weight > lower[slot] if weight > 0.0 else weight < upper[slot]
    return bool(free and weight * loadings[slot] * np.sign(net) > 0.0)
