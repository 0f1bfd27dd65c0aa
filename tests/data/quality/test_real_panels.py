import pandas as pd
import pytest

import lagwise as lw

pytestmark = pytest.mark.realdata


def flagged(real_data, name):
    kind = name.rpartition("_")[2]
    cases = lw.inspect(real_data / f"{name}.parquet", kind=kind).cases
    days = pd.to_datetime(cases.date).dt.strftime("%Y-%m-%d")
    return {
        *cases.index,
        *zip(cases.index, cases.asset, strict=True),
        *zip(cases.index, days, strict=True),
    }


@pytest.mark.parametrize(
    ("name", "flaws"),
    [
        ("us_stocks_prices", ["survivors"]),
        ("etf_prices", [("spikes", "CPER"), ("spikes", "2014-12-04"), ("spikes", "2015-02-02")]),
        ("futures_returns", ["shifted", ("duplicates", "SP500_micro")]),
        ("crypto_hourly_prices", ["absent-rows"]),
        (
            "us_members_2013_2018_prices",
            [("gaps", "AMD"), ("empty-rows", "2017-04-14"), ("empty-rows", "2017-11-08"), "jumps"],
        ),
        (
            "euro_stocks_dirty_prices",
            [("spikes", "EI.PA")]
            + [("splits", asset) for asset in ("SAF.PA", "ITX.MC", "FRE.DE", "ENGI.PA")],
        ),
    ],
)
def test_known_flaws_are_found(real_data, name, flaws):
    assert set(flaws) <= flagged(real_data, name)


@pytest.mark.parametrize("name", ["industries_returns", "size_deciles_returns"])
def test_clean_panels_have_no_faults(real_data, name):
    found = lw.inspect(real_data / f"{name}.parquet", kind="returns").findings
    assert found == ()


def test_any_shifted_industry_is_named(real_data):
    returns = pd.read_parquet(real_data / "industries_returns.parquet")
    for name in returns:
        found = lw.inspect(returns.assign(**{name: returns[name].shift()}), kind="returns").findings
        assert (found[0].kind, found[0].assets) == ("shifted", (name,))
