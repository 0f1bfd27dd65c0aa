"""Keep a book within its limits: bounds on each asset, a hedge that follows, and neutrality."""

from lagwise.kernels.jit import Floats, Ints, inlined, inner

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
    weights: Floats, lower: Floats, upper: Floats, loadings: Floats, groups: Ints, tally: Floats
) -> None:
    """Bring each group's sum of weight times loading to zero, or as near as the bounds allow.

    The side that is too large shrinks in proportion, so no asset is bought that was not wanted and
    no exposure grows. Groups are numbered below the count of slots, and -1 is left alone. `tally`
    has three rows to work in.
    """
    nets, longs, shorts = tally[0], tally[1], tally[2]
    for _ in range(len(weights)):  # each round ends the work, or pins another asset at a bound
        for group in range(len(nets)):
            nets[group] = longs[group] = shorts[group] = 0.0
        for slot in range(len(weights)):
            if weights[slot] != 0.0 and groups[slot] >= 0:
                group, exposure = groups[slot], weights[slot] * loadings[slot]
                nets[group] += exposure
                if _is_free(weights[slot], lower[slot], upper[slot]):
                    longs[group] += max(exposure, 0.0)
                    shorts[group] += min(exposure, 0.0)
        pinned = False
        for slot in range(len(weights)):
            weight, net = weights[slot], nets[max(groups[slot], 0)]
            adds = groups[slot] >= 0 and abs(net) > 1e-15 and weight * loadings[slot] * net > 0.0
            if adds and _is_free(weight, lower[slot], upper[slot]):
                keep = 1.0 - net / (longs[groups[slot]] if net > 0.0 else shorts[groups[slot]])
                shrunk = keep * weight if keep > DUST else 0.0
                weights[slot] = min(max(shrunk, lower[slot]), upper[slot])
                pinned |= weights[slot] != shrunk
        if not pinned:
            return


@inlined
def _is_free(weight: float, lower: float, upper: float) -> bool:
    """Whether it may move toward zero."""
    return weight > lower if weight > 0.0 else weight < upper
