"""The forecasting strategy, from bars to verdict."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import lagwise as lw
from lagwise.core.protocols import Strategy
from lagwise.strategies import LeadLagForecast

MODEL = lw.PartialLeads(n_assets=10, n_bars=2_400, late=0.8, noise=0.5, spread_bps=6)
MARKET = MODEL.market()
STRATEGY = LeadLagForecast(window=600, every=600)
REAL = lw.Execution(fill="open", cost_bps=3, spread_bps="estimate")
LIMITED = replace(REAL, capital=1e5, max_participation=0.05, impact=0.1)


def run(strategy=STRATEGY, market=MARKET, execution=REAL, sizing=None, judged=False):
    plan = lw.Plan(strategy, sizing or lw.Sizing(), execution, 39 * judged, ladders=judged)
    return lw.backtest(plan, market, workers=1, cache=False)


@pytest.fixture(scope="module")
def result():
    return run(judged=True)


def test_a_real_lead_answers_all_four_questions(result):
    figures = result.metrics
    assert figures["ic"] > figures["own_ic"] + 0.1
    assert max(figures[key] for key in ("lead_p_value", "placebo_p_value", "p_value")) < 0.05
    assert figures["sharpe"] > figures["own_sharpe"]
    assert 1e4 < figures["capacity"] < 1e9
    for words in ("A real lead:", "Profitable after costs", "random rankings", "halves at"):
        assert words in result.verdict


def test_the_sheet_and_a_stored_run_show_the_skill(result, tmp_path):
    lw.save_run(result, tmp_path / "run")
    stored = lw.load_run(tmp_path / "run")
    assert stored.appraisal.sharpe_by_capital == result.appraisal.sharpe_by_capital
    stored.tearsheet(tmp_path / "sheet.html")
    page = (tmp_path / "sheet.html").read_text("utf-8")
    titles = ("Skill by horizon", "Skill by period", "Skill by asset", "Realised against forecast")
    assert all(title in page for title in (*titles, "Sharpe ratio by capital"))


def test_forecasts_are_as_large_as_what_follows(result):
    bins = result.record.calibration
    side = np.sign(bins["forecast"])
    assert (side @ bins["realised"]) / (side @ bins["forecast"]) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("cost", [60, 2_000])
def test_a_lead_below_its_costs_is_a_verdict_of_its_own(cost):
    found = run(execution=replace(REAL, cost_bps=cost))
    assert found.verdict.startswith("A real lead, too small to pay its costs")


def test_each_rung_is_the_run_with_those_terms(result):
    record = result.record
    dearer = run(execution=replace(REAL, cost_bps=10))
    np.testing.assert_array_equal(record.by_cost[10.0], dearer.returns)
    assert dearer.metrics["turnover"] < 0.5 * result.metrics["turnover"]
    sized = run(execution=replace(REAL, capital=1e6, max_participation=0.05))
    np.testing.assert_array_equal(record.by_capital[1e6], sized.returns)
    np.testing.assert_array_equal(result.returns, run().returns)


@pytest.mark.parametrize("field", ["open", "prices", "volume"])
@pytest.mark.parametrize("close", [599, 600, 601, 1_200, 1_333])
def test_no_future_open_close_or_volume_changes_an_earlier_decision(field, close):
    def orders(bars):
        events = []
        plan = lw.Plan(STRATEGY, execution=LIMITED, placebo=0, ladders=False)
        lw.backtest(plan, lw.read_market(bars), observers=[events.append], workers=1, cache=False)
        return [e.weights for e in events if isinstance(e, lw.Decided)][: close + 1]

    bars = replace(MODEL, n_bars=close + 12).bars()
    other, later = bars.copy(), bars.time > MODEL.times[close]
    name = "close" if field == "prices" else field
    other.loc[later, name] *= np.random.default_rng(0).lognormal(0, 0.02, later.sum())
    other["high"] = other[["open", "high", "close"]].max(axis=1)
    other["low"] = other[["open", "low", "close"]].min(axis=1)
    before = orders(bars)
    assert np.any(before) or close < 610
    np.testing.assert_array_equal(before, orders(other))


@pytest.mark.parametrize("delay", [1, 3])
def test_stepping_gives_the_same_bits_as_a_backtest(delay):
    market, execution = MARKET[:420], replace(LIMITED, delay=delay, cost_bps=0)
    strategy = LeadLagForecast(window=200, every=100)
    engine = lw.Engine(lw.Plan(strategy, execution=execution, placebo=0, ladders=False))
    settled = [e for bar in market for e in engine.step(bar) if isinstance(e, lw.Settled)]
    whole = run(strategy, market, execution)
    assert whole.returns.any()
    np.testing.assert_array_equal([e.net for e in settled], whole.returns)


def test_the_order_of_columns_plays_no_part():
    frame = MARKET.returns
    one, other = (
        run(market=lw.Market.from_returns(f), execution=lw.Execution(delay=0))
        for f in (frame, frame.iloc[:, ::-1])
    )
    np.testing.assert_allclose(one.returns, other.returns, atol=1e-10)


def test_ic_is_the_correlation_with_the_first_return_earned():
    from lagwise.kernels.risk import VOLATILITY_STATE, track_volatility

    found = run(LeadLagForecast(Echo(), window=100, every=5_000), execution=replace(REAL, delay=2))
    volatility = track_volatility(MARKET.values, np.zeros((10, VOLATILITY_STATE)))[100:-10]
    earned = (MARKET.open[103:-7] / MARKET.open[102:-8] - 1) / volatility
    expected = 0.1 * MARKET.values[100:-10, :1] / volatility
    ic = np.corrcoef(expected.ravel(), earned.clip(-5, 5).ravel())[0, 1]
    assert found.metrics["ic"] == pytest.approx(ic, abs=1e-4)


class Repeat(lw.Forecast):
    def predict(self, recent):
        shape = (len(self.assets), 5)
        leader = recent[-1, self.assets.index("S000")]
        return np.full(shape, 0.1 * leader), np.zeros(shape)


class Echo:
    def fit(self, window, horizon):
        return Repeat(window.assets, window.returns.std(axis=0), 1)


@pytest.mark.parametrize("autocorrelation", [0.08, 0.3])
def test_a_shared_factor_and_one_autocorrelation_is_no_lead(autocorrelation):
    def p_value(seed):
        shocks = np.random.default_rng(seed).standard_normal((1_500, 11))
        values = lfilter([0.005], [1, -autocorrelation], shocks[:, 1:] + shocks[:, :1], axis=0)
        market = lw.Market.from_returns(pd.DataFrame(values, MARKET.times[:1_500], MODEL.assets))
        strategy = LeadLagForecast(window=500, every=1_000, horizon=1)
        return run(strategy, market, lw.Execution(delay=0)).metrics["lead_p_value"]

    found = np.array([p_value(seed) for seed in range(60)])
    assert (found <= 0.05).sum() <= 7  # exceeded 1% of the time, at a true 5%
    assert 0.38 < found.mean() < 0.62


def test_bounce_and_stale_closes_pay_only_at_fills_that_nobody_could_have():
    earned = {"close": [], "open": []}
    for seed in range(5):
        market = replace(MODEL, late=0, spread_bps=60, stale=0.85, seed=seed).market()
        earned["close"].append(run(market=market, execution=lw.Execution(delay=0)).verdict)
        earned["open"].append(run(market=market, execution=replace(REAL, cost_bps=0)).verdict)
    assert all("Profitable" in verdict for verdict in earned["close"])
    assert not any("Profitable" in verdict for verdict in earned["open"])


def test_a_lead_that_is_all_in_the_opening_gap_cannot_be_traded():
    rng = np.random.default_rng(0)
    gaps, days = rng.normal(0, 0.003, (1_500, 6)), rng.normal(0, 0.005, (1_500, 6))
    days[:, :3] += (factor := rng.normal(0, 0.01, (1_500, 1)))
    gaps[1:, 3:] += factor[:-1]
    closes = np.cumprod((1 + gaps) * (1 + days), axis=0)
    frame = pd.DataFrame(closes, pd.bdate_range("2010", periods=1_500), list("ABCXYZ"))
    market = replace(lw.Market.from_prices(frame), open=closes / (1 + days))
    assert run(market=market, execution=lw.Execution(delay=0)).metrics["sharpe"] > 5
    assert not run(market=market, execution=lw.Execution(fill="open")).metrics["p_value"] < 0.05


def test_limits_on_the_book_hold():
    free = lw.Execution(delay=0, cost_bps=0)
    bold = {"vol_target": 2.0}
    capped = run(
        execution=free, sizing=lw.Sizing(max_weight=0.05, max_leverage=0.3, **bold)
    ).weights
    assert capped.abs().to_numpy().max() == pytest.approx(0.05)
    assert capped.abs().sum(axis=1).max() == pytest.approx(0.3)
    long = run(sizing=lw.Sizing(long_only=True))
    assert long.weights.to_numpy().min() == 0 < long.metrics["sharpe"]
    groups = {name: str(number % 2) for number, name in enumerate(MODEL.assets)}
    neutral = run(execution=free, sizing=lw.Sizing(neutral=groups))
    assert neutral.weights.T.groupby(groups).sum().abs().to_numpy().max() < 1e-9
    assert neutral.metrics["p_value"] < 0.001


def test_free_trading_runs_near_the_volatility_target():
    found = run(execution=lw.Execution(fill="open", cost_bps=0), sizing=lw.Sizing(vol_target=0.2))
    assert found.metrics["volatility"] == pytest.approx(0.2, rel=0.2)


@pytest.mark.parametrize(
    ("bar", "window"), [("1s", 1_200), ("1min", 7_200), ("1h", 500), ("1D", 250), ("30D", 60)]
)
def test_the_default_window_suits_the_bars(bar, window):
    with pytest.raises(lw.DataError, match=f"The window is {window:,} bars"):
        run(LeadLagForecast(), replace(MODEL, n_bars=50, bar=bar).market())


def test_the_default_window_starts_short_and_grows():
    class Watched:
        def fit(self, window, horizon):
            seen.append(window.returns[:, window.assets.index("S000")])
            return lw.forecasters.FactorRidge().fit(window, horizon)

    seen, market = [], replace(MODEL, n_bars=1_200, bar="1D").market()
    whole = run(LeadLagForecast(Watched(), every=300), market)
    for returns, (first, last) in zip(
        seen, [(0, 250), (0, 550), (0, 850), (150, 1_150)], strict=True
    ):
        np.testing.assert_array_equal(returns, market.values[1 + first : 1 + last, 0])
    plan = lw.Plan(LeadLagForecast(every=300), execution=REAL, placebo=0, ladders=False)
    np.testing.assert_array_equal(lw.backtest(plan, market, workers=2).returns, whole.returns)
    engine = lw.Engine(plan)
    settled = [e for bar in market[:600] for e in engine.step(bar) if isinstance(e, lw.Settled)]
    np.testing.assert_array_equal([e.net for e in settled], whole.returns[:600])


def test_named_leaders_and_detectors_are_set_from_toml():
    for forecaster in ({"leaders": ["S000"]}, {"detector": "ccf"}, {"links": {"S009": "S000"}}):
        table = {"name": "lead-lag-forecast", "window": 600}
        table["forecaster"] = {"name": "from-leaders", **forecaster}
        registry = lw.Registry()
        strategy = registry.build(Strategy, table)
        assert registry.build(Strategy, registry.describe(strategy)) == strategy
        assert run(strategy).metrics["lead_p_value"] < 0.001


def test_a_strategy_of_ones_own_can_give_expected_returns():
    class Same(LeadLagForecast):
        def decide(self, context):
            return super().decide(context)

    short = MARKET[:800]
    theirs = run(Same(window=600, every=600), short)
    np.testing.assert_array_equal(theirs.returns, run(market=short).returns)


def test_mistakes_with_expected_returns_are_named():
    @dataclass
    class Undeclared:
        def decide(self, context):
            return lw.Expected.of({"S000": 0.01})

    with pytest.raises(lw.PluginError, match="expects_returns = True"):
        run(Undeclared())
    with pytest.raises(lw.OptionError, match=r"Set sizing\.hold to 1"):
        lw.Plan(STRATEGY, lw.Sizing(hold=3))
    with pytest.raises(lw.PluginError, match="a column per span"):
        run(LeadLagForecast(Echo(), window=100))


@pytest.mark.parametrize("rule", [lw.strategies.LeadLagBaskets, lw.strategies.LeadLagFollow])
@pytest.mark.parametrize("truly_led", [False, True])
def test_the_older_rules_are_set_against_own_history(rule, truly_led):
    shocks = np.random.default_rng(0).normal(0, 0.01, (1_501, 9))
    values = shocks[1:, :1] + 0.5 * shocks[1:, 1:]
    if truly_led:
        values[:, 4:] += shocks[:-1, :1] - shocks[1:, :1]
    else:  # the last four only echo themselves
        values[:, 4:] = lfilter(
            [1], [1, -0.5], values[:, 4:] + shocks[1:, 1:2] - shocks[1:, 2:3], 0
        )
    frame = pd.DataFrame(values, pd.bdate_range("2010", periods=1_500), list("ABCDWXYZ"))
    options = {"leaders": 0.5, "span": 1} if rule is lw.strategies.LeadLagBaskets else {}
    strategy = rule(Fixed(), window=50, every=500, **options)
    found = run(strategy, lw.Market.from_returns(frame), lw.Execution(delay=0), judged=True)
    assert (found.metrics["sharpe"] > found.metrics["own_sharpe"]) == truly_led
    assert ("own history" in found.appraisal.doubts) != truly_led


class Fixed:
    def detect(self, window):
        leads = 1.0 * (np.array(window.assets) < "M")
        return lw.LeadLag(window.assets, leads[:, None] - leads)


@pytest.mark.parametrize(
    ("length", "periods"),
    [("1min", 365 * 1440), ("1min", 252 * 390), ("1h", 252 * 7), ("1D", 252), ("7D", 52)],
)
def test_bars_that_state_only_how_many_make_a_year_get_the_same_defaults(length, periods):
    plan = lw.Plan(LeadLagForecast())
    assert plan.suited(None, periods).studies == plan.suited(pd.Timedelta(length), periods).studies
