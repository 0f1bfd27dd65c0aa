"""Wavelet statistics, wavelet clustering and the joins, beside PyWavelets and scikit-learn.

The baselines are those libraries glued by vectorised NumPy. This file runs as a script to be the
baseline of the command.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pywt
from scipy import signal, stats
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

LEVEL, STARTS = 3, 100


def swt(values, level=LEVEL):
    """Boundary-free LA8 coefficients of one level."""
    padded = np.pad(values, ((0, -len(values) % 2**level), (0, 0)))
    detail = pywt.swt(padded, "sym4", level=level, trim_approx=True, norm=True, axis=0)[1]
    return -np.roll(detail, 4 * (2**level - 1), axis=0)[7 * (2**level - 1) : len(values)]


def unit_residuals(frame):
    """A row per asset; the last column of `frame` is the market."""
    moves = swt(frame.to_numpy())
    own, index = moves[:, :-1], moves[:, -1:]
    left = own - index @ np.linalg.lstsq(index, own)[0]
    return (left / np.linalg.norm(left, axis=0)).T


def k_means(frame, counts, starts=STARTS):
    points = unit_residuals(frame)
    fits = [KMeans(k, n_init=starts, random_state=0).fit(points).labels_ for k in counts]
    if len(fits) == 1:
        return fits[0]
    apart = ((1 - points @ points.T) / 2).clip(0)
    return max(fits, key=lambda labels: silhouette_score(apart, labels, metric="precomputed"))


def t_tests(frame):
    """Intervals and p-values on each pair's degrees of freedom, corrected for shared volatility."""
    points, values = unit_residuals(frame), frame.to_numpy()
    taps = swt(np.eye(256)[:, [128]])[:, 0]
    overlap = np.correlate(taps, taps, "same") ** 2
    own = values[:, :-1] - values[:, -1:] @ np.linalg.lstsq(values[:, -1:], values[:, :-1])[0]
    squares = stats.zscore(own) ** 2
    smoothed = signal.fftconvolve(squares, overlap[:, None] / overlap.sum(), "same", axes=0)
    df = (points.shape[1] * overlap.max() / overlap.sum() - 2) * len(own) / (squares.T @ smoothed)
    value = points @ points.T
    np.fill_diagonal(value, np.nan)
    margin = np.arcsinh(stats.t.isf(0.025, df) / np.sqrt(df))
    ends = [np.tanh(np.arctanh(value) + side * margin) for side in (-1, 1)]
    return ends, 2 * stats.t.sf(np.abs(value) * np.sqrt(df / (1 - value**2)), df)


def cases():
    import lagwise as lw
    from benchmarks.harness import Case, command, python, returns
    from lagwise.core.scale import Scale
    from lagwise.research.clusters.wavelets import wavelets

    def with_market(assets, bars):
        frame = returns(assets, bars)
        noise = np.random.default_rng(0).normal(0, 0.001, bars)
        return frame.assign(M=frame.mean(axis=1) + noise)

    def clustered(frame, **options):
        return lw.cluster(frame, "wavelet-partial", given="M", level=LEVEL, **options).labels

    def tested(frame):
        found = wavelets(frame, "M", levels=LEVEL)[LEVEL].partial
        return found.low, found.high, found.p_value

    def same_libraries(seconds):
        return "both sides are bound by BLAS and SciPy's Student t"

    def overhead(seconds):
        return "much of ours is checks and pandas labels, which the peer is spared"

    def size_of(frame):
        return f"{frame.shape[1] - 1:,} x {len(frame):,}"

    sizes = ((14, 500), (500, 5_000), (3_000, 252), (33, 45_000))
    for assets, bars in sizes:
        frame, large = with_market(assets, bars), assets > 14
        size, values = size_of(frame), np.array(frame, order="C")
        ours, theirs = partial(Scale(LEVEL).coefficients, values), partial(swt, values)
        yield Case("MODWT, level 3", size, ours, "pywt.swt", theirs)
        ours, theirs = partial(tested, frame), partial(t_tests, frame)
        job, peer = "partial correlations with tests", "PyWavelets + SciPy"
        note = same_libraries if large else overhead
        yield Case(job, size, ours, peer, theirs, slow=assets > 500, note=note)
        ours, theirs = partial(clustered, frame, n_clusters=5), partial(k_means, frame, [5])
        job, peer = "wavelet-partial, K = 5, 100 starts", "PyWavelets + scikit-learn"
        yield Case(job, size, ours, peer, theirs, slow=large)

    for assets, bars in ((14, 500), (500, 252)):
        frame = with_market(assets, bars)
        ours, theirs = partial(clustered, frame), partial(k_means, frame, range(2, 11))
        job = "wavelet-partial, K by silhouette"
        yield Case(job, size_of(frame), ours, peer, theirs, slow=assets > 14)

    frame, ccf = with_market(500, 252), lw.detectors.CCF()
    clusterer = lw.structure.WaveletPartial(LEVEL, "M", n_clusters=5)

    def same_detector(seconds):
        return "both sides pay for the same detector"

    def by_hand_at_scale():
        return lw.detect(pd.DataFrame(swt(frame.to_numpy())), ccf).scores

    def by_hand_within():
        labels, own = k_means(frame, [5]), frame.iloc[:, :-1]
        return [lw.detect(own.loc[:, labels == label], ccf).scores for label in range(5)]

    for job, join, baseline, by_hand in (
        ("at-scale ccf", lw.detectors.AtScale(ccf, LEVEL), "PyWavelets", by_hand_at_scale),
        ("within-clusters ccf", lw.detectors.WithinClusters(ccf, clusterer), peer, by_hand_within),
    ):
        ours = partial(lambda join: lw.detect(frame, join).scores, join)
        yield Case(job, size_of(frame), ours, f"{baseline} + our ccf", by_hand, note=same_detector)

    flags = ["--kind=returns", "--clusterer=wavelet-partial", "--given=M", "--set=n_clusters=5"]
    with tempfile.TemporaryDirectory() as folder:
        for assets, bars in sizes[:2]:
            frame, path = with_market(assets, bars), Path(folder) / f"{assets}.parquet"
            frame.to_parquet(path)
            ours, theirs = (
                partial(command, "cluster", path, *flags),
                partial(python, __file__, path),
            )
            ours()
            job = "lagwise cluster, wavelet-partial"
            yield Case(
                job, size_of(frame), ours, f"a script on {peer}", theirs, wall=True, slow=True
            )


if __name__ == "__main__":
    print(k_means(pd.read_parquet(sys.argv[1]), [5]))
