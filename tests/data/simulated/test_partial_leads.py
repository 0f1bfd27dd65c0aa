import numpy as np
import pytest

from lagwise.core.errors import OptionError
from lagwise.data.simulated.partial_leads import PartialLeads


def test_the_thinnest_asset_makes_the_stated_part_of_a_move_late():
    model = PartialLeads(3, 20_000, late=0.4, catch_up=2, noise=0.05, spread_bps=0)
    returns = model.market().values[1:]
    lags = np.column_stack([returns[3 - lag : len(returns) - lag, 0] for lag in range(4)])
    slopes = np.linalg.lstsq(lags, returns[3:])[0]
    np.testing.assert_allclose(slopes[:, 2], [0.6, 0.2, 0.1, 0.05], atol=0.01)
    np.testing.assert_allclose(slopes[:, 1], [0.8, 0.1, 0.05, 0.025], atol=0.01)


def test_every_asset_has_the_stated_autocorrelation():
    returns = PartialLeads(3, 10_000, late=0, autocorrelation=0.3, spread_bps=0).market().returns
    np.testing.assert_allclose([returns[name].autocorr() for name in returns], 0.3, atol=0.04)


def test_bars_are_sound_and_one_with_no_trade_repeats_the_close():
    model = PartialLeads(4, 2_000, stale=0.9)
    bars = model.bars()
    assert (bars.low <= bars[["open", "close"]].min(axis=1)).all()
    assert (bars.high >= bars[["open", "close"]].max(axis=1)).all()
    market = model.market()
    idle = market.volume == 0
    assert idle[:, -1].mean() == pytest.approx(0.9**12, abs=0.03)
    assert (market.values[idle] == 0).all()
    assert np.isnan(market.open[idle]).all()
    assert bars.equals(PartialLeads(4, 2_000, stale=0.9).bars())


@pytest.mark.parametrize("bar", ["soon", "0s", "5"])
def test_a_bar_must_be_a_length_of_time(bar):
    with pytest.raises(OptionError, match="length of time"):
        PartialLeads(bar=bar)
