"""One series' last move beside another's next, wherever the second prints after the first."""

import numpy as np

from lagwise.kernels.jit import Floats, Ints, kernel

CLIP = 5.0  # mean moves, so that a few jumps cannot decide a sum
PRODUCTS, PAST_SQUARES, NEXT_SQUARES, PAST_SIZES, TURNS, TOGETHER = range(6)


@kernel
def turns(t: Ints, s: Ints, ties: bool) -> tuple[Ints, Ints]:
    """Each place i and j such that s[j] follows t[i], with no time of either between them.

    Equal times follow each other only with `ties`.
    """
    before = np.empty(min(len(t), len(s)), np.int64)
    after = np.empty_like(before)
    i, found = 0, 0
    for j in range(len(s)):
        seen = i
        while i < len(t) and t[i] < s[j] + ties:
            i += 1
        if i > seen:
            before[found], after[found] = i - 1, j
            found += 1
    return before[:found], after[:found]


@kernel
def clip(moves: Floats, most: float) -> None:
    """Limit moves, in place, to `most` times the mean size of those that are not zero."""
    total, count = 0.0, 0
    for move in moves:
        total += abs(move)
        count += move != 0
    limit = most * total / max(count, 1)
    for at in range(len(moves)):
        moves[at] = min(max(moves[at], -limit), limit)


@kernel
def catch_up_sums(
    t: Ints, x: Floats, s: Ints, y: Floats, sessions: Ints, blocks: Ints, horizons: Ints
) -> Floats:
    """Sums by block, shape (6, horizons, blocks), in the order of `PRODUCTS` and the rest.

    At turn m, `x` was seen at t[m] and then `y` at s[m]. The past move of `x` starts at the last
    turn that is at least a horizon earlier, and the next move of `y` ends at the first that is at
    least a horizon later, so each is the other's mirror image in time. `sessions` and `blocks`
    give the turn at which each starts, and then the number of turns. No move leaves its session.
    `TOGETHER` counts the turns around which both moved the same way, less the others.
    """
    sums = np.zeros((6, len(horizons), len(blocks) - 1))
    past, coming, both = np.zeros(len(t)), np.zeros(len(t)), np.zeros(len(t))
    for h, horizon in enumerate(horizons):
        for session in range(len(sessions) - 1):
            start, stop = sessions[session], sessions[session + 1]
            back, ahead = start, start
            for m in range(start, stop):
                while back < m and t[back + 1] <= t[m] - horizon:
                    back += 1
                while ahead < stop - 1 and s[ahead] < s[m] + horizon:
                    ahead += 1
                past[m], coming[m] = x[m] - x[back], y[ahead] - y[m]
                both[m] = np.sign((x[ahead] - x[back]) * (y[ahead] - y[back]))
        clip(past, CLIP)
        clip(coming, CLIP)
        for block in range(len(blocks) - 1):
            products = past_squares = next_squares = past_sizes = together = 0.0
            for m in range(blocks[block], blocks[block + 1]):
                products += past[m] * coming[m]
                past_squares += past[m] ** 2
                next_squares += coming[m] ** 2
                past_sizes += abs(past[m])
                together += both[m]
            count = float(blocks[block + 1] - blocks[block])
            sums[:, h, block] = products, past_squares, next_squares, past_sizes, count, together
    return sums
