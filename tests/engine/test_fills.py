"""Fills at the open, limits on volume, and the limits of `Sizing`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lagwise as lw
from tests.engine.samples import assert_same_records, daily, only, run, step_through


def split_bars(seed, bars=60):
    """A long frame as it traded, in which A splits 4 for 1 and some bars have no volume."""
    rng = np.random.default_rng(seed)
    path = 100 * np.exp(rng.normal(0, 0.02, (2 * bars, 3)).cumsum(axis=0))
    shares = np.ones((bars, 3))
    shares[30:, 0] = 4
    volume = rng.lognormal(8, 1, (bars, 3)) * shares * (rng.random((bars, 3)) > 0.1)
    adjusted = daily(path[1::2]).set_axis(list("ABC"), axis=1)
    market = lw.Market.from_prices(adjusted)
    opens, closes = path[::2] / shares, path[1::2] / shares
    ranges = {"high": np.maximum(opens, closes) * 1.001, "low": np.minimum(opens, closes) / 1.001}
    return replace(market, prices=closes, open=opens, volume=volume, **ranges), shares


def plain_open_fills(market, shares_per_share, targets, execution):
    """Shares and cash. An order waits for an open that trades, unless a newer one replaces it."""
    cash, held, order, equities = execution.capital, np.zeros(3), {}, []
    for bar in range(len(market)):
        split = shares_per_share[bar] / shares_per_share[max(bar - 1, 0)]
        held, traded = held * split, market.volume[bar] > 0
        marks = np.where(traded, market.open[bar], market.prices[bar - 1] / split)
        equity = cash + held @ marks
        for i in [i for i in order if traded[i]]:
            most = (
                (execution.max_participation or np.inf)
                * market.volume[bar, i]
                * market.prices[bar, i]
            )
            value = np.clip(order.pop(i) * equity - held[i] * marks[i], -most, most)
            held[i] += value / marks[i]
            cash -= value + abs(value) * execution.cost_bps / 1e4
        equities.append(cash + held @ market.prices[bar])
        if market.times[bar] in targets.index:
            order = dict(enumerate(targets.loc[market.times[bar]]))
    return np.array(equities) / execution.capital


@given(
    seed=st.integers(0, 10**6), share=st.sampled_from([None, 0.05]), every=st.sampled_from([1, 4])
)
def test_open_fills_agree_with_shares_and_cash_across_a_split(seed, share, every):
    market, shares = split_bars(seed)
    weights = np.random.default_rng(seed).normal(0, 0.4, (60, 3))
    targets = pd.DataFrame(weights, market.times, market.columns).iloc[::every]
    execution = lw.Execution(fill="open", cost_bps=10, capital=1e5, max_participation=share)
    plan = lw.Plan(lw.strategies.GivenWeights(targets), execution=execution)
    result = run(plan, market)
    expected = plain_open_fills(market, shares, targets, execution)
    np.testing.assert_allclose((1 + result.returns).cumprod(), expected, rtol=1e-9)
    assert result.record.contributions.sum().sum() == pytest.approx(
        result.record.ledger["gross"].sum()
    )


FULL = lw.Execution(
    fill="open", spread_bps="estimate", impact=0.5, capital=1e5, max_participation=0.1
)


def test_stepping_blocks_and_another_future_agree_with_every_cost(monkeypatch):
    market, other = split_bars(0)[0], split_bars(1)[0]
    strategy = lw.strategies.GivenWeights(market.returns.fillna(0) * 10)
    plan = lw.Plan(strategy, lw.Sizing(hold=2, neutral="beta"), FULL)
    result = run(plan, market)
    assert result.record.costs[["spread", "impact"]].any().all()
    assert [e.net for e in only(lw.Settled, step_through(plan, market))] == result.returns.tolist()
    names = ("values", "prices", "open", "high", "low", "volume")
    changed = {n: np.vstack([getattr(market, n)[:45], getattr(other, n)[45:]]) for n in names}
    assert run(plan, replace(market, **changed)).returns[:45].equals(result.returns[:45])
    monkeypatch.setattr("lagwise.research.backtests.runner.block_length", lambda *_: 7)
    assert_same_records(result.record, run(plan, market).record)


@pytest.mark.parametrize(
    ("execution", "missing", "message"),
    [
        ({"fill": "open"}, "open", "no opens"),
        ({"spread_bps": "estimate"}, "high", "neither bids and asks nor"),
        ({"max_participation": 0.1}, "volume", "no volume"),
    ],
)
def test_data_that_lacks_what_an_option_needs_is_refused(execution, missing, message):
    market = replace(split_bars(0)[0], **{missing: None})
    plan = lw.Plan(lw.strategies.GivenWeights(market.returns), execution=lw.Execution(**execution))
    with pytest.raises(lw.OptionError, match=message):
        run(plan, market)


def test_opens_that_only_repeat_the_last_close_are_refused():
    market = split_bars(0)[0]
    market = replace(market, open=np.roll(market.prices, 1, axis=0))
    plan = lw.Plan(lw.strategies.GivenWeights(market.returns), execution=lw.Execution(fill="open"))
    with pytest.raises(lw.DataError, match="equals the close before it"):
        run(plan, market)
    with pytest.raises(lw.OptionError, match="delay is 0"):
        lw.Execution(0, fill="open")


GROUPS = {f"S{n:03}": "xyz"[n % 3] for n in range(12)}


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    sizing=st.builds(
        lw.Sizing,
        hold=st.sampled_from([1, 3]),
        vol_target=st.sampled_from([None, 0.5]),
        vol_warmup=st.just(3),
        no_trade_band=st.sampled_from([0, 0.3]),
        max_weight=st.sampled_from([None, 0.01, 0.1]),
        max_leverage=st.sampled_from([0.5, 10]),
        neutral=st.sampled_from([None, "dollar", GROUPS]),
    ),
    execution=st.builds(lw.Execution, delay=st.integers(0, 2), cost_bps=st.sampled_from([0, 20])),
)
def test_every_limit_holds_at_every_fill(seed, sizing, execution):
    returns = lw.LaggedFactors(n_assets=12, n_bars=50, seed=seed).returns()
    weights = returns * 0 + np.random.default_rng(seed).normal(0.05, 0.2, returns.shape)
    plan = lw.Plan(lw.strategies.GivenWeights(weights.iloc[::2]), sizing, execution, ladders=False)
    result = run(plan, lw.Market.from_returns(returns))
    held = result.weights[result.record.ledger["turnover"] > 0]
    assert len(held) > 10
    assert held.abs().max().max() <= (sizing.max_weight or np.inf) * (1 + 1e-12)
    if not sizing.no_trade_band:
        assert held.abs().sum(axis=1).max() <= sizing.max_leverage * 1.005  # costs come out of cash
    if sizing.neutral:
        groups = GROUPS if sizing.neutral == GROUPS else dict.fromkeys(GROUPS, 0)
        np.testing.assert_allclose(held.T.groupby(groups).sum(), 0, atol=1e-12)


def test_a_beta_neutral_book_sheds_the_index():
    rng = np.random.default_rng(0)
    index = rng.normal(0, 0.01, 1_500)
    returns = daily(np.outer(index, [2, 1.5, 0.5, 0.7]) + rng.normal(0, 0.003, (1_500, 4)))
    market = lw.Market.from_returns(returns.add_prefix("S").assign(I=index), "I")
    strategy = lw.strategies.GivenWeights(market.returns * 0 + [0.25, 0.25, -0.25, -0.25])
    betas = [
        run(lw.Plan(strategy, lw.Sizing(neutral=n)), market).metrics["beta"] for n in (None, "beta")
    ]
    assert betas == pytest.approx([0.575, 0], abs=0.03)


def test_a_cap_on_weights_shrinks_the_hedge_with_its_positions():
    returns = lw.LaggedFactors(n_assets=8, n_bars=60).returns()
    market = lw.Market.from_returns(returns.assign(I=returns.mean(axis=1)), "I")
    rule = lw.strategies.LeadLagBaskets(lw.detectors.LevyArea())
    weights = run(lw.Plan(rule, lw.Sizing(max_weight=0.05), placebo=0), market).weights
    assert weights["I"].abs().max() == pytest.approx(0.1, rel=1e-3)
    np.testing.assert_allclose(weights.sum(axis=1), 0, atol=1e-12)
