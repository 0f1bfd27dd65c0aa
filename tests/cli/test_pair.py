import io
import json

import numpy as np
import pandas as pd
import pytest

import lagwise as lw


@pytest.fixture
def prices(tmp_path):
    returns = lw.LaggedFactors(4, 800, 1, max_lag=1, partial=0.4).returns()
    frame = 100 * (1 + returns).cumprod()
    frame.rename(columns={"S000": "=[red]A,1"}).to_csv(tmp_path / "prices.csv")
    return tmp_path / "prices.csv"


@pytest.fixture
def trades(tmp_path):
    """B prints the price that A had two seconds before."""
    rng = np.random.default_rng(0)
    path = 100 * np.exp(1e-4 * rng.standard_normal(100_020).cumsum())
    parts = []
    for name, delay in (("A", 0), ("B", 20)):
        steps = np.flatnonzero(rng.random(100_000) < 0.1)
        times = pd.Timestamp("2024-01-02") + pd.to_timedelta(100 * steps, "ms")
        parts.append(
            pd.DataFrame({"time": times, "symbol": name, "price": path[steps + 20 - delay]})
        )
    pd.concat(parts).sort_values("time").to_parquet(tmp_path / "trades.parquet", index=False)
    return tmp_path / "trades.parquet"


def test_the_table_has_both_directions_the_verdict_and_the_next_step(command, prices, tmp_path):
    done = command("pair", prices, "=[red]A,1", "S003", "--cost-bps", 50, "--html", "pair.html")
    assert done.returncode == 0
    for text in ("[red]A,1 leads S003 by 1 bar", "-5 bars", "Beta over time", "than the 100 bps"):
        assert text in done.stdout
    assert "lagwise run --data" in done.stdout
    assert "Correlation by lag" in (tmp_path / "pair.html").read_text("utf-8")


def test_csv_and_json_hold_what_python_finds(command, prices):
    found = lw.pair(lw.read_market(prices), "S001", {"slow": ["S002", "S003"]}, max_lag=2)
    asked = ("pair", prices, "S001", "slow=S002,S003", "--max-lag", 2, "--format")
    rows = pd.read_csv(io.StringIO(command(*asked, "csv").stdout))
    assert rows["leader"].tolist() == ["S001", "slow"]
    assert rows["p_value"].tolist() == pytest.approx([found.p_value, found.reverse_p_value])
    answer = json.loads(command(*asked, "json").stdout)
    assert (answer["leads"], answer["lag"], answer["beta"]) == (True, 1, found.beta)
    assert (len(answer["correlations"]), len(answer["history"])) == (21, len(found.history))


def test_both_commands_take_ticks_and_answer_in_time(command, trades):
    answer = json.loads(command("pair", trades, "A", "B", "--format", "json").stdout)
    assert answer["leads"]
    assert (answer["lag"], answer["unit"]) == (pytest.approx(2, abs=0.3), "seconds")
    assert answer["correlations"][0]["lag"] < 0
    ranked = pd.read_csv(io.StringIO(command("detect", trades, "--format", "csv").stdout))
    assert ranked["lag"].tolist() == pytest.approx([-2, 2], abs=0.3)
    done = command("detect", trades, "--max-lag", "30s", "--html", "ticks.html")
    assert "A leads; B lags" in done.stdout
    assert "data.resample=1s" in done.stdout
    assert "resample" in command("detect", trades, "--detector", "ccf").stderr
    assert "by 2 bars" in command("pair", trades, "A", "B", "--set", "data.resample=1s").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("S001", "S03"), 'Did you mean "S003"'),
        (("S001", "S001,S002"), "both hold S001"),
        (("S001", "S002", "--set", "band=3"), "only data.*"),
        (("S001", "S002", "--max-lag", "5s"), "max_lag is"),
    ],
)
def test_bad_input_gets_one_message(command, prices, words, message):
    done = command("pair", prices, *words)
    assert done.returncode == 1
    assert message in done.stderr
