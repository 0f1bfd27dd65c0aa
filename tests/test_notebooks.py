"""Habits of a notebook: frames for markets, short reprs, and options that `help()` shows."""

import inspect
import pydoc
from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lagwise as lw
from lagwise.data.options import DataOptions

RETURNS = pd.DataFrame(
    np.random.default_rng(0).normal(0, 0.01, (260, 8)),
    pd.bdate_range("2020", periods=260, name="date"),
    list("ABCDEFGH"),
)
PLAN = lw.Plan(lw.strategies.LeadLagBaskets("ccf", every=10), placebo=3, ladders=False)
GRID = {"strategy.span": [1, 2]}
CALLS = {
    "backtest": lambda frame: lw.backtest(PLAN, frame),
    "orders": lambda frame: lw.orders(PLAN, frame),
    "sweep": lambda frame: lw.sweep(PLAN, frame, GRID),
    "walk_forward": lambda frame: lw.walk_forward(PLAN, frame, GRID, train=100, test=100),
    "read_market": lambda frame: lw.read_market(frame, kind="returns"),
    "inspect": lambda frame: lw.inspect(frame, kind="returns"),
    "leaders": lambda frame: lw.leaders(frame, "ccf"),
    "wavelets": lw.wavelets,
    "cluster": lambda frame: lw.cluster(frame, "dbht"),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_frame_of_returns_stands_for_a_market_and_one_of_prices_is_not_guessed(call):
    shown = repr(call(RETURNS))
    assert len(shown) < 1_500
    assert repr(call(pl.from_pandas(RETURNS.reset_index()))) == shown
    with pytest.raises(lw.DataError, match="from_prices"):
        call(100 * (1 + RETURNS).cumprod())


def test_polars_goes_to_a_tear_sheet_and_to_hurst():
    frame = pl.from_pandas(RETURNS.reset_index())
    assert "A" in repr(lw.tearsheet(frame["date", "A"], frame["date", "B"]))
    assert lw.hurst(frame).equals(lw.hurst(RETURNS))


def test_a_model_is_fitted_by_a_clusterers_name():
    named, made = (lw.HierarchicalModel.fit(RETURNS, c) for c in ("dbht", lw.structure.DBHT()))
    assert named.market().fingerprint == made.market().fingerprint


def test_help_shows_each_option():
    shown, names = pydoc.render_doc(lw.read_market), inspect.signature(lw.read_market).parameters
    for option in fields(DataOptions):
        assert names[option.name].default == option.default
        assert f" {option.name}: " in shown
    assert {"workers", "cache"} <= inspect.signature(lw.backtest).parameters.keys()
