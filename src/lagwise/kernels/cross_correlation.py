"""Lagged inner products of all pairs of series, reduced while they are still in registers.

Of each pair, the earlier series is a row of `past`, and the later one a lane of `panels`.
"""

from typing import Any

import numpy as np
from numba.core.codegen import get_host_cpu_features

from lagwise.kernels.jit import Bools, Floats, kernel, kernel_with
from lagwise.kernels.lanes import LANES, every, load, store, where

ROUNDING = 1e-12  # correlations that differ by less are equal
TILE = 8  # a cache line of each mirrored row
ROOMY = "+avx512f" in get_host_cpu_features()  # its registers hold three sums at once

fused = kernel_with(fastmath={"contract"})
inlined = kernel_with(fastmath={"contract"}, forceinline=True)


@inlined
def _products(past: Floats, i: int, panels: Floats, panel: int, lag: int) -> Any:
    """Rows i to i + 2, `lag` bars ago, times a panel now. Rows past the end repeat the last."""
    last, bars = len(past) - 1, past.shape[1]
    x, y, z = past[i], past[min(i + 1, last)], past[min(i + 2, last)]
    first = (panel * bars + lag) * LANES
    a = b = c = every(0.0)
    for bar in range(bars - lag):
        now = load(panels, first + bar * LANES)
        a = a + every(x[bar]) * now
        if ROOMY:
            b, c = b + every(y[bar]) * now, c + every(z[bar]) * now
    if not ROOMY:
        for bar in range(bars - lag):
            b = b + every(y[bar]) * load(panels, first + bar * LANES)
        for bar in range(bars - lag):
            c = c + every(z[bar]) * load(panels, first + bar * LANES)
    return a, b, c


@inlined
def _size(lanes: Any) -> Any:
    return where(lanes < every(0.0), every(0.0) - lanes, lanes)


@inlined
def _put(matrix: Floats, i: int, panel: int, three: Any, spare: Floats) -> None:
    """Write three rows' lanes, or what fits of them."""
    n, left = len(matrix), panel * LANES
    inside = left + LANES <= n and i + 3 <= n
    target, at, step = (matrix, i * n + left, n) if inside else (spare, 0, LANES)
    store(target, at, three[0])
    store(target, at + step, three[1])
    store(target, at + 2 * step, three[2])
    for row in range(0 if inside else min(3, n - i)):
        for j in range(min(LANES, n - left)):
            matrix[i + row, left + j] = spare[row, j]


@fused
def antisymmetric_product(past: Floats, panels: Floats, matrix: Floats) -> None:
    """Fill in all the products at lag 0, from half of them, where they are antisymmetric."""
    n, spare = len(matrix), np.empty((3, LANES))
    for panel in range(len(panels)):
        for i in range(panel * LANES, n, 3):
            _put(matrix, i, panel, _products(past, i, panels, panel, 0), spare)
        for i in range(panel * LANES, min((panel + 1) * LANES, n)):  # while they are in the cache
            matrix[i, i] = 0.0
            for j in range(np.uint64(i + 1), np.uint64(n)):
                matrix[i, j] = 0.0 - matrix[j, i]


@fused
def levy_areas(returns: Floats, matrix: Floats, varies: Bools) -> bool:
    """Fill in the areas of the standardised series, and who varies. Whether all of them do."""
    bars, n = returns.shape
    means, squares = np.zeros(n), np.zeros(n)
    for bar in range(bars):
        for i in range(n):  # less the first bar, a constant is exactly 0
            means[i] += returns[bar, i] - returns[0, i]
    means /= bars
    for bar in range(bars):
        for i in range(n):
            squares[i] += (returns[bar, i] - returns[0, i] - means[i]) ** 2
    panels, midpoints = np.zeros((-(-n // LANES), bars, LANES)), np.empty((n, bars))
    for i in range(n):
        varies[i] = squares[i] > 0
        scale, path = 1 / np.sqrt(squares[i]) if varies[i] else 0.0, 0.0
        for bar in range(bars):
            step = (returns[bar, i] - returns[0, i] - means[i]) * scale
            panels[i // LANES, bar, i % LANES] = step
            # Each path ends where it began, so summing by parts leaves one product.
            midpoints[i, bar] = (path + 0.5 * step) * bars
            path += step
    antisymmetric_product(midpoints, panels, matrix)
    return bool(varies.all())


@fused
def sum_sizes(past: Floats, panels: Floats, max_lag: int, areas: Floats) -> None:
    """Fill in the sums of the products' sizes over lags 1 to `max_lag`."""
    spare = np.empty((3, LANES))
    for panel in range(len(panels)):
        for i in range(0, len(past), 3):
            x = y = z = every(0.0)
            for lag in range(1, max_lag + 1):
                a, b, c = _products(past, i, panels, panel, lag)
                x, y, z = x + _size(a), y + _size(b), z + _size(c)
            _put(areas, i, panel, (x, y, z), spare)


@inlined
def _higher(peak: Any, product: Any, lag: int) -> Any:
    height, at = peak
    higher = _size(height) + every(ROUNDING) < _size(product)
    return where(higher, product, height), where(higher, every(float(lag)), at)


@fused
def find_peaks(past: Floats, panels: Floats, max_lag: int, peaks: Floats, lags: Floats) -> None:
    """Fill in the product that is largest in size, and its lag; the shortest lag wins a tie."""
    spare = np.empty((3, LANES))
    for panel in range(len(panels)):
        for i in range(0, len(past), 3):
            x = y = z = every(0.0), every(0.0)
            for lag in range(max_lag + 1):
                a, b, c = _products(past, i, panels, panel, lag)
                x, y, z = _higher(x, a, lag), _higher(y, b, lag), _higher(z, c, lag)
            _put(peaks, i, panel, (x[0], y[0], z[0]), spare)
            _put(lags, i, panel, (x[1], y[1], z[1]), spare)


@kernel
def larger_shares(areas: Floats) -> None:
    """Replace each area by the larger one's share of its pair's total, signed by who has it."""
    n = len(areas)
    mirror = np.empty((TILE, n))
    for top in range(0, n, TILE):
        rows = min(TILE, n - top)
        for j in range(np.uint64(top), np.uint64(n)):
            for i in range(np.uint64(rows)):
                mirror[i, j] = areas[j, np.uint64(top) + i]
        for i in range(rows):
            ahead, behind = areas[top + i, top:], mirror[i, top:]
            for j in range(len(ahead)):
                a, b = ahead[j], behind[j]
                share = (a if a > b else -b) / (a + b)
                ahead[j] = share if abs(a - b) > ROUNDING else 0.0
        for j in range(np.uint64(top + rows), np.uint64(n)):
            for i in range(np.uint64(rows)):
                areas[j, np.uint64(top) + i] = 0.0 - areas[np.uint64(top) + i, j]


@kernel
def higher_peaks(peaks: Floats, lags: Floats, opposed: Bools) -> None:
    """Keep the lag of each pair's higher peak, signed, and mark the peaks that are negative."""
    for i in range(len(peaks)):
        for j in range(i + 1):
            ahead, behind = peaks[i, j], peaks[j, i]
            gap, sooner = abs(ahead) - abs(behind), lags[j, i] - lags[i, j]
            gap = gap if abs(gap) > ROUNDING else sooner
            lag = lags[i, j] * (gap > 0) - lags[j, i] * (gap < 0)
            lags[i, j], lags[j, i] = lag, 0.0 - lag
            opposed[i, j] = opposed[j, i] = ahead * (gap >= 0) + behind * (gap <= 0) < -ROUNDING
