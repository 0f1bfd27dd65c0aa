"""Small markets for the tests of reading, and ways to write them."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import lagwise as lw


def prices(names=("AAA", "NA", "Société Générale"), bars=40, seed=0, start="2023-01-02", freq="B"):
    rng = np.random.default_rng(seed)
    levels = np.resize([50, 1500, 3], len(names))
    walks = levels * np.exp(rng.normal(0, 0.02, (bars, len(names))).cumsum(axis=0))
    times = pd.date_range(start, periods=bars, freq=freq, name="Date")
    return pd.DataFrame(walks.round(2), times, list(names))


def ohlcv(bars=60, seed=0, start="2023-01-02"):
    """Bars cut from one finer walk, as real ones are."""
    rng = np.random.default_rng(seed)
    ticks = (100 * np.exp(rng.normal(0, 0.003, bars * 30).cumsum())).reshape(bars, 30)[:, 5:]
    fields = {"Open": ticks[:, 0], "High": ticks.max(axis=1), "Low": ticks.min(axis=1)}
    fields |= {"Close": ticks[:, -1], "Adj Close": ticks[:, -1] * np.linspace(0.8, 1, bars)}
    frame = pd.DataFrame(fields, pd.bdate_range(start, periods=bars, name="Date")).round(2)
    return frame.assign(Volume=rng.integers(1_000, 9_000_000, bars))


def long(frame, value="Close", asset="Ticker"):
    return frame.reset_index().melt("Date", var_name=asset, value_name=value).dropna()


def read(folder, text, name="data.csv", **options):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return lw.read_market(folder / name, **options)


def as_advised(source, **options):
    """The market, read with the first option that its refusal suggests; and that option."""
    with pytest.raises(lw.DataError) as caught:
        lw.read_market(source, **options)
    advice = shlex.split(re.search(r"\(--set (.*?)\)", str(caught.value))[1])[0]
    name, _, value = advice.removeprefix("data.").partition("=")
    return lw.read_market(source, **options, **{name: value}), f"{name}={value}"


def assert_holds(market, frame):
    """The market has these prices, by these names, on these dates."""
    assert sorted(market.columns) == sorted(frame.columns)
    assert market.times.tolist() == frame.index.tolist()
    np.testing.assert_array_equal(market.prices, frame[list(market.columns)])


def assert_moves_as(market, frame):
    """The market's returns are those of these prices."""
    assert sorted(market.columns) == sorted(frame.columns)
    assert market.times.tolist() == frame.index.tolist()
    returns = (frame / frame.ffill().shift() - 1)[list(market.columns)]
    np.testing.assert_allclose(market.values, returns, atol=1e-12)
