import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import circulant

import lagwise as lw
from benchmarks import study_wavelets as study
from lagwise.core.scale import Scale
from lagwise.research.clusters.wavelets import wavelets
from lagwise.structure.wavelet_sample import effective_size, volatility_inflation
from tests.core.test_scale import pyramid


@pytest.fixture
def returns():
    return study.market(np.random.default_rng(1), "normal", assets=5, correlation=0.3) / 100


def clean(frame, level):
    return pyramid(frame.to_numpy(), "sym4", level)[7 * (2**level - 1) :]


def test_moments_are_those_of_the_boundary_free_coefficients_about_zero(returns):
    found, moves = wavelets(returns)[3], clean(returns, 3)
    covariance = moves.T @ moves / len(moves)
    deviations = np.sqrt(covariance.diagonal())
    np.testing.assert_allclose(found.variance["value"], deviations**2)
    np.testing.assert_allclose(found.covariance.value, covariance)
    np.testing.assert_allclose(
        found.correlation.value, covariance / deviations / deviations[:, None]
    )
    assert list(found.variance.index) == list(returns.columns)


@pytest.mark.parametrize("given", [["M"], ["M", "A1"], ["A4", "M", "A1"]])
def test_partial_correlation_is_that_of_regression_residuals(returns, given):
    others = returns.drop(columns=given)
    moves, controls = clean(others, 2), clean(returns[given], 2)
    left = moves - controls @ np.linalg.lstsq(controls, moves)[0]
    left /= np.linalg.norm(left, axis=0)
    expected = pd.DataFrame(left.T @ left, others.columns, others.columns)
    pd.testing.assert_frame_equal(wavelets(returns, given)[2].partial.value, expected, atol=1e-12)


def test_a_repeated_or_constant_conditioning_series_changes_nothing(returns):
    more = wavelets(returns.assign(N=2 * returns["M"], cash=1e-4), ["M", "N", "cash"])
    expected = wavelets(returns, "M")[2].partial.pairs()
    pd.testing.assert_frame_equal(more[2].partial.pairs(), expected)


def test_p_values_and_intervals_follow_from_the_degrees_of_freedom(returns):
    pairs = wavelets(returns, "M", confidence=0.9)[4].partial.pairs()
    t = pairs["value"] * np.sqrt(pairs["freedom"] / (1 - pairs["value"] ** 2))
    np.testing.assert_allclose(pairs["p_value"], 2 * stats.t.sf(abs(t), pairs["freedom"]))
    rejected = pairs["p_value"] < 0.1
    assert 0 < rejected.sum() < len(pairs)
    assert rejected.equals(pairs["low"] * pairs["high"] > 0)


@pytest.mark.parametrize("boundary", ["drop", "periodic"])
@pytest.mark.parametrize("level", [1, 3, 5])
def test_effective_size_equals_that_of_the_transform_as_a_matrix(level, boundary):
    scale = Scale(level, boundary=boundary)
    matrix = circulant(pyramid(np.eye(250)[0], "sym4", level))[-scale.count(250) :]
    overlap = matrix @ matrix.T
    expected = overlap.trace() ** 2 / (overlap**2).sum()
    assert effective_size(scale, 250) == pytest.approx(expected)


@pytest.mark.parametrize(("boundary", "bars"), [("drop", 300), ("periodic", 300), ("periodic", 75)])
def test_volatility_inflation_equals_its_sum_over_lags(boundary, bars):
    values = study.market(np.random.default_rng(0), "shared volatility", 2).to_numpy()[:bars]
    scale = Scale(2, boundary=boundary)
    transform = circulant(pyramid(np.eye(bars)[0], "sym4", 2))[-scale.count(bars) :]
    overlap = (transform @ transform.T) ** 2
    z = stats.zscore(values if scale.periodic else values[10:-11])  # the filter's centre lags by 11
    u, shared = z**2 - 1, np.corrcoef(z.T) ** 2
    count, lags = len(z), np.subtract.outer(*[np.arange(len(z))] * 2)
    taper = 1 if scale.periodic else 1 - abs(lags) / count
    other_bars = u.T @ (overlap * taper * (lags != 0)) @ u
    same_bar = overlap[0, 0] * (u.T @ u - 2 * count * shared) / (1 + shared)
    expected = 1 + (other_bars + same_bar) / overlap.sum()
    np.testing.assert_allclose(volatility_inflation(scale, values), expected)


@pytest.mark.parametrize("noise", ["normal", "fat tails", "shared volatility"])
def test_about_five_percent_of_true_nulls_are_rejected_at_every_level(noise):
    rates = study.rejections(noise, markets=80, seed=1)
    assert rates["lagwise"].between(0.03, 0.065).all(), rates
    assert (rates["coefficients - 3"] > 0.12).all()
    if noise == "shared volatility":
        assert (rates["effective size - 2"] > 0.07).all()


def test_intervals_hold_the_truth_about_95_times_in_100():
    held = study.coverage("normal", markets=80, seed=1)
    assert held.mean().between(0.925, 0.975).all(), held
    assert held.min().min() > 0.88


def test_a_level_worth_under_ten_observations_has_values_but_no_tests(returns):
    table = wavelets(returns, "M").pair("A0", "A1")
    assert list(table.index) == [1, 2, 3, 4, 5, 6]
    expected = wavelets(returns, "M")[3].partial
    for name, value in table.loc[3].items():
        assert getattr(expected, name).loc["A1", "A0"] == pytest.approx(value)
    assert table.loc[:5].notna().all().all()
    assert table.loc[6].notna().tolist() == [True, False, False, False, False]


def test_the_variances_of_all_levels_add_up_to_that_of_the_series(returns):
    block = returns.iloc[:512]
    by_level = wavelets(block, wavelet="haar", boundary="periodic").variance["value"]
    np.testing.assert_allclose(by_level.groupby("asset").sum(), block.var(ddof=0))


def test_an_asset_with_nothing_of_its_own_has_no_partial_correlation(returns):
    found = wavelets(returns.assign(cash=1e-4, fund=2 * returns["M"] + 1e-4), "M")[2]
    undefined = found.partial.value.isna().all()
    assert list(undefined.index[undefined]) == ["cash", "fund"]
    assert found.variance.loc["cash", "value"] == 0
    expected = wavelets(returns, "M")[2].partial.pairs()
    pd.testing.assert_frame_equal(found.partial.pairs().dropna(), expected)


def test_a_market_conditions_on_its_index(returns):
    dated = returns.set_axis(pd.bdate_range("2020-01-01", periods=len(returns)))
    found = wavelets(lw.Market.from_returns(dated, index="M"))
    pd.testing.assert_frame_equal(found.summary, wavelets(returns, "M").summary)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": 7}, "892 bars|893 bars"),
        ({"levels": []}, "levels is"),
        ({"given": "m"}, "not a column"),
        ({"confidence": 95}, "confidence is 95"),
        ({"level": 3}, 'Did you mean "levels"'),
        ({"window": 5}, "Level 1 of la8 needs"),
    ],
)
def test_bad_arguments_are_refused(returns, options, message):
    with pytest.raises(lw.LagwiseError, match=message):
        wavelets(returns, **options)
