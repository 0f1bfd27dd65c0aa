import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.data.samples import long, prices

WIDE = prices(["A", "B"], 120)
PERCENT = pd.Series(np.repeat([-0.25, 0, 4.5], 40), WIDE.index, name="bill")
KNOWN = PERCENT.shift().bfill() / 100


@pytest.mark.parametrize("way", ["wide", "asset", "field", "file", "folder"])
def test_each_bar_earns_the_rate_known_before_it(tmp_path, way):
    PERCENT.to_csv(tmp_path / "bill.csv")
    WIDE.to_csv(tmp_path / "prices.csv")
    source = {
        "wide": WIDE.join(PERCENT),
        "asset": long(WIDE.join(PERCENT)),
        "field": long(WIDE).join(PERCENT, on="Date"),
        "file": WIDE,
        "folder": tmp_path,
    }[way]
    name = tmp_path / "bill.csv" if way == "file" else "bill"
    market = lw.read_market(source, risk_free=name, risk_free_unit="yearly-percent")
    assert market.columns == ("A", "B")
    np.testing.assert_allclose(market.risk_free, KNOWN, atol=1e-15)


@pytest.mark.parametrize(
    ("unit", "rate"),
    [("yearly-decimal", 0.04), ("bar-decimal", 1.04 ** (1 / 252) - 1), ("bar-percent", 0.015565)],
)
def test_units(unit, rate):
    market = lw.read_market(
        WIDE.assign(RF=rate), risk_free="RF", risk_free_unit=unit, start="2023-02"
    )
    np.testing.assert_allclose(market.risk_free, 0.04, rtol=1e-3)


def test_a_months_rate_is_not_known_on_its_first_day(tmp_path):
    months = pd.Series(np.arange(8.0), pd.date_range("2022-11", periods=8, freq="MS"), name="TB3MS")
    months.to_csv(path := tmp_path / "rates.csv", index_label="DATE")
    hours = prices(["A"], 24 * 120, freq="h")
    for frame, resample in ((WIDE, None), (WIDE, "monthly"), (hours, None)):
        options = {"risk_free": path, "risk_free_unit": "yearly-percent", "resample": resample}
        market = lw.read_market(frame, **options)
        march = pd.Series(market.risk_free, market.times)["2023-03-02":"2023-03-31"]
        np.testing.assert_allclose(march, months["2023-02-01"] / 100)


@pytest.mark.parametrize(
    ("rates", "options", "words"),
    [
        (PERCENT, {}, "-0.25 to 4.5.*risk_free_unit="),
        (PERCENT[80:], {"risk_free_unit": "yearly-decimal"}, "4.5 on 2023-04-24"),
        (PERCENT[80:], {"risk_free_unit": "yearly-percent"}, "start="),
        (PERCENT[:20], {"risk_free_unit": "yearly-percent"}, "end="),
        (PERCENT + 1, {"risk_free": "bil"}, "neither a column nor a file"),
    ],
)
def test_an_unclear_rate_is_refused(rates, options, words):
    with pytest.raises(lw.LagwiseError, match=words):
        lw.read_market(WIDE.join(rates), **{"risk_free": "bill"} | options)
