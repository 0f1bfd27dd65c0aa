from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lagwise.metrics.sign_flips import family_wise, least_p_value, step_down


@given(st.integers(1, 8), st.integers(1, 6))
def test_p_values_equal_a_plain_count_of_all_flips(windows, assets):
    scores = np.random.default_rng(windows).normal(0.5, 1, (windows, assets))

    def z(rows):
        return rows.sum(axis=0) / np.sqrt((rows**2).sum(axis=0))

    flips = product([1, -1], repeat=windows)
    largest = np.array([np.abs(z(scores * np.c_[list(signs)])).max() for signs in flips])
    found, p = family_wise(scores)
    assert np.allclose(found, z(scores))
    assert np.allclose(p, (largest[:, None] >= np.abs(z(scores)) - 1e-12).mean(axis=0))


def test_a_steady_score_gets_the_least_p_value_and_an_absent_one_the_most():
    for windows in (6, 14, 40):
        _, p = family_wise(np.tile([1.0, 0.0], (windows, 1)))
        assert list(p) == [least_p_value(windows), 1]


def test_random_flips_hold_the_family_wise_level():
    rng = np.random.default_rng(0)
    least = [family_wise(rng.standard_t(3, (20, 30)), seed)[1].min() for seed in range(300)]
    assert 0.05 < np.mean(np.array(least) <= 0.1) < 0.15


def test_stepping_down_names_at_least_as_many_as_one_step_and_agrees_on_the_best():
    scores = np.random.default_rng(0).standard_normal((12, 6)) + np.linspace(0, 2, 6)
    single, stepped = family_wise(scores)[1], step_down(scores[:, None], np.zeros(1), 9_999)
    assert stepped.min() == single.min()
    assert (stepped <= single + 1e-3).all()
    assert (stepped < single).any()
