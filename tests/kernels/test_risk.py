import numpy as np
import pytest

from lagwise.kernels.risk import LOADING_STATE, VOLATILITY_STATE, track_loadings, track_volatility


def risk_of(returns):
    volatility = track_volatility(returns, np.zeros((returns.shape[1], VOLATILITY_STATE)))
    return volatility, track_loadings(
        returns, volatility, np.zeros((len(returns.T), LOADING_STATE))
    )


@pytest.mark.parametrize("loadings", [[0.7, 0.7], [0.6] * 15 + [-0.6] * 5, [0.0] * 20])
def test_volatilities_and_correlations_are_recovered(loadings):
    rng, loadings = np.random.default_rng(0), np.array(loadings)
    sizes = np.geomspace(0.001, 0.05, len(loadings))
    own = rng.standard_normal((4_000, len(sizes))) * np.sqrt(1 - loadings**2)
    volatility, found = risk_of(sizes * (own + loadings * rng.standard_normal((4_000, 1))))
    np.testing.assert_allclose(volatility[100:].mean(axis=0), sizes, rtol=0.05)
    errors = np.outer(found[-1], found[-1]) - np.outer(loadings, loadings)
    assert np.abs(errors[np.triu_indices(len(sizes), 1)]).max() < 0.08


def test_a_shock_to_the_others_raises_an_asset_that_has_not_moved_yet():
    returns = np.random.default_rng(0).normal(0, 0.01, (300, 10))
    returns[-1] = [0.0] + [0.1] * 9
    volatility = risk_of(returns)[0]
    assert np.isnan(volatility[:9]).all()
    assert volatility[-1, 0] > 1.3 * volatility[-2, 0]
