import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lagwise.core.answers import LeadLag
from lagwise.kernels.lag_counts import LONGEST, count_lags


@pytest.mark.parametrize("said", [(), ("labels",), ("observed",), ("labels", "observed")])
@given(st.integers(1, 40), st.sampled_from([0.1, 3, 1e3, 1e30]), st.integers(0, 10**6))
def test_each_measured_pair_is_counted_once_at_its_nearest_half_bar(said, n, scale, seed):
    rng = np.random.default_rng(seed)
    lags, seen = np.triu(rng.normal(0, scale, (n, n)), 1), np.triu(rng.random((n, n)) < 0.4, 1)
    known = {"labels": rng.integers(-1, 4, n), "observed": seen | seen.T}
    found = LeadLag(tuple(map(str, range(n))), lags - lags.T, **{k: known[k] for k in said})
    halves = np.rint(2 * np.abs(lags[np.triu(found.measured_pairs())])).clip(max=LONGEST)
    counts = count_lags(found.matrix, found.labels, found.observed)
    np.testing.assert_array_equal(counts, np.bincount(halves.astype(int), minlength=1))
