import numpy as np
import pandas as pd
import polars as pl
import pytest

import lagwise as lw
from lagwise.strategies import GivenScores, GivenWeights
from tests.engine.samples import FREE, daily, ragged_prices


def noise(bars=300, assets=30, seed=0):
    values = np.random.default_rng(seed).normal(0, 0.01, (bars, assets))
    return daily(values).rename(columns=lambda n: f"S{n:02}")


RETURNS = noise()
MARKET = lw.Market.from_returns(RETURNS)
SCORES = noise(seed=1).ewm(span=10).mean()


def run(strategy, market=MARKET, execution=FREE, **more):
    options = {"execution": execution, "placebo": 0, "ladders": False} | more
    return lw.backtest(lw.Plan(strategy, **options), market)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [-0.5, 0, 0, 0, 0.5, 0]),
        ({"quantile": 0.4}, [-0.25, -0.25, 0, 0.25, 0.25, 0]),
        ({"quantile": 0.4, "long_only": True}, [0, 0, 0, 0.5, 0.5, 0]),
        ({"quantile": None}, np.array([-2, -1, 0, 1, 2, 0]) / 6),
        ({"quantile": None, "long_only": True}, np.array([0, 0, 0, 1, 2, 0]) / 3),
    ],
)
def test_a_high_score_is_bought(options, expected):
    scores = daily([[-3, 0, 1, 2, 90, np.nan]]).set_axis(RETURNS.columns[:6], axis=1)
    held = run(GivenScores(scores, **options)).weights.iloc[0, :6]
    np.testing.assert_allclose(held, expected)


def test_the_index_and_assets_with_no_price_take_no_part():
    prices = ragged_prices()
    scores = prices.isna().astype(float).assign(IDX=9.0, GONE=9.0) + np.arange(14) / 100
    result = run(GivenScores(scores), lw.Market.from_prices(prices, "IDX"))
    assert result.weights.iloc[1].nlargest(2).index.tolist() in (["A10", "A11"], ["A11", "A10"])
    assert not result.weights["IDX"].any()
    assert "GONE" in result.warnings[0]


def test_a_row_that_scores_almost_nothing_is_mentioned():
    scores = SCORES.copy()
    scores.loc["2020-02-03", "S03":] = np.nan
    assert (
        "far fewer assets than the row before (2020-02-03)" in run(GivenScores(scores)).warnings[0]
    )


def test_a_row_dated_on_a_weekend_is_used_at_the_next_close():
    scores = SCORES.iloc[:1].set_axis(pd.DatetimeIndex(["2020-02-29"]))
    assert run(GivenScores(scores)).record.start == pd.Timestamp("2020-03-02")
    named = GivenScores(scores.set_axis(pd.DatetimeIndex(["2020-03-01"])), period="monthly")
    assert run(named).record.start == pd.Timestamp("2020-03-31")


@pytest.mark.parametrize("delay", [0, 2])
def test_ic_quantiles_and_turnover_are_those_of_pandas(delay):
    prices = ragged_prices(assets=24).drop(columns="IDX")
    scores = noise(*prices.shape, 2).set_axis(prices.columns, axis=1).ewm(span=5).mean()
    market = lw.Market.from_prices(prices)
    result = run(GivenScores(scores, horizons=(1, 7)), market, lw.Execution(delay))
    chosen = pd.DataFrame(market.past.choosable, prices.index, prices.columns)
    known = scores.where(chosen & prices.shift(-delay).notna()).dropna(how="all")
    buckets = known.apply(lambda row: pd.qcut(row, 5, labels=False) + 1, axis=1)
    for bars in (1, 7):
        ahead = prices.ffill().pct_change(bars).shift(-bars - delay).where(known.notna())
        ic = known.corrwith(ahead.loc[known.index], axis=1, method="spearman")
        np.testing.assert_allclose(result.record.ranks["ic"][bars], ic, atol=1e-12)
        assert result.ic.loc[bars, "ic"] == pytest.approx(ic.mean())
        above = ahead.sub(ahead.mean(axis=1), axis=0)
        means = [above.where(buckets == q).mean(axis=1).mean() for q in range(1, 6)]
        np.testing.assert_allclose(result.quantile_returns[bars], means, atol=1e-12)
    top, ranks = buckets == 5, known.rank(axis=1)
    new = (top & ~top.shift(fill_value=False)).sum(axis=1) / top.sum(axis=1)
    expected = np.c_[new, ranks.corrwith(ranks.shift(), axis=1)][1:]
    np.testing.assert_allclose(result.rank_turnover[["top", "autocorrelation"]], expected)
    assert result.metrics["ic"] == result.ic.loc[1, "ic"]


def test_ic_and_quantile_returns_are_those_of_alphalens():
    pytest.importorskip("alphalens")
    from benchmarks.bench_signals import by_alphalens, by_lagwise

    prices, scores = 100 * (1 + RETURNS).cumprod(), SCORES.iloc[:100]
    (ic, means), (their_ic, their_means) = by_lagwise(scores, prices), by_alphalens(scores, prices)
    np.testing.assert_allclose(ic["ic"], their_ic.mean(), atol=1e-12)
    np.testing.assert_allclose(means, their_means, atol=1e-12)


def test_random_scores_pass_the_placebo_by_chance_and_real_ones_pass_it():
    market, drifts = lw.Market.from_returns(RETURNS.iloc[:120]), np.linspace(0, 0.004, 30)
    drifting = lw.Market.from_returns(RETURNS.iloc[:120] + drifts)
    for tested in (market, drifting):
        results = (
            run(GivenScores(noise(120, seed=seed).cumsum()), tested, placebo=19, seed=seed)
            for seed in range(1, 101)
        )
        assert 1 <= sum(r.metrics["placebo_p_value"] <= 0.05 for r in results) <= 11
    real = run(GivenScores(SCORES + 0.05 * RETURNS.shift(-1)), placebo=99)
    assert "evidence that the signal adds something" in real.verdict
    assert not real.appraisal.doubts


def best_only(future):
    return future.eq(future.max(axis=1), axis=0).astype(float)


@pytest.mark.parametrize("delay", [0, 1])
@pytest.mark.parametrize(
    "signal",
    [
        GivenScores,
        lambda future: GivenScores(future + 2 * noise(seed=5)),
        lambda future: GivenScores(-future),
        lambda future: GivenWeights(np.sign(future) / 30),
        lambda future: GivenWeights(best_only(future)),
        lambda future: GivenWeights((future[["S00"]] > 0).astype(float)),
    ],
)
def test_a_signal_that_knows_the_bar_it_first_earns_is_called_out(signal, delay):
    def doubts(ahead):
        result = run(signal(RETURNS.shift(-ahead)), execution=lw.Execution(delay))
        assert result.verdict.startswith("Likely look-ahead") == (ahead == delay + 1)
        return result.appraisal.doubts

    assert "look-ahead" in doubts(delay + 1)
    assert "look-ahead" not in doubts(delay)


def test_a_months_return_dated_at_its_start_is_called_out():
    returns = noise(600)
    scores = returns.resample("MS").sum()
    market = lw.Market.from_returns(returns)
    assert "look-ahead" in run(GivenScores(scores), market).appraisal.doubts
    assert "look-ahead" not in run(GivenScores(scores, period="monthly"), market).appraisal.doubts


def test_holding_what_drifts_is_no_look_ahead_and_a_search_heeds_one():
    rising = lw.Market.from_returns(RETURNS + 0.02)
    assert "look-ahead" not in run(GivenWeights(RETURNS * 0 + 1 / 30), rising).appraisal.doubts
    plan = lw.Plan(GivenScores(RETURNS.shift(-2)))
    swept = lw.sweep(plan, MARKET, {"strategy.quantile": [0.1, 0.3]})
    assert not swept.real
    assert "Likely look-ahead" in swept.verdict


def test_look_ahead_in_one_part_of_a_blend_is_called_out():
    parts = {"honest": GivenScores(SCORES), "seer": GivenScores(RETURNS.shift(-1))}
    assert '"seer"' in run(lw.strategies.Blend(parts)).appraisal.doubts["look-ahead"]


def test_an_open_fill_is_judged_from_that_open():
    closes = 100 * (1 + RETURNS).cumprod()
    opens = closes / (1 + noise(seed=3))
    fields = {"open": opens, "high": closes * 2, "low": closes / 2, "close": closes}
    market = lw.read_market(pd.concat(fields, axis=1))
    scores = opens.pct_change().shift(-2)
    result = run(GivenScores(scores), market, lw.Execution(fill="open"))
    assert result.metrics["ic"] == pytest.approx(1)


def test_long_frames_polars_and_files_are_the_same_scores(tmp_path):
    scores = SCORES.round(2).iloc[:40].rename_axis(index="date", columns="asset")
    long = scores.stack().rename("score")
    scores.to_csv(tmp_path / "wide.csv")
    long.to_csv(tmp_path / "long.csv")
    long.reset_index().assign(other=1.5).to_parquet(tmp_path / "two.parquet")
    forms = [long, long.reset_index(), pl.from_pandas(scores.reset_index())]
    forms += [pl.from_pandas(long.reset_index()), tmp_path / "wide.csv", str(tmp_path / "long.csv")]
    strategies = [GivenScores(form) for form in forms]
    with pytest.raises(lw.DataError, match=r"--set '?strategy\.reading\.column="):
        GivenScores(tmp_path / "two.parquet")
    strategies.append(GivenScores(file=tmp_path / "two.parquet", reading={"column": "score"}))
    expected = run(GivenScores(scores)).returns
    for strategy in strategies:
        assert run(strategy).returns.equals(expected)


def test_a_stored_run_keeps_its_ic_and_its_sheet_shows_it(tmp_path):
    result = run(GivenScores(SCORES))
    lw.save_run(result, tmp_path / "run")
    again = lw.load_run(tmp_path / "run")
    pd.testing.assert_frame_equal(again.ic, result.ic)
    pd.testing.assert_frame_equal(again.quantile_returns, result.quantile_returns)
    assert "Returns by quantile" in (tmp_path / "run" / "tearsheet.html").read_text()
    with pytest.raises(lw.OptionError, match="does not keep a frame"):
        lw.load_scenario(tmp_path / "run")


@pytest.mark.parametrize(
    ("make", "sizing", "message"),
    [
        (lambda: GivenScores(SCORES, quantile=0.6), {}, "at most 0.5"),
        (lambda: GivenScores(SCORES.add_suffix(".US")), {}, "Spell them alike"),
        (lambda: GivenScores(SCORES, long_only=True), {"neutral": "dollar"}, "long_only"),
        (lambda: GivenScores(SCORES, long_only=True), {"max_weight": 0.1}, "only 60% of equity"),
        (lambda: GivenWeights(SCORES.abs()), {"neutral": "beta"}, "no given weight is short"),
        (lambda: GivenScores(SCORES, reading={"top": 3}), {}, "reading.top is not an option"),
    ],
)
def test_what_cannot_work_is_refused(make, sizing, message):
    with pytest.raises(lw.LagwiseError, match=message):
        run(make(), sizing=lw.Sizing(**sizing))
