from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from lagwise.core.errors import DataError, OptionError
from lagwise.core.forecast import Forecast, Horizon
from lagwise.core.window import Window
from lagwise.detectors import CCF, DTWKMedoids
from lagwise.forecasters import FactorRidge, FromLeaders, factors, regress

NEXT = Horizon((0, 1, 2))
NAMES = tuple("ABCDEF")


def led(bars=3_000, seed=0, slope=0.5):
    """A leads B and C by a bar, and D leads E. F is alone."""
    returns = np.random.default_rng(seed).normal(0, 0.01, (bars, 6))
    returns[1:, [1, 2, 4]] += slope * returns[:-1, [0, 0, 3]]
    return Window(NAMES, returns)


def response(forecast, shocked):
    """Each asset's forecast for the next bar, per unit of a shock in the last one."""
    recent = np.zeros((forecast.lookback, len(forecast.assets) + 1))
    recent[-1, shocked] = 0.01
    return forecast.predict(recent)[0][:, 0] / 0.01


def test_an_outcome_runs_from_one_fill_to_the_next():
    rng = np.random.default_rng(0)
    opens, closes = np.exp(rng.normal(0, 1e-4, (2, 30, 2)))
    returns, gaps = closes[1:] / closes[:-1] - 1, opens[1:] / closes[:-1] - 1
    for at_open, prices in ((False, closes[1:]), (True, opens[1:])):
        horizon = Horizon((1, 2, 5), at_open)
        expected = [prices[b:][:24] / prices[a:][:24] - 1 for a, b in pairwise(horizon.fills)]
        found = horizon.outcomes(returns, gaps)
        np.testing.assert_allclose(found, np.stack(expected, axis=-1), atol=3e-7)


@pytest.mark.parametrize(
    "forecaster",
    [
        FactorRidge(6, lags=2),
        FromLeaders(["A", "D"]),
        FromLeaders({"B": "A", "C": ["A"], "E": {"D": 2}, "absent": "A"}),
        FromLeaders(pd.DataFrame({"Leader": ["A", "A", "D"], "Follower": ["B", "C", "E"]})),
        FromLeaders(CCF()),
    ],
)
def test_planted_slopes_are_found(forecaster):
    forecast = forecaster.fit(led(), NEXT)
    np.testing.assert_allclose(response(forecast, 0), [0, 0.5, 0.5, 0, 0, 0], atol=0.1)
    np.testing.assert_allclose(response(forecast, 3), [0, 0, 0, 0, 0.5, 0], atol=0.1)


def test_a_detector_that_answers_in_bars_can_choose_the_leaders():
    rng = np.random.default_rng(0)
    factor = rng.normal(0, 0.01, 402)
    returns = np.column_stack([factor[2:]] * 3 + [factor[1:-1]] * 3) + rng.normal(0, 1e-3, (400, 6))
    forecast = FromLeaders(DTWKMedoids(n_clusters=1), window=60).fit(Window(NAMES, returns), NEXT)
    np.testing.assert_allclose(response(forecast, [0, 1, 2]), [0, 0, 0, 1, 1, 1], atol=0.05)


def test_the_index_can_lead():
    returns = led().returns
    window = Window(NAMES[1:], returns[:, 1:], returns[:, 0], "A")
    forecast = FromLeaders(["A"]).fit(window, NEXT)
    np.testing.assert_allclose(response(forecast, -1), [0.5, 0.5, 0, 0, 0], atol=0.06)


def test_own_history_uses_no_other_asset():
    forecast, recent = FactorRidge().fit(led(), NEXT), np.zeros((16, 7))
    recent[:, 0] = 0.01
    full, own = forecast.predict(recent)
    assert own[0].all()
    assert not own[1:].any()
    assert full[1:].all()


def test_noise_is_shrunk_far_below_least_squares():
    window = Window(tuple(map(str, range(30))), np.random.default_rng(1).normal(0, 0.01, (800, 30)))
    plain = regress(window, NEXT, factors(window, 3), lambda x, y: np.linalg.lstsq(x, y)[0])
    assert (
        np.square(FactorRidge().fit(window, NEXT).slopes).sum()
        < 0.1 * np.square(plain.slopes).sum()
    )


def test_a_drift_is_not_taken_for_a_lead():
    returns = np.random.default_rng(2).normal(0.01, 0.01, (2_000, 6))
    forecast = FactorRidge().fit(Window(NAMES, returns), NEXT)
    assert np.abs(forecast.predict(np.full((16, 7), 0.01))[0]).max() < 1e-3


def test_the_compiled_forecast_is_the_documented_sum_in_any_block():
    forecast = FromLeaders(["A"], lags=4).fit(led(), NEXT)
    returns, ends = np.random.default_rng(3).normal(0, 0.01, (40, 7)), np.arange(4, 41)
    together = forecast.along(returns, ends)
    np.testing.assert_array_equal(together, Forecast.along(forecast, returns, ends))
    series = (returns[:, 2], returns[:, 0] * forecast.weights[0] * forecast.scales[2])
    inputs = [x for s in series for x in (s[-1], s[-2], (s[-3] + s[-4]) / np.sqrt(2))]
    np.testing.assert_allclose(together[0, -1, 2], forecast.slopes[2] @ inputs)


def test_links_are_read_from_a_file(tmp_path):
    (file := tmp_path / "links.csv").write_text("follower,leader,weight\nNA, 007,0.5\n")
    assert FromLeaders(links=str(file)).links == {"NA": {"007": 0.5}}


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (FromLeaders, OptionError, "and has none"),
        (lambda: FromLeaders(["A"], detector=CCF()), OptionError, "has leaders and detector"),
        (lambda: FromLeaders(pd.DataFrame({"a": ["A"], "b": ["B"]})), DataError, "Name two"),
        (lambda: FromLeaders({"B": {"A": "much"}}), DataError, "must be a number"),
        (lambda: FromLeaders(links="no-such-file.csv"), DataError, "cannot be read"),
        (lambda: FromLeaders(["Z"]).check_market(NAMES, None), OptionError, "not in the market"),
        (lambda: FromLeaders({"Z": "A"}).check_market(NAMES, None), OptionError, "No link joins"),
        (lambda: FactorRidge().fit(led(30), NEXT), DataError, "It needs 38"),
        (lambda: Horizon((0, 1), opens=True), OptionError, "from 1 up"),
    ],
)
def test_mistakes_are_named(make, error, words):
    with pytest.raises(error, match=words):
        make()
