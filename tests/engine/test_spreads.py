import numpy as np
import pytest

from lagwise.data.simulated.partial_leads import PartialLeads
from lagwise.engine.spreads import WARMUP, SpreadEstimator

MODEL = PartialLeads(n_assets=5, n_bars=4_000, late=0, spread_bps=60, stale=0.85)


def fields_of(model: PartialLeads) -> list[np.ndarray]:
    market = model.market()
    return [a.copy() for a in (market.open, market.high, market.low, market.prices, market.values)]


def test_simulated_spreads_are_recovered_even_where_trades_are_rare():
    spreads = SpreadEstimator().update(*fields_of(MODEL))
    assert np.isnan(spreads[:WARMUP]).all()
    np.testing.assert_allclose(spreads[-1], MODEL.spreads, rtol=0.1)


def test_with_no_fading_it_is_the_published_estimator():
    bidask = pytest.importorskip("bidask")
    fields = fields_of(PartialLeads(n_assets=4, n_bars=3_000, spread_bps=40, stale=0.4))
    expected = [bidask.edge(*(field[:, i] for field in fields[:4])) for i in range(4)]
    # The paper also subtracts mean returns, which are next to nothing over one bar.
    np.testing.assert_allclose(SpreadEstimator(np.inf).update(*fields)[-1], expected, rtol=5e-3)


def test_blocks_of_any_length_and_late_slots_give_the_same_bits():
    fields = fields_of(MODEL)
    for field in fields:
        field[:700, 3:] = np.nan
    whole, estimator = SpreadEstimator().update(*fields), SpreadEstimator()
    for start, stop, slots in [(0, 1, 3), (1, 700, 3), (700, 701, 5), (701, 4_000, 5)]:
        part = estimator.update(*(field[start:stop, :slots].copy() for field in fields))
        np.testing.assert_array_equal(part, whole[start:stop, :slots])


def test_a_split_changes_nothing():
    fields = fields_of(MODEL)
    expected = SpreadEstimator().update(*fields)
    for field in fields[:4]:
        field[2_000:] /= 4
    np.testing.assert_allclose(SpreadEstimator().update(*fields)[500:], expected[500:], rtol=1e-6)


def test_a_spread_is_never_less_than_one_price_step():
    prices = [field.round(1) for field in fields_of(PartialLeads(3, 2_000, spread_bps=0))[:4]]
    returns = prices[3] / np.roll(prices[3], 1, axis=0) - 1
    spreads = SpreadEstimator().update(*prices, returns)[100:]
    assert (spreads * prices[3][100:] >= 0.1 - 1e-9).all()
    assert np.median(spreads * prices[3][100:]) < 0.15


def test_an_impossible_bar_is_passed_over():
    fields = fields_of(MODEL)
    expected = SpreadEstimator().update(*fields)[-1]
    fields[0][3_900] *= 10
    np.testing.assert_allclose(SpreadEstimator().update(*fields)[-1], expected, rtol=0.01)
