"""Test many scores at once for a mean of zero, by flipping the signs of whole windows."""

import numpy as np
from numpy.typing import NDArray

from lagwise.core.arrays import Floats

DRAWS = 9_999
BLOCK = 500  # flips tried at a time, to bound memory
ROUNDING = 1e-9
SINGLE_ROUNDING = 1e-3  # of a squared z in single precision


def least_p_value(windows: int) -> float:
    """The p-value of an asset that no flip can match, bar flipping every window."""
    return max(2.0 ** (1 - windows), 1 / (1 + DRAWS))


def family_wise(scores: Floats, seed: int = 0) -> tuple[Floats, Floats]:
    """Each asset's standardised sum z, and its two-sided p-value allowing for all the others.

    `scores` has shape (windows, assets), and 0 where an asset is absent. z is the sum over the root
    of the sum of squares. The p-value is the share of flips, none included, whose largest |z| over
    all assets reaches the asset's own. All flips are tried if they are few, else `DRAWS` of them.
    """
    scaled = _unit_length(scores)
    blocks = _flips(len(scores), DRAWS, seed)
    largest = np.sort(np.concatenate([np.abs(signs @ scaled).max(axis=1) for signs in blocks]))
    z: Floats = scaled.sum(axis=0)
    return z, (len(largest) - largest.searchsorted(np.abs(z) - ROUNDING)) / len(largest)


def step_down(scores: Floats, handicaps: Floats, draws: int, seed: int = 0) -> Floats:
    """The same for several tests of each asset: shape (windows, tests, assets).

    An asset's merit is its largest z squared less that test's handicap. It is compared only with
    the assets of less merit (Westfall and Young), which names more of them at the same level.
    """
    windows, tests, assets = scores.shape
    scaled = _unit_length(scores).reshape(windows, -1).T.astype(np.float32)
    allowance = handicaps.astype(np.float32)[:, None, None]
    merits = np.hstack(
        [
            ((scaled @ signs.T).reshape(tests, assets, -1) ** 2 - allowance).max(axis=0)
            for signs in _flips(windows, draws, seed)
        ]
    )
    order = np.argsort(merits[:, 0])
    rivals = np.maximum.accumulate(merits[order])
    reached = (rivals >= merits[order, :1] - SINGLE_ROUNDING).mean(axis=1)
    p = np.empty(assets)
    p[order] = np.maximum.accumulate(reached[::-1])[::-1]
    return p


def z_of(scores: Floats) -> Floats:
    """Along the first axis, the sum over the root of the sum of squares."""
    z: Floats = _unit_length(scores).sum(axis=0)
    return z


def _unit_length(scores: Floats) -> Floats:
    lengths = np.linalg.norm(scores, axis=0)
    scaled: Floats = scores / np.where(lengths > 0, lengths, 1.0)
    return scaled


def _flips(windows: int, draws: int, seed: int) -> list[NDArray[np.float32]]:
    """Rows of signs, in blocks. The first row flips nothing."""
    if windows <= draws.bit_length():
        flipped = (np.arange(2 ** (windows - 1))[:, None] >> np.arange(windows)) % 2 == 1
    else:
        flipped = np.random.default_rng(seed).integers(2, size=(1 + draws, windows), dtype=bool)
        flipped[0] = False
    return np.split(1 - 2 * flipped.astype(np.float32), range(BLOCK, len(flipped), BLOCK))
