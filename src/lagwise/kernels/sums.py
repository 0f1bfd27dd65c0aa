"""Sums over the slots of one book, and the drift of its weights.

Only these sums may be reordered for speed. They store nothing, so their order is always the same,
and a book's numbers never depend on the books beside it or on the length of a block.
"""

import numpy as np

from lagwise.kernels.jit import Floats, inlined, kernel_with
from lagwise.kernels.units import STEP

_sum = kernel_with(fastmath={"reassoc"}, _nrt=False, forceinline=True)


@inlined
def whole(row: Floats) -> int:
    """Its slots. Saying that they come in whole vectors spares every loop the code for a rest."""
    return len(row) & -STEP


@_sum
def dot(weights: Floats, values: Floats) -> float:
    total = 0.0
    for slot in range(whole(weights)):
        total += weights[slot] * values[slot]
    return total


@_sum
def size(weights: Floats) -> float:
    total = 0.0
    for slot in range(whole(weights)):
        total += abs(weights[slot])
    return total


@_sum
def net(weights: Floats) -> float:
    total = 0.0
    for slot in range(whole(weights)):
        total += weights[slot]
    return total


@_sum
def spread_paid(trades: Floats, half_spreads: Floats) -> float:
    total = 0.0
    for slot in range(whole(trades)):
        total += abs(trades[slot]) * half_spreads[slot]
    return total


@_sum
def impact_paid(trades: Floats, thinness: Floats) -> float:
    """For an equity of 1. It grows with the root of the equity."""
    total = 0.0
    for slot in range(whole(trades)):
        total += abs(trades[slot]) * np.sqrt(abs(trades[slot])) * thinness[slot]
    return total


@inlined
def drift(weights: Floats, moves: Floats, growth: float) -> None:
    shrink = 1.0 / growth if growth > 0.0 else 0.0
    for slot in range(whole(weights)):
        weights[slot] *= (1.0 + moves[slot]) * shrink


@inlined
def scale(weights: Floats, factor: float, out: Floats) -> None:
    for slot in range(whole(weights)):
        out[slot] = factor * weights[slot]
