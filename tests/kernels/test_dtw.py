import os
import platform
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tslearn.metrics import cdist_dtw, dtw_path

from lagwise.core.arrays import seal
from lagwise.kernels import dtw
from tests.kernels.plain_dtw import best_path, lag_of, lags_from

LENGTHS = (2, 3, 4, 7, 21, 33, 63, 100, 252, 500)
SHAPES = sorted({(n, min(band, n - 1)) for n in LENGTHS for band in (0, 1, 2, 5, 20, 40, n)})


def noise(bars, assets):
    return seal(np.random.default_rng([bars, assets]).standard_t(4, (bars, assets)))


def within(band):
    return {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": band}


def assert_lags(returns, labels, band, find_path):
    paths = dtw.path_lags(returns, labels, band)
    for summary, expected in lags_from(find_path, returns, labels).items():
        found = dtw.lag_matrix(paths, len(labels), summary == "median")
        np.testing.assert_array_equal(found, expected)
        assert not np.signbit(found[found == 0]).any()


@pytest.mark.parametrize(("bars", "band"), SHAPES)
def test_distances_equal_tslearn(bars, band):
    returns = noise(bars, 11)
    expected = cdist_dtw(returns.T.copy(), **within(band))
    np.testing.assert_allclose(dtw.distances(returns, band), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("bars", "band"), SHAPES)
def test_lags_equal_those_on_tslearn_paths(bars, band):
    labels = np.array([0, 1, 0, 0, 2, 0, 0, 1, 0, 0, 0, 1, 0])
    assert_lags(
        noise(bars, 13), labels, band, lambda x, y: dtw_path(x.copy(), y.copy(), **within(band))[0]
    )


@pytest.mark.parametrize("assets", [*range(1, 19), 31, 32, 33, 65])
def test_every_pair_is_reached_whatever_the_number_of_assets(assets):
    returns = noise(6, assets)
    euclidean = np.linalg.norm(returns[:, :, None] - returns[:, None], axis=0)
    np.testing.assert_allclose(dtw.distances(returns, 0), euclidean, rtol=0, atol=1e-12)
    for groups in (1, 2, assets):
        assert_lags(returns, np.arange(assets) % groups, 3, partial(best_path, band=3))


@given(st.integers(2, 14), st.integers(2, 20), st.integers(0, 13), st.integers(0, 10**6))
def test_tied_paths_follow_the_rules(bars, assets, band, seed):
    rng, band = np.random.default_rng(seed), min(band, bars - 1)
    returns = seal(rng.integers(-1, 2, (bars, assets)).astype(float))
    assert_lags(returns, rng.integers(0, 3, assets), band, partial(best_path, band=band))


@pytest.mark.parametrize(
    ("offsets", "mode", "median"),
    [([0, 1, 1, 2, 2], 1, 1), ([0, 1, 1, -1, -1], 0, 0), ([0, -1, -1, -2, -1, 0, 0, 1], 0, -0.5)],
)
def test_the_reference_reads_tied_offsets_as_documented(offsets, mode, median):
    path = [(0, offset) for offset in offsets]
    assert (lag_of(path, "mode"), lag_of(path, "median")) == (mode, median)


def test_band_zero_allows_no_warping():
    returns = seal(np.array([[0.0, 1.0], [1.0, 0.0], [0.0, 0.0]]))
    assert dtw.distances(returns, 0)[0, 1] == np.sqrt(2)
    assert dtw.distances(returns, 1)[0, 1] == 1


DIGEST = """
import hashlib
import numpy as np
from lagwise.kernels import dtw, medoids

returns = np.random.default_rng(0).standard_t(4, (40, 150)).round(1)
returns.setflags(write=False)
digest = hashlib.sha256()
for band in (0, 5, 39):
    apart = dtw.distances(returns, band)
    _, labels = medoids.k_medoids(apart, 4)
    paths = dtw.path_lags(returns, labels, band)
    for found in (apart, labels, *(dtw.lag_matrix(paths, 150, m) for m in (False, True))):
        digest.update(found)
print(digest.hexdigest())
"""


WIDE = "+avx512f,-avx512f"  # the strips of AVX-512, without its instructions


@pytest.mark.parametrize(("cpu", "features"), [("generic", ""), ("haswell", ""), ("generic", WIDE)])
def test_other_cpus_give_the_same_bits(cpu, features, capsys):
    from llvmlite.binding import get_host_cpu_features

    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if cpu == "haswell" and not (on_x86 and get_host_cpu_features().get("avx2")):
        pytest.skip("this CPU cannot run code made for Haswell")
    exec(DIGEST, {})
    # With no features given, numba would add this CPU's own to those of the one named.
    environment = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    theirs = subprocess.check_output([sys.executable, "-c", DIGEST], env=environment, text=True)
    assert theirs == capsys.readouterr().out
