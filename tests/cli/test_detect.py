import io
import json
import shlex
import sys
from dataclasses import replace

import pandas as pd
import pytest

import lagwise as lw
from benchmarks.study_false_leads import lead_free

MODEL = lw.LaggedFactors(n_assets=12, n_bars=400, n_factors=1, max_lag=2, noise=0.5)


@pytest.fixture
def prices(tmp_path):
    frame = 100 * (1 + MODEL.returns()).cumprod()
    frame.rename(columns={"S000": "=[red]A"}).to_csv(tmp_path / "prices.csv")
    return tmp_path / "prices.csv"


def test_the_table_shows_both_ends_and_the_verdict(command, prices):
    done = command("detect", prices, "--top", 4, "--detector", "dtw-kmedoids")
    assert done.returncode == 0
    for text in ("12 windows of 21 bars", "as laggers", "[red]A", "4 more lie", "Significant at"):
        assert text in done.stdout
    assert "S005" not in done.stdout


def test_a_lead_ends_with_the_command_that_backtests_it(command, prices):
    (1 + replace(MODEL, n_bars=1300).returns()).cumprod().to_csv(prices)
    done = command("detect", prices, "--set", 'data.assets=["S001","S005","S011"]', "--max-lag", 3)
    assert "granger on 3 assets" in done.stdout
    assert "significant pairs" in done.stdout
    words = shlex.split(done.stdout.splitlines()[-1])
    assert words[:4] == ["lagwise", "run", "--data", str(prices)]
    assert words[-1] == 'data.assets=["S001","S005","S011"]'
    assert command(*words[1:], "--set", "placebo=0").returncode == 0


def test_a_glob_stays_one_argument_on_windows(command, prices, monkeypatch):
    seen = {}
    monkeypatch.setattr("lagwise.cli.app.app", lambda **how: seen.update(how) or sys.exit())
    command("detect", "*.csv")
    assert seen == {"windows_expand_args": False}


def test_csv_and_json_hold_what_python_finds(command, prices):
    flags = ("--detector", "ccf", "--set", "max_lag=2", "--ranker", "least-squares")
    found = lw.leaders(lw.read_market(prices), "ccf", max_lag=2, ranker="least-squares")
    as_csv = command("detect", prices, *flags, "--format", "csv")
    rows = pd.read_csv(io.StringIO(as_csv.stdout), index_col="asset")
    assert list(rows["score"]) == pytest.approx(list(found.table["score"]))
    assert "'=[red]A" in rows.index
    assert "Significant" in as_csv.stderr
    answer = json.loads(command("detect", prices, *flags, "--format", "json").stdout)
    assert answer["leaders"] == found.leaders
    assert answer["detector"] == {"name": "ccf", "variant": "area", "max_lag": 2}
    assert [row["p_value"] for row in answer["assets"]] == list(found.table["p_value"])


@pytest.mark.parametrize("dates", [("--start", "2000-01-01"), ("--set", "data.end=2002")])
def test_a_date_lifts_the_limit_of_a_year(command, prices, dates):
    assert "19 windows" in command("detect", prices, *dates, "--window", 21).stdout


def test_it_says_when_nothing_is_significant(command, tmp_path):
    lead_free(0, 0.3).rename_axis("date").to_csv(tmp_path / "noise.csv")
    done = command("detect", "noise.csv", "--kind", "returns")
    assert done.returncode == 0
    assert "No significant lead" in done.stdout
    assert "lagwise run" not in done.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--detector", "cff"), 'Did you mean "ccf"'),
        (("--set", "detector.max_lag=-1"), "max_lag is -1"),
        (("--set", "alpha=0.1"), "alpha is not an option"),
        (("--set", "given=1"), "given is not an option"),
        (("--ranker", "best"), "ranker.name"),
        (("--alpha", "2"), "alpha is 2"),
    ],
)
def test_bad_input_gets_one_message(command, prices, flags, message):
    done = command("detect", prices, *flags)
    assert done.returncode == 1
    assert message in done.stderr


@pytest.mark.realdata
@pytest.mark.parametrize("detector", ["granger", "ccf", "levy-area"])
def test_large_stocks_led_significantly_before_1988(command, real_data, detector):
    done = command(
        *("detect", real_data / "size_deciles_returns.parquet", "--kind", "returns"),
        *("--end", "1987-12-31", "--detector", detector, "--format", "json"),
    )
    answer = json.loads(done.stdout)
    assert (answer["leaders"][0], answer["laggers"][0]) == ("ME10", "ME01")
