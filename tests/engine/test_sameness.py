"""The same numbers whatever the future, the workers, the columns or the books beside."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.engine.samples import (
    assert_same_records,
    only,
    plans,
    ragged_market,
    ragged_prices,
    run,
    step_through,
)

FRAMES = ("ledger", "costs", "weights", "placebo", "by_delay", "by_cost")


def with_dtw(plan):
    detector = lw.detectors.DTWKMedoids(n_clusters=2, band=3)
    return replace(plan, strategy=replace(plan.strategy, detector=detector))


@pytest.fixture(params=["baskets", "follow", "dtw-baskets", "dtw-follow"])
def plan(request):
    chosen = plans()[request.param.removeprefix("dtw-")]
    return with_dtw(chosen) if request.param.startswith("dtw") else chosen


def decisions(events):
    return [(e.time, e.assets, e.weights.tolist()) for e in only(lw.Decided, events)]


def books(events):
    return [(e.assets, e.weights.tolist(), e.accounts.tolist()) for e in only(lw.Settled, events)]


@pytest.mark.parametrize("last", [27, 45, 83])
def test_another_future_changes_nothing_before_it(plan, last):
    prices = ragged_prices()
    other = prices.copy()
    other.iloc[last + 1 :] = ragged_prices(seed=1).iloc[last + 1 :, ::-1].to_numpy()
    other["NEW"] = prices["IDX"].where(np.arange(len(prices)) > last) ** 2
    runs = []
    for frame in (prices, other):
        events = []
        market = lw.Market.from_prices(frame, index="IDX")
        result = run(plan, market, observers=[events.append], workers=2)
        runs.append((result, [event for event in events if event.time <= prices.index[last]]))
    (first, earlier), (second, others) = runs
    assert decisions(earlier) == decisions(others)
    assert books(earlier) == books(others)
    assert first.returns.iloc[: last + 1].any()
    assert first.returns.iloc[: last + 1].equals(second.returns.iloc[: last + 1])
    assert not first.returns.equals(second.returns)


def test_stepping_by_hand_one_worker_and_two_agree_exactly(plan):
    market = ragged_market()
    by_hand = step_through(plan, market)
    for workers in (1, 2):
        events = []
        result = run(plan, market, workers=workers, observers=[events.append])
        assert books(events) == books(by_hand)
        assert decisions(events) == decisions(by_hand)
        assert result.returns.tolist() == [event.net for event in only(lw.Settled, by_hand)]


@pytest.mark.parametrize("length", [1, 2, 7, 50])
def test_the_length_of_a_block_changes_no_bit(plan, length, monkeypatch):
    market = ragged_market()
    whole = run(plan, market).record
    monkeypatch.setattr("lagwise.research.backtests.runner.block_length", lambda *_: length)
    assert_same_records(whole, run(plan, market).record)


def test_side_books_change_no_bit(plan):
    market = ragged_market()
    alone = run(replace(plan, placebo=0, ladders=False), market)
    assert run(plan, market).record.ledger.equals(alone.record.ledger)


def test_a_stream_whose_assets_come_go_and_move_equals_the_panel(plan):
    market, rng = ragged_market(), np.random.default_rng(0)

    def stream():
        for bar in market:
            present = rng.permutation(np.flatnonzero(bar.priced))
            assets = [bar.assets[column] for column in present]
            yield lw.Bar(
                bar.time, assets, bar.returns[present], bar.priced[present], "IDX", max_gap=10
            )

    assert books(step_through(plan, stream())) == books(step_through(plan, market))


def test_the_order_and_names_of_columns_do_not_matter(plan):
    prices, rng = ragged_prices(), np.random.default_rng(0)
    names = dict(zip(prices, [f"x{n}" for n in rng.permutation(prices.shape[1])], strict=True))
    mixed = prices.iloc[:, rng.permutation(prices.shape[1])].rename(columns=names)
    first = run(plan, lw.Market.from_prices(prices, index="IDX")).record
    second = run(plan, lw.Market.from_prices(mixed, index=names["IDX"])).record
    second = replace(second, weights=second.weights[list(names.values())])
    for name in FRAMES:
        np.testing.assert_allclose(getattr(first, name), getattr(second, name), 0, 1e-12)


@dataclass(frozen=True)
class TopUp:
    """Buys what it holds least of, so each book must be asked about its own positions."""

    def decide(self, context):
        held = context.weights
        if context.time.day % 3:
            return None
        least = min(context.assets, key=lambda name: held.get(name, 0.0))
        return lw.Target.of({name: 0.8 * weight for name, weight in held.items()} | {least: 0.2})


LADDERED = plans() | {
    "top-up": lw.Plan(TopUp()),
    "free": replace(plans()["baskets"], execution=lw.Execution(delay=0, cost_bps=0)),
}


@pytest.mark.parametrize("each", LADDERED.values(), ids=LADDERED)
def test_each_ladder_book_equals_its_solo_run(each):
    market = ragged_market()
    result = run(each, market)
    record, appraisal = result.record, result.appraisal
    assert list(record.by_delay) == [0, 1, 2, 3, 5]
    assert record.by_cost.nunique(axis=1).max() == record.by_cost.shape[1] >= 6
    for key, ladder, sharpes in (
        ("delay", record.by_delay, appraisal.sharpe_by_delay),
        ("cost_bps", record.by_cost, appraisal.sharpe_by_cost),
    ):
        for rung, returns in ladder.items():
            execution = replace(each.execution, **{key: rung})
            solo = run(replace(each, execution=execution, placebo=0, ladders=False), market)
            np.testing.assert_array_equal(returns, solo.returns)
            np.testing.assert_equal(sharpes[rung], solo.metrics["sharpe"])


def test_plans_in_one_engine_equal_their_solo_runs():
    market, (baskets, follow) = ragged_market(), plans().values()
    variants = [replace(baskets.strategy, **change) for change in ({"span": 30}, {"laggers": 0.5})]
    together = [baskets, follow, *(replace(baskets, strategy=rule) for rule in variants)]
    engine = lw.Engine(*together)
    events = only(lw.Settled, [event for bar in market for event in engine.step(bar)])
    for number, each in enumerate(together):
        own = [event for event in events if event.plan == number]
        assert books(own) == books(step_through(each, market))


def scribble(value):
    """Overwrite whatever can be overwritten in an event."""
    if isinstance(value, np.ndarray):
        if value.flags.writeable:
            value[...] = 7
    elif isinstance(value, dict):
        scribble(tuple(value.values()))
    elif isinstance(value, tuple):
        for item in value:
            scribble(item)
    elif not isinstance(value, lw.Study | pd.Timestamp):
        scribble(tuple(getattr(value, "__dict__", {}).values()))


@pytest.mark.parametrize("name", plans())
def test_observers_cannot_alter_a_run(name):
    plan, market = plans()[name], ragged_market()
    plan = replace(plan, strategy=replace(plan.strategy, every=4))
    quiet, meddled = (run(plan, market, observers=each).record for each in ([], [scribble]))
    for frame in (*FRAMES, "scores", "lags"):
        assert getattr(quiet, frame).equals(getattr(meddled, frame))


def test_books_shared_among_threads_keep_their_bits(plan, monkeypatch):
    market = ragged_market()
    monkeypatch.setattr("lagwise.engine.crew.LEAST_CELLS", 1)
    assert_same_records(run(plan, market).record, run(plan, market, workers=3).record)
