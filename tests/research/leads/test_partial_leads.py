"""The default of `lw.leaders`: partial leads, their signs, and what must not pass for one."""

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from benchmarks import study_real_leads
from benchmarks.study_false_leads import lead_free, slow_in_degrees


def dated(columns):
    frame = pd.DataFrame(columns)
    return 0.01 * frame.set_axis(pd.bdate_range("2000-01-03", periods=len(frame)))


def echo(beta, lag=1, bars=500, seed=0):
    """B makes half of A's move at once, and `beta` of it later."""
    a, noise = np.random.default_rng(seed).standard_normal((2, bars + lag))
    return dated({"A": a[lag:], "B": 0.5 * a[lag:] + beta * a[:-lag] + noise[lag:]})


def of_all(frame, *more, **options):
    return lw.leaders(frame, *more, start="2000", **options)


@pytest.mark.parametrize(("beta", "lag"), [(0.3, 1), (-0.3, 1), (0.3, 4), (-0.3, 3)])
def test_a_partial_lead_is_found_with_its_lag_and_sign(beta, lag):
    found = of_all(echo(beta, lag, bars=1000))
    assert (found.leaders, found.laggers) == (["A"], ["B"])
    assert found.table["lag"].tolist() == [-lag, lag]
    sign = "negative" if beta < 0 else "positive"
    assert found.pairs.iloc[0, :4].tolist() == ["A", "B", lag, sign]
    assert found.opposed.loc["A", "B"] == ("negative" in found.verdict) == (beta < 0)


@pytest.mark.parametrize("detector", ["levy-area", {"name": "ccf", "variant": "lag-one"}, None])
@pytest.mark.parametrize("seed", range(5))
def test_a_negative_lead_is_never_read_backward(detector, seed):
    frame = echo(-0.3, bars=2000, seed=seed)
    found = of_all(frame, detector)
    assert (found.leaders, found.laggers) == (["A"], ["B"])
    assert set(found.table["sign"]) == {"negative"}
    one = lw.detect(frame, detector or "granger")
    assert one.matrix.loc["A", "B"] > 0
    assert one.opposed.loc["A", "B"]


def test_each_factor_has_its_own_leaders_and_lag():
    rng = np.random.default_rng(0)
    columns = {}
    for name, (lag, beta) in {"a": (1, 0.3), "b": (3, 0.3), "c": (2, -0.3)}.items():
        factor = rng.standard_normal(1500 + lag)
        for number in range(3):
            columns[f"{name}-fast{number}"] = factor[lag:] + 0.5 * rng.standard_normal(1500)
            slow = 0.6 * factor[lag:] + beta * factor[:-lag]
            columns[f"{name}-slow{number}"] = slow + 0.5 * rng.standard_normal(1500)
    table = of_all(dated(columns)).table
    for name, row in table.iterrows():
        assert row["role"] == ("leads" if "fast" in name else "lags")
        assert abs(row["lag"]) == {"a": 1, "b": 3, "c": 2}[name[0]]
        assert (row["sign"] == "negative") == (name[0] == "c")


def test_a_lead_too_faint_for_any_pair_shows_against_the_average():
    model = lw.LaggedFactors(40, 500, 1, max_lag=1, partial=0.12, noise=0.7, seed=1)
    found = of_all(model.returns())
    assert found.pairs.empty
    assert found.laggers
    assert set(found.laggers) <= set(model.assets[20:])
    assert set(found.leaders) <= set(model.assets[:20])


def bouncing(seed):
    """Prices with no lead, some of which are seen through more bid-ask noise than others."""
    frame = lead_free(seed, 0.0, assets=8)
    sides = np.random.default_rng([seed, 1]).choice([-0.01, 0.01], (len(frame) + 1, 8))
    return frame + np.diff(sides, axis=0) * np.linspace(0, 1, 8)


def stormy(seed):
    """Fat tails, and a volatility that all share and that lasts."""
    rng = np.random.default_rng([seed, 2])
    mood = np.exp(np.convolve(rng.standard_normal(271), np.full(20, 0.2), "valid"))
    return (
        lead_free(seed, 0.0, assets=8).mul(0.3 * mood * rng.standard_t(5, 252), axis=0).clip(-0.9)
    )


@pytest.mark.parametrize(
    "market", [stormy, bouncing, lambda s: lead_free(s, 0.5, 8), lambda s: slow_in_degrees(s, 8)]
)
def test_what_is_no_lead_is_called_one_at_about_the_stated_rate(market):
    wrong = sum(lw.leaders(market(seed)).table["role"].any() for seed in range(120))
    assert 1 <= wrong <= 13


def test_a_return_that_spans_a_gap_fakes_no_lead():
    prices = (1 + lead_free(0, 0.0, assets=4, bars=4000)).cumprod()
    prices.iloc[np.random.default_rng(0).random(4000) < 0.12, 0] = np.nan
    market = lw.Market.from_prices(prices)
    assert "No significant lead" in of_all(market).verdict
    assert not lw.pair(market, "S1", "S0").leads


def test_weekends_of_stocks_beside_coins_fake_no_lead():
    returns = lead_free(0, 0.0, assets=6, bars=2000)
    prices = (1 + returns.set_axis(pd.date_range("2000-01-03", periods=2000))).cumprod()
    prices.iloc[prices.index.day_of_week > 4, :3] = np.nan
    market = lw.Market.from_prices(prices)
    found = of_all(market)
    assert len(found.table) == 6
    assert "No significant lead" in found.verdict
    assert not lw.pair(market, "S5", "S0").leads
    assert lw.pair(market, "S4", "S5").observations == 1999


def test_assets_may_list_and_delist():
    frame = echo(0.4, bars=1200).assign(stale=0.0, empty=np.nan)
    frame.iloc[:300, 0] = frame.iloc[-200:, 1] = np.nan
    found = of_all(frame)
    assert (found.leaders, found.laggers) == (["A"], ["B"])
    assert "stale, empty" in found.notes[-1]
    assert found.table.loc["A", "windows"] < found.table.loc["B", "windows"] < found.windows


def test_too_few_bars_are_ranked_but_not_tested():
    found = lw.leaders(echo(0.5, bars=10))
    assert found.table["p_value"].isna().all()
    assert found.verdict.startswith("Not tested")


def test_frames_of_either_library_are_read_as_returns():
    polars = pytest.importorskip("polars")
    frame = echo(0.3).rename_axis("date")
    other = polars.from_pandas(frame.reset_index())
    pd.testing.assert_frame_equal(lw.leaders(other).table, lw.leaders(frame).table)
    assert lw.pair(other, "A", "B").beta == lw.pair(frame, "A", "B").beta
    assert lw.detect(other, "granger").matrix.equals(lw.detect(frame, "granger").matrix)


def test_dtw_by_name_fits_a_market_of_two():
    found = lw.leaders(lw.LaggedFactors(2, 300, 1, 2, noise=0.2).market(), "dtw-kmedoids")
    assert found.leaders == ["S000"]
    assert found.measured.to_numpy().tolist() == [[False, True], [True, False]]


def test_results_show_their_verdict_in_few_lines():
    frame = echo(0.5).rename(columns={"A": "<b>"})
    for found in (lw.leaders(frame), lw.pair(frame, "<b>", "B"), lw.detect(frame, "granger")):
        assert "<b>" in repr(found)
        assert len(repr(found).splitlines()) < 12
        assert "&lt;b&gt;" in found._repr_html_()


@pytest.mark.realdata
def test_large_stocks_lead_in_most_single_years(real_data):
    deciles = study_real_leads.returns_in("size_deciles_returns.parquet", kind="returns")
    years = [lw.leaders(deciles.loc[str(year)]) for year in range(1964, 1988)]
    assert sum("ME10" in one.leaders and "ME01" in one.laggers for one in years) >= 16
    assert not any("ME01" in one.leaders or "ME10" in one.laggers for one in years)
