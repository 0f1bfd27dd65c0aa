"""Keep random permutations uniform while assets enter and leave."""

import numpy as np

from lagwise.kernels.jit import Bools, Floats, Ints, kernel


@kernel
def splice(sources: Ints, inside: Bools, leavers: Ints, lineup: Ints, luck: Floats) -> None:
    """Change each permutation of slots, in place, only where an asset enters or leaves.

    Args:
        sources: a row per draw. A slot that takes no part is its own source.
        inside: by slot, who takes part from now on.
        lineup: those slots: the ones that stayed, then the newcomers.
        luck: a uniform number per draw and newcomer.
    """
    stayed = len(lineup) - luck.shape[1]
    for draw in range(len(sources)):
        own = sources[draw]
        for seat in range(stayed if len(leavers) else 0):
            source = np.uint64(own[np.uint64(lineup[seat])])
            while not inside[source]:  # close the cycle over whoever left
                source = np.uint64(own[source])
            own[np.uint64(lineup[seat])] = source
        for slot in leavers:
            own[slot] = slot
        for seat in range(stayed, len(lineup)):
            newcomer, host = lineup[seat], lineup[int(luck[draw, seat - stayed] * (seat + 1))]
            own[newcomer] = own[host]
            own[host] = newcomer
