"""Small markets, a quick detector, and ways of running them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import lagwise as lw

FREE = lw.Execution(delay=0, cost_bps=0)


@dataclass(frozen=True)
class PeakLag:
    """The lag, up to 4 bars, of the largest cross product."""

    def detect(self, window):
        r = window.returns
        ahead = np.stack([r[:-lag].T @ r[lag:] for lag in range(1, 5)])
        lead = (1 + ahead.argmax(axis=0)) * (ahead.max(axis=0) > ahead.max(axis=0).T + 1e-12)
        return lw.LeadLag(window.assets, lead - lead.T)


@dataclass(frozen=True)
class OneBook:
    """A built-in rule, asked once per book as an outside strategy is."""

    rule: object

    @property
    def studies(self):
        return self.rule.studies

    def decide(self, context):
        return self.rule.decide(context)


def daily(columns, freq="B"):
    frame = pd.DataFrame(columns, dtype=float)
    return frame.set_axis(pd.date_range("2020-01-06", periods=len(frame), freq=freq))


def ragged_prices(seed=0, bars=120, assets=12):
    """Prices with an index `IDX`, a late listing, gaps, a delisting and a return from one."""
    rng = np.random.default_rng(seed)
    values = 100 * np.cumprod(1 + 0.02 * rng.standard_normal((bars, assets + 1)), axis=0)
    values[: bars // 4, 0] = values[2 * bars // 3 :, 1] = np.nan
    values[bars // 3 : bars // 3 + 15, 2] = values[bars // 2 : bars // 2 + 3, 3] = np.nan
    values[:, 4:-1][rng.random((bars, assets - 4)) < 0.02] = np.nan
    return daily(values).set_axis([f"A{n:02}" for n in range(assets)] + ["IDX"], axis=1)


def ragged_market(**size):
    return lw.Market.from_prices(ragged_prices(**size), index="IDX", max_gap=10)


def run(plan, market, **how):
    return lw.backtest(plan, market, **{"workers": 1, "cache": False} | how)


def run_given(prices, weights, execution=FREE, sizing=None, **reading):
    plan = lw.Plan(lw.strategies.GivenWeights(weights), sizing or lw.Sizing(), execution)
    return run(plan, lw.Market.from_prices(prices, **reading))


def step_through(plan, bars):
    engine = lw.Engine(plan)
    return [event for bar in bars for event in engine.step(bar)]


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def plans():
    """Both rules, with every feature that keeps state, by name."""
    sizing = lw.Sizing(hold=3, vol_target=0.15, vol_warmup=5, no_trade_band=0.1)
    execution = lw.Execution(cost_bps=3, borrow_rate=0.01, financing_rate=0.03, cash_rate=0.01)
    rules = {
        "baskets": lw.strategies.LeadLagBaskets(PeakLag(), window=15),
        "follow": lw.strategies.LeadLagFollow(PeakLag(), window=15, every=2),
    }
    return {name: lw.Plan(rule, sizing, execution, placebo=5) for name, rule in rules.items()}


def assert_same_records(first, second):
    """Bit for bit, in every field."""
    for name, value in vars(first).items():
        other = getattr(second, name)
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(value, other, check_exact=True, obj=name)
        elif isinstance(value, dict):
            assert value.keys() == other.keys()
            assert all(value[key].equals(other[key]) for key in value)
        else:
            assert value == other, name
