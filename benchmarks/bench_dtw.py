"""A whole DTW window (distances, groups, every lag inside a group) beside dtaidistance's C code.

Ours ends with the labelled matrix and scores. The peer stops at its paths, and reads no lags.
If LAGWISE_BASELINE names an older checkout, two rows compare with that.
"""

import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial

import kmedoids
import numba
import numpy as np
from dtaidistance import dtw
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

import lagwise as lw
from benchmarks.harness import Case, older_checkout, returns
from lagwise.core.study import Ranked
from lagwise.kernels import dtw as kernels
from lagwise.kernels.lanes import STRIP, load_strip, multiply_add, store, strip_of, where

PEER = "dtaidistance + kmedoids"
OVERHEAD = "nearly all of ours is checks and pandas labels, which the peer is spared"
SIZES = (  # assets, bars, band
    (14, 21, 5),
    (14, 500, 5),
    (500, 21, 5),
    (500, 21, None),
    (500, 63, 5),
    (500, 63, 20),
    (500, 63, None),
    (500, 252, 5),
    (500, 252, 20),
    (500, 252, None),
    (3000, 21, 5),
)


def ours(frame, **options):
    found = lw.detect(frame, "dtw-kmedoids", **options)
    return found.matrix, found.scores


def peer_distances(series, band):
    return dtw.distance_matrix_fast(series, window=band and band + 1, parallel=False)


def peer_medoids(apart, k=5):
    return kmedoids.fasterpam(apart, k, random_state=0, n_cpu=1).labels


def peer_silhouette(series, band):
    apart = peer_distances(series, band)
    candidates = (peer_medoids(apart, k) for k in range(2, 11))
    return max(candidates, key=partial(silhouette_score, apart, metric="precomputed"))


def theirs(frame, band=5, group=lambda series, band: peer_medoids(peer_distances(series, band))):
    series = frame.to_numpy().T.copy()
    labels, rows = group(series, band), list(series)
    for i, j in np.argwhere(np.triu(labels[:, None] == labels, 1)).tolist():
        dtw.warping_path_fast(rows[i], rows[j], window=band and band + 1)


def peer_baseline(metric):
    return lambda series, _: peer_medoids(squareform(pdist(series, metric)))


PEER_GROUPINGS = {
    "euclidean": ("SciPy, kmedoids", peer_baseline("euclidean")),
    "manhattan": ("SciPy, kmedoids", peer_baseline("cityblock")),
    "cosine": ("SciPy, kmedoids", peer_baseline("cosine")),
    "kmeans": ("scikit-learn", lambda series, _: KMeans(5, random_state=0).fit_predict(series)),
}


@numba.njit(inline="always")
def _cell(x, y, one, cost):
    gap, least = x - cost, where(cost < x, cost, x)
    return multiply_add(gap * gap, one, where(y < least, y, least))


@numba.njit
def _arithmetic(values, rounds):
    """A cell's subtraction, product, sum and two minima, in three chains that touch no memory."""
    x, y, one = strip_of(values[0]), strip_of(values[1]), strip_of(values[2])
    a, b, c = load_strip(values, 0), load_strip(values, STRIP), load_strip(values, 2 * STRIP)
    for _ in range(rounds):
        a, b, c = _cell(x, y, one, a), _cell(x, y, one, b), _cell(x, y, one, c)
    store(values, 0, a + b + c)


@cache
def arithmetic_bound(rounds=1_000_000):
    """Cells per second if a cell cost its arithmetic and nothing else."""
    times = []
    for _ in range(20):
        start = time.process_time()
        _arithmetic(np.zeros(3 * STRIP), rounds)
        times.append(time.process_time() - start)
    return 3 * STRIP * rounds / min(times)


def cell_rate(frame, band, with_paths=True):
    """A note that counts each pair's cells once for its distance, and once more for its path."""
    bars, n = frame.shape
    sizes = lw.detect(frame, band=band).labels.value_counts().tolist() if with_paths else []
    pairs = sum(size * (size - 1) // 2 for size in [n, *sizes])
    cells = pairs * kernels.cells(bars, bars - 1 if band is None else band)
    return lambda seconds: (
        f"{cells / seconds / 1e9:.2g} billion cells/s; "
        f"the core's arithmetic bound is {arithmetic_bound() / 1e9:.2g}"
    )


def size_of(frame, band=5):
    return f"{frame.shape[1]:,} assets x {len(frame)} bars, band {band or 'none'}"


def sweep(frame, detectors, shared):
    window, _ = lw.Window.from_frame(frame)
    for detector in detectors:
        detector.detect(window if shared else lw.Window(window.assets, window.returns))


def rank_windows(frames, threads):
    method = Ranked(lw.detectors.DTWKMedoids())
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda frame: method(lw.Window.from_frame(frame)[0]), frames))


SERVER = """
import pickle, sys
import lagwise as lw
from lagwise.core.study import Ranked

def labelled(frame):
    found = lw.detect(frame, "dtw-kmedoids")
    return found.matrix, found.scores

def ranked(frame):
    return Ranked(lw.detectors.DTWKMedoids())(lw.Window.from_frame(frame)[0])

frames = pickle.load(sys.stdin.buffer)
for job in sys.stdin.buffer:
    for frame in frames:
        globals()[job.decode().strip()](frame)
    print(flush=True)
"""


@contextmanager
def serving(frames, env):
    """`do(job)` runs a job of SERVER's on the frames, in a warm process with this environment."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SERVER], env=env, **pipes) as server:
        pickle.dump(frames, server.stdin)

        def do(job):
            server.stdin.write(f"{job}\n".encode())
            server.stdin.flush()
            if not server.stdout.readline():
                raise RuntimeError("The process that runs the windows has failed.")

        yield do


def beside_older(older):
    frames = [returns(500, 21, f"{year}-12-31") for year in range(2016, 2020)]
    size = f"4 windows of {size_of(frames[-1])}"
    with serving(frames, os.environ) as new, serving(frames, older) as old:
        for job, name in (("ranked", "to its ranking"), ("labelled", "to labelled frames")):
            sides = partial(new, job), "the older checkout", partial(old, job)
            yield Case(f"DTW window, {name}", size, *sides, wall=True, rounds=5)


def cases():
    if older := older_checkout():
        yield from beside_older(older)

    for assets, bars, band in SIZES:
        frame = returns(assets, bars)
        ours(frame, band=band)  # a slow case is timed once, so it must be warm
        yield Case(
            "DTW window, K = 5",
            size_of(frame, band),
            partial(ours, frame, band=band),
            PEER,
            partial(theirs, frame, band),
            slow=assets**2 * bars * (band or bars) > 200e6,
            note=cell_rate(frame, band) if assets * bars > 1000 else lambda _: OVERHEAD,
        )

    frame = returns(500, 21)
    size, whole = size_of(frame), partial(ours, frame)
    yield Case(
        "DTW distances alone",
        size,
        partial(kernels.distances, lw.Window.from_frame(frame)[0].returns, 5),
        "dtaidistance",
        partial(peer_distances, frame.to_numpy().T.copy(), 5),
        note=cell_rate(frame, 5, with_paths=False),
    )
    yield Case(
        "DTW window, K by silhouette",
        size,
        partial(whole, n_clusters="silhouette"),
        f"{PEER} + scikit-learn",
        partial(theirs, frame, group=peer_silhouette),
    )
    for grouping, (peer, group) in PEER_GROUPINGS.items():
        yield Case(
            f"DTW lags in {grouping} groups",
            size,
            partial(whole, grouping=grouping),
            f"{peer} + dtaidistance",
            partial(theirs, frame, group=group),
        )

    points = [lw.detectors.DTWKMedoids(k, lag=lag) for k in (5, 10) for lag in ("mode", "median")]
    shared, apart = (partial(sweep, frame, points, shared) for shared in (True, False))
    yield Case("DTW for K = 5, 10 by mode, median", size, shared, "each on its own", apart)

    history = returns(500, 220)
    windows = partial(rank_windows, [history.iloc[day : day + 21] for day in range(200)])
    two, one = partial(windows, 2), partial(windows, 1)
    yield Case("200 DTW rankings, two threads", size, two, "one thread", one, wall=True)
