"""The correlation and voting detectors through `lw.detect`, the rankers, and `lagwise detect`."""

import tempfile
import warnings
from contextlib import redirect_stdout
from functools import partial
from itertools import permutations
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.neighbors import kneighbors_graph

import lagwise as lw
from benchmarks.harness import Case, command, returns

LENGTH, GROUPS, MIN_VOTES = 10, 12, 6
OVERHEAD = "nearly all of ours is checks and pandas labels, which the peer is spared"
ONE_PRODUCT = "one matrix product each; ours is also ordered, checked and labelled"
ARITHMETIC = "the products, which both must do, are about half of ours or more"


def standardised(frame):
    values = frame.to_numpy()
    return (values - values.mean(axis=0)) / values.std(axis=0)


def numpy_ccf(frame):
    z = standardised(frame) / np.sqrt(len(frame))
    area = sum(np.abs(z[:-lag].T @ z[lag:]) for lag in range(1, 6))
    return np.sign(area - area.T) * np.maximum(area, area.T) / (area + area.T)


def numpy_lag_one(frame):
    z = standardised(frame) / np.sqrt(len(frame))
    product = z[:-1].T @ z[1:]
    return product - product.T


def numpy_peak(frame):
    z = standardised(frame) / np.sqrt(len(frame))
    sizes = np.abs([z[: len(z) - lag].T @ z[lag:] for lag in range(6)])
    height = sizes.max(axis=0)
    ahead = np.where(height > height.T, sizes.argmax(axis=0), 0)
    return ahead - ahead.T


def numpy_levy_area(frame):
    z = standardised(frame)
    product = (z.cumsum(axis=0) - z).T @ z
    return (product - product.T) / 2


def subsequences(frame):
    return sliding_window_view(frame.to_numpy().T, LENGTH, axis=1).reshape(-1, LENGTH)


def votes_by_products(labels, assets):
    """The mode of the votes, from one single-precision product for each offset of 0 or more."""
    member = np.eye(GROUPS, dtype=np.float32)[labels].reshape(assets, -1)
    total = member @ member.T
    most, lags = total.copy(), np.zeros((assets, assets))
    for offset in range(1, member.shape[1] // GROUPS):
        ahead = member[:, : -offset * GROUPS] @ member[:, offset * GROUPS :].T
        behind = ahead.T.copy()
        votes = np.maximum(ahead, behind)
        lags = np.where(votes > most, offset * np.sign(ahead - behind), lags)
        most = np.maximum(most, votes)
        total += ahead + behind
    return lags * (total >= MIN_VOTES)


def sklearn_kmeans(frame):
    labels = KMeans(GROUPS, n_init=1, random_state=0).fit_predict(subsequences(frame))
    return votes_by_products(labels, frame.shape[1])


def sklearn_spectral(frame, neighbours, solver):
    graph = kneighbors_graph(subsequences(frame), neighbours, mode="distance")
    gaps = graph.data.reshape(-1, neighbours)
    graph.data = np.exp(-((gaps / gaps.max(axis=1, keepdims=True)) ** 2)).ravel()
    model = SpectralClustering(
        GROUPS, affinity="precomputed", eigen_solver=solver, n_init=1, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # of a graph in several pieces
        labels = model.fit_predict((graph + graph.T) / 2)
    return votes_by_products(labels, frame.shape[1])


def numpy_least_squares(found):
    pairs = found.measured_pairs()
    laplacian = np.diag(pairs.sum(axis=1) + 1e-9) - pairs
    return np.linalg.solve(laplacian, found.matrix.sum(axis=1))


def numpy_spring_rank(found):
    wins = np.maximum(found.matrix, 0)
    out, into = wins.sum(axis=1), wins.sum(axis=0)
    return np.linalg.solve(np.diag(0.01 + out + into) - wins - wins.T, out - into)


def scipy_hermitian(found):
    roots = np.sqrt(np.abs(found.matrix).sum(axis=1))
    vectors = eigsh(1j * found.matrix / roots[:, None] / roots, 2)[1]
    return KMeans(3, n_init=10, random_state=0).fit_predict(np.c_[vectors.real, vectors.imag])


def window_case(name, shape, peer, theirs, slow=False, note="", **options):
    frame = returns(*shape)
    job = ", ".join([name, *(f"{key}={value}" for key, value in options.items())])
    size = f"{frame.shape[1]:,} assets x {len(frame)} bars"

    def ours():
        return lw.detect(frame, name, **options).matrix

    return Case(job, size, ours, peer, partial(theirs, frame), slow=slow, note=lambda _: note)


def windows():
    usual, small, wide = (500, 21), (14, 21), (3000, 21)
    for shape in (usual, small, (500, 63), (500, 252), wide):
        why = OVERHEAD if shape == small else "" if shape == wide else ARITHMETIC
        yield window_case("ccf", shape, "NumPy", numpy_ccf, note=why)
        why = OVERHEAD if shape == small else ONE_PRODUCT
        yield window_case("levy-area", shape, "NumPy", numpy_levy_area, note=why)
    yield window_case("ccf", usual, "NumPy", numpy_lag_one, note=ONE_PRODUCT, variant="lag-one")
    yield window_case("ccf", usual, "NumPy", numpy_peak, variant="peak")

    peer = "scikit-learn, votes by products"
    for shape in (usual, small, (500, 63), (500, 252), wide):
        yield window_case("kmeans", shape, peer, sklearn_kmeans, shape not in (usual, small))
    # Each time with whichever of scikit-learn's solvers is the quicker there.
    for shape, neighbours, solver in (
        (small, 10, "arpack"),
        (usual, 10, "lobpcg"),
        (usual, 3, "arpack"),
        ((500, 63), 10, "lobpcg"),
        (wide, 10, "lobpcg"),
    ):
        theirs = partial(sklearn_spectral, neighbours=neighbours, solver=solver)
        slow = shape not in (usual, small)
        yield window_case(
            "spectral", shape, f"{peer} ({solver})", theirs, slow, neighbours=neighbours
        )


def rankings():
    frame = returns(500, 21)
    squares, springs = lw.detectors.LeastSquares().rank, lw.detectors.SpringRank().rank
    groups = lw.detectors.Hermitian().groups
    for job, detector, ours, peer, theirs in (
        ("least-squares", "dtw-kmedoids", squares, "NumPy", numpy_least_squares),
        ("least-squares", "kmeans", squares, "NumPy", numpy_least_squares),
        ("spring-rank", "ccf", springs, "NumPy", numpy_spring_rank),
        ("Hermitian groups", "ccf", groups, "SciPy, scikit-learn", scipy_hermitian),
    ):
        found, size = lw.detect(frame, detector).answer, f"{frame.shape[1]} assets"
        solved = ours is springs or detector == "kmeans"
        yield Case(
            f"{job} of {detector}",
            size,
            partial(ours, found),
            peer,
            partial(theirs, found),
            note=(lambda _: "both solve one dense system; Cholesky halves it") if solved else None,
        )


def whole_files():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "returns.parquet"
        for assets, bars in ((14, 500), (500, 252), (500, 5000)):
            frame, size = returns(assets, bars), f"{assets} assets x {bars:,} bars"
            frame.to_parquet(path)
            start = str(frame.index[0].date())
            market = lw.Market.from_returns(frame)
            yield Case("lw.leaders", size, partial(lw.leaders, market, start=start), wall=True)
            run = partial(command, "detect", path, "--kind", "returns", "--start", start)
            yield Case("lagwise detect", size, run, wall=True, slow=True)


def statsmodels_pairs(frame, pairs):
    from statsmodels.tsa.stattools import grangercausalitytests

    with redirect_stdout(None):
        return [grangercausalitytests(frame[list(pair)].to_numpy(), [5]) for pair in pairs]


def granger_tests():
    frame = returns(30, 2000)
    market, start = lw.Market.from_returns(frame), frame.index[0].date()
    pairs, size = list(permutations(frame.columns, 2)), "30 assets x 2,000 bars, 5 lags"
    every = partial(statsmodels_pairs, frame, pairs)
    statsmodels_pairs(frame, pairs[:1])
    whole = "ours also tests each asset against averages, and ranks and groups them"
    yield Case(
        "Granger tests of all pairs, by lw.leaders",
        size,
        partial(lw.leaders, market, start=start, workers=1),
        "statsmodels",
        every,
        note=lambda _: whole,
    )
    yield Case("granger", size, lambda: lw.detect(frame, "granger").matrix, "statsmodels", every)
    two = frame.columns[:2]
    more = "ours is robust, and adds intervals, correlations by lag and twelve periods"
    yield Case(
        "lw.pair",
        "2,000 bars, 5 lags",
        partial(lw.pair, market, *two),
        "statsmodels, both directions",
        partial(statsmodels_pairs, frame, list(permutations(two))),
        note=lambda _: more,
    )


def cases():
    yield from granger_tests()
    yield from windows()
    yield from rankings()
    yield from whole_files()
