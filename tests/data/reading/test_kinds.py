import numpy as np
import pytest

import lagwise as lw
from tests.data.samples import prices, read

PRICES = prices(bars=120)
RETURNS = PRICES.pct_change().iloc[1:]


@pytest.mark.parametrize(
    ("frame", "kind"),
    [
        (RETURNS, "returns"),
        (100 * RETURNS, "percent-returns"),
        (np.log1p(RETURNS), "log-returns"),
        (RETURNS.map(lambda value: f"{100 * value!r}%"), "returns"),
        (RETURNS.map(lambda value: f"{100 * value!r} %"), "percent-returns"),
    ],
)
def test_each_kind_gives_simple_returns(tmp_path, frame, kind):
    np.testing.assert_allclose(read(tmp_path, frame.to_csv(), kind=kind).returns, RETURNS)


@pytest.mark.parametrize(
    ("frame", "given", "right"),
    [
        (RETURNS, "prices", "returns"),
        (RETURNS, "percent-returns", "returns"),
        (100 * RETURNS, "prices", "percent-returns"),
        (100 * RETURNS, "returns", "percent-returns"),
        (100 * RETURNS, "log-returns", "percent-returns"),
        (14 * RETURNS, "returns", "percent-returns"),
        (RETURNS.map("{:.2%}".format), "prices", "percent-returns"),
        (PRICES, "returns", "prices"),
        (PRICES, "log-returns", "prices"),
        (PRICES, "percent-returns", "prices"),
        (PRICES[:3], "returns", "prices"),
        (PRICES / 1e6, "returns", "prices"),
        (RETURNS.assign(level=PRICES.AAA), "returns", "prices"),
    ],
)
def test_a_wrong_kind_is_refused_with_the_right_one(frame, given, right):
    with pytest.raises(lw.DataError, match=rf'kind="{right}" \(--set data.kind={right}\)'):
        lw.read_market(frame, kind=given)


def test_a_bill_among_returns_is_not_a_price():
    frame = RETURNS.assign(bill=np.linspace(1e-4, 2e-4, len(RETURNS)))
    assert len(lw.read_market(frame, kind="returns").assets) == 4
    assert len(lw.read_market(100 * frame, kind="percent-returns").assets) == 4


def test_codes_for_missing_values_are_missing_and_reported():
    frame = 100 * RETURNS
    frame.iloc[:3, 0] = -99.99, -999, -66
    market = lw.read_market(frame, kind="percent-returns")
    np.testing.assert_array_equal(market.returns.AAA[:3], [np.nan, np.nan, -0.66])
    assert "2 values of -999, -99.99" in " ".join(market.notes)


def test_a_column_with_some_percent_signs_is_refused(tmp_path):
    with pytest.raises(lw.DataError, match="no percent sign"):
        read(tmp_path, "date,A\n2024-01-02,1%\n2024-01-03,0.02\n", kind="returns")


def test_a_fault_outside_the_dates_asked_for_does_not_count():
    frame = PRICES.copy()
    frame.iloc[[0, -1], 0] = -37
    assert len(lw.read_market(frame, start="2023-03", end="2023-03")) == 23
