import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kurtosis

from lagwise import LaggedFactors, OptionError

shares = st.floats(0, 1)
models = st.builds(
    LaggedFactors,
    n_assets=st.integers(4, 30),
    n_bars=st.integers(2, 40),
    n_factors=st.integers(2, 4),
    max_lag=st.integers(0, 7),
    seed=st.integers(0, 99),
    negative=shares,
    mixed=shares,
    unrelated=shares,
)


def test_the_defaults_are_two_blocks_of_six_equal_lag_groups():
    model = LaggedFactors()
    assert model.returns().shape == (100, 120)
    assert model.labels.tolist() == [0] * 60 + [1] * 60
    assert model.lags.tolist() == np.repeat(np.arange(6), 10).tolist() * 2
    assert model.matrix[0, 59] == 5
    assert model.matrix[0, 119] == 0


def test_without_noise_a_lagger_repeats_its_leader_with_the_stated_sign():
    model = LaggedFactors(12, 30, noise=0, negative=0.5)
    returns = model.returns().to_numpy()
    assert model.opposed.any()
    for i, j in np.argwhere(model.related & (model.matrix >= 0)):
        lag, sign = int(model.matrix[i, j]), -1 if model.opposed[i, j] else 1
        np.testing.assert_array_equal(returns[lag:, j], sign * returns[: 30 - lag, i])


def test_lagged_covariances_are_those_of_the_stated_loadings():
    model = LaggedFactors(9, 40_000, 3, 2, noise=0.5, negative=0.3, mixed=0.5, unrelated=0.2)
    x = 100 * model.returns().to_numpy()
    loadings, lags = model.loadings, model.factor_lags
    for lag in range(3):
        meets = lags[None] - lags[:, None] == lag
        expected = (loadings[:, None] * loadings[None] * meets).sum(axis=2)
        if lag == 0:
            expected += np.diag(np.where(model.labels < 0, 1.25, 0.25))
        np.testing.assert_allclose(x[: len(x) - lag].T @ x[lag:] / len(x), expected, atol=0.05)


def test_tails_and_volatilities_change_nothing_else():
    fat = 100 * LaggedFactors(4, 40_000, tail_df=5).returns()
    np.testing.assert_allclose(fat.var(), 2, rtol=0.06)
    assert kurtosis(fat).min() > 1
    ratios = LaggedFactors(volatility_spread=0.5).returns() / LaggedFactors().returns()
    assert ratios.std().max() < 1e-12
    assert np.log(ratios.mean()).std() == pytest.approx(0.5, abs=0.1)


@given(models)
def test_the_truth_is_consistent(model):
    np.testing.assert_array_equal(model.matrix, -model.matrix.T)
    np.testing.assert_array_equal(model.opposed, model.opposed.T)
    assert not model.matrix[~model.related].any()
    assert np.abs(model.matrix).max() <= model.max_lag
    assert (model.labels < 0).sum() == round(model.unrelated * model.n_assets)
    assert not model.related[model.labels < 0].any()


def test_the_seed_alone_decides_the_draws():
    pd.testing.assert_frame_equal(LaggedFactors(seed=3).returns(), LaggedFactors(seed=3).returns())
    assert not LaggedFactors(seed=3).returns().equals(LaggedFactors(seed=4).returns())


def test_its_market_is_labelled_simulated_and_never_loses_everything():
    assert "simulated" in LaggedFactors().market().name
    assert LaggedFactors(noise=200).returns().min(axis=None) == -0.99


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_assets": 3, "n_factors": 4}, "n_factors is 4"),
        ({"n_factors": 1, "mixed": 0.5}, "needs n_factors of 2"),
        ({"noise": -1}, "noise is -1"),
        ({"tail_df": 2}, "tail_df is 2"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(OptionError, match=message):
        LaggedFactors(**options)


def test_a_partial_lag_spreads_part_of_a_move_over_its_bars():
    first, second, third = LaggedFactors(3, 50, 1, 2, noise=0, partial=0.4).returns().to_numpy().T
    np.testing.assert_allclose(second[1:], 0.8 * first[1:] + 0.2 * first[:-1])
    np.testing.assert_allclose(third[2:], 0.6 * first[2:] + 0.2 * (first[1:-1] + first[:-2]))
