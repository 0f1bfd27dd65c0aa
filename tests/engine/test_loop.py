"""What a step reports, refuses and tells a strategy."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.engine.samples import PeakLag, daily, only, plans, ragged_market, run, step_through


@dataclass(frozen=True)
class Rule:
    """Decides by any function of the context."""

    decide: object
    studies: object = ()


@pytest.mark.parametrize(
    ("delay", "kinds"),
    [
        (0, [lw.Studied, lw.Decided, lw.Filled, lw.Settled]),
        (1, [lw.Studied, lw.Filled, lw.Decided, lw.Settled]),
    ],
)
def test_the_order_of_a_steps_events(delay, kinds):
    seen = []
    plan = lw.Plan(lw.strategies.LeadLagBaskets(PeakLag()), execution=lw.Execution(delay))
    engine = lw.Engine(plan, observers=[seen.append])
    steps = [engine.step(bar) for bar in lw.LaggedFactors(n_assets=8, n_bars=30).market()]
    assert [type(event) for event in steps[-1]] == kinds
    assert list(map(id, seen)) == [id(event) for step in steps for event in step]


def with_newcomer(bar, value):
    returns = np.append(bar.returns, value)
    return lw.Bar(bar.time, (*bar.assets, "NEW"), returns, index=bar.index, max_gap=bar.max_gap)


BAD_BARS = {
    "not later": lambda bar: replace(bar, time=bar.time - pd.Timedelta(days=5)),
    "a zone": lambda bar: replace(bar, time=bar.time.tz_localize("UTC")),
    '"NEW" at 2020-03-16 is inf': lambda bar: with_newcomer(bar, np.inf),
    '"NEW" at 2020-03-16 is -1.5': lambda bar: with_newcomer(bar, -1.5),
    "A01 twice": lambda bar: replace(bar, assets=("A01", *bar.assets[1:])),
    "other than text": lambda bar: replace(bar, assets=range(len(bar.assets))),
    "index=None": lambda bar: replace(bar, index=None),
    "not a dict": lambda bar: {"A01": 0.01},
}


@pytest.mark.parametrize("message", BAD_BARS)
def test_a_rejected_bar_changes_nothing(message):
    plan, bars = plans()["baskets"], list(ragged_market(bars=70))
    engine, events = lw.Engine(plan), []
    for number, bar in enumerate(bars):
        if number == 50:
            with pytest.raises(lw.DataError, match=message):
                engine.step(BAD_BARS[message](bar))
        events += engine.step(bar)
    clean = only(lw.Settled, step_through(plan, bars))
    for ours, expected in zip(only(lw.Settled, events), clean, strict=True):
        assert ours.assets == expected.assets
        np.testing.assert_array_equal(ours.accounts, expected.accounts)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": None}, "no time"),
        ({"time": "soon"}, "malformed"),
        ({"returns": None}, "no returns"),
        ({"returns": [0.1]}, r"shape \(1,\) for 2 assets"),
        ({"returns": ["up", "down"]}, "malformed"),
        ({"max_gap": -1}, "max_gap=-1"),
        ({"periods_per_year": 0}, "periods_per_year=0"),
    ],
)
def test_a_malformed_bar_is_refused_when_made(change, message):
    with pytest.raises(lw.DataError, match=message):
        lw.Bar(**{"time": "2020-01-06", "assets": ["A", "B"], "returns": [0.1, 0.2]} | change)


def test_a_reused_buffer_does_not_rewrite_the_past():
    plan, market = plans()["baskets"], ragged_market()
    buffer = np.empty(len(market.columns))

    def stream():
        for bar in market:
            buffer[:] = bar.returns
            yield replace(bar, returns=buffer)

    nets = [event.net for event in only(lw.Settled, step_through(plan, stream()))]
    assert nets == run(plan, market).returns.tolist()


@pytest.mark.parametrize(
    ("decide", "message"),
    [
        (lambda context: 1 / 0, "raised ZeroDivisionError"),
        (lambda context: {"A00": 1.0}, "returned dict, not a lw.Target"),
        (lambda context: lw.Target.of({"A01": np.nan}), "NaN or infinity"),
        (lambda context: lw.Target(hedge=np.inf), "NaN or infinity"),
        (lambda context: lw.Target(("A01",), [1.0, 2.0]), "one weight per asset"),
        (lambda context: lw.Target(("A01",), [[1.0], [2.0]]), "one weight per asset"),
    ],
)
def test_a_faulty_strategy_is_named_with_the_date(decide, message):
    with pytest.raises(lw.LagwiseError, match=f"At 2020-01-06, Rule.*{message}"):
        run(lw.Plan(Rule(decide)), ragged_market())


@dataclass(frozen=True)
class Faulty:
    fault: str

    def detect(self, window):
        n = len(window.assets)
        if self.fault == "KeyError":
            raise KeyError("oops")
        matrix = np.full((n, n), np.nan) if self.fault == "NaN" else np.zeros((n, n + 1))
        return lw.LeadLag(window.assets, matrix)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("fault", ["KeyError", "NaN", "shape"])
def test_a_faulty_detector_is_named_with_the_date(fault, workers):
    plan = lw.Plan(lw.strategies.LeadLagBaskets(Faulty(fault)))
    with pytest.raises(lw.LagwiseError, match=f"window ending 2020-02-04, Faulty.*{fault}"):
        run(plan, ragged_market(), workers=workers)


def test_an_engine_that_failed_halfway_goes_no_further():
    first, second, *_ = ragged_market()
    engine = lw.Engine(lw.Plan(Rule(lambda context: 1 / (context.time.day - 6) and None)))
    with pytest.raises(lw.PluginError):
        engine.step(first)
    with pytest.raises(lw.LagwiseError, match="2020-01-06 failed halfway"):
        engine.step(second)


def test_an_engine_takes_plans_whose_studies_are_studies():
    with pytest.raises(lw.OptionError, match="one or more plans"):
        lw.Engine(Rule(print))
    with pytest.raises(lw.PluginError, match=r"Rule\.studies is a Study"):
        lw.Engine(lw.Plan(Rule(print, lw.Study(None, 5))))


def test_what_a_strategy_is_told():
    told = []

    def decide(context):
        told.append((context.assets, context.index, context.weights, context.delay, context.hold))
        return lw.Target.of(pd.Series({"A": 0.5}))

    prices = daily({"A": [1, 1, 1, 1], "B": [np.nan, 1, 1, 1], "I": [1] * 4})
    plan = lw.Plan(Rule(decide), lw.Sizing(hold=2), lw.Execution(2, 0), ladders=False)
    run(plan, lw.Market.from_prices(prices, index="I"))
    assert told[0] == (("A",), "I", {}, 2, 2)
    assert told[2] == (("A", "B"), "I", {"A": 0.25}, 2, 2)


def test_scores_are_recorded_when_a_strategy_declares_its_study_anew_each_time():
    class Fresh:
        studies = property(lambda self: (lw.Study(PeakLag(), 10),))

        def decide(self, context):
            return None

    assert len(run(lw.Plan(Fresh(), placebo=0), ragged_market()).record.scores) == 110


@pytest.mark.parametrize(("freq", "periods"), [("B", 252), ("D", 365), ("W", 52), ("h", 8760)])
def test_a_bare_stream_learns_its_bars_per_year(freq, periods):
    told = []
    bars = [lw.Bar(time, ["A"], [0.0]) for time in pd.date_range("2020", periods=230, freq=freq)]
    step_through(lw.Plan(Rule(lambda context: told.append(context.periods_per_year))), bars)
    assert told[-1] == periods
