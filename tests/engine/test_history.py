"""Windows, against a plain reading of the rules of eligibility."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagwise as lw
from tests.engine.samples import PeakLag, daily, plans, ragged_market, run, step_through


@dataclass(frozen=True)
class Spy:
    studies: tuple
    decide: object


def findings(study, bars):
    seen = {}
    spy = Spy((study,), lambda context: seen.update({context.time: context.findings[0]}))
    step_through(lw.Plan(spy), bars)
    return seen


def plain_window(market, bar, study):
    returns = pd.DataFrame(market.values, market.times, market.columns, copy=True).iloc[: bar + 1]
    for column in range(returns.shape[1]):
        missed = 0
        for row in range(bar + 1):
            missed = 0 if market.priced[row, column] else missed + 1
            if missed > market.max_gap:
                returns.iloc[: row + 1, column] = np.nan
    shown = returns[~(market.hidden | np.isnan(market.values).all(axis=1))[: bar + 1]]
    if len(shown) < study.length:
        return None
    window = shown.tail(study.length)
    observed = window.notna().sum() >= 0.8 * study.length
    eligible = observed & ((window == 0).sum() <= study.length / 2) & market.members[bar]
    assets = window.loc[:, eligible].drop(columns="I", errors="ignore")
    if assets.empty or (study.excess and not observed["I"]):
        return None
    if study.excess:
        assets = assets.sub(window["I"].fillna(0), axis=0)
    limit = study.clip or np.inf
    return assets.clip(-limit, limit).fillna(0)


@given(
    seed=st.integers(0, 10**6),
    length=st.sampled_from([2, 5, 10]),
    excess=st.booleans(),
    clip=st.sampled_from([None, 0.05]),
    max_gap=st.sampled_from([0, 1, 10]),
)
def test_windows_follow_the_rules(seed, length, excess, clip, max_gap):
    rng, shape = np.random.default_rng(seed), (30, 6)
    moves = rng.normal(0, 0.05, shape) * (rng.random(shape) < [1, 1, 1, 0.5, 1, 1])
    prices = np.where(rng.random(shape) < [0, 0.1, 0.2, 0, 0.1, 0.05], np.nan, 1)
    prices[[0, -1]] = 1
    prices = daily(prices * np.exp(moves.cumsum(axis=0))).set_axis(list("ABCDEI"), axis=1)
    hidden = (rng.random(30) < 0.1) & (np.arange(30) > 1)
    market = lw.Market.from_prices(prices, index="I", max_gap=max_gap)
    market = replace(market, members=rng.random(shape) < 0.9, hidden=hidden)
    study = lw.Study(None, length, excess=excess, clip=clip)
    seen = findings(study, market)
    for bar in rng.choice(np.flatnonzero(~hidden), 6):
        finding, expected = seen[market.times[bar]], plain_window(market, bar, study)
        assert (finding is None) == (expected is None)
        if finding is not None:
            window = finding.window
            assert sorted(window.assets) == list(expected.columns)
            np.testing.assert_array_equal(window.returns, expected[list(window.assets)])


def test_a_window_is_its_own_read_only_copy():
    window = list(findings(lw.Study(None, 5), ragged_market()).values())[60].window
    for array in (window.returns, window.index):
        assert array.base is None
        assert not array.flags.writeable


@pytest.mark.parametrize(
    ("every", "days"),
    [
        (7, ["01-13", "01-22", "01-31", "02-11"]),
        ("weekly", ["01-13", "01-20", "01-27", "02-03"]),
        ("monthly", ["02-03", "03-02", "04-01", "05-01"]),
    ],
)
def test_schedules(every, days):
    seen = findings(lw.Study(None, 5, every), ragged_market())
    refreshed = [f"{time:%m-%d}" for time, found in seen.items() if found and not found.age]
    assert refreshed[:4] == days


def test_too_few_assets_give_no_position_and_one_warning():
    returns = lw.LaggedFactors(n_assets=4, n_bars=90).returns()
    returns.iloc[40:50, 1:] = 0.0
    plan = lw.Plan(lw.strategies.LeadLagBaskets(PeakLag(), window=10), execution=lw.Execution(0))
    result = run(plan, lw.Market.from_returns(returns))
    assert not result.weights.iloc[45:54].any().any()
    assert result.weights.iloc[54:].any().any()
    assert sum("Too few" in warning for warning in result.record.warnings) == 1
    with pytest.raises(lw.DataError, match="No window of 10 bars"):
        run(plan, lw.Market.from_returns(returns.iloc[38:52]))


def test_without_an_index_the_result_says_so():
    result = run(plans()["baskets"], lw.LaggedFactors(n_assets=6).market())
    assert "nothing is hedged" in result.warnings[0]


@pytest.mark.parametrize(("freq", "limit"), [("h", 0.15), ("B", 0.15), ("W", 0.448), ("ME", 1.162)])
def test_the_default_clip_suits_the_length_of_the_bars(freq, limit):
    times = pd.date_range("2020-01-06", periods=30, freq=freq)
    frame = pd.DataFrame(np.random.default_rng(0).normal(0, limit / 5, (30, 3)), times, list("ABC"))
    frame.iloc[-3, 0] = 50.0
    (rule,) = lw.strategies.LeadLagBaskets(PeakLag()).studies
    study = replace(rule, method=None)
    by_hand = [lw.Bar(time, frame.columns, row) for time, row in frame.iterrows()]
    for bars in (lw.Market.from_returns(frame), by_hand):
        window = findings(study, bars)[times[-1]].window
        wanted = frame[list(window.assets)].tail(21).clip(upper=limit)
        np.testing.assert_allclose(window.returns, wanted, rtol=2e-3)
