"""Every shipped scenario runs, at a small size."""

import json

import pytest

import lagwise as lw
from lagwise.scenario.shipped import shipped
from tests.markets import write_prices

RECOVERIES = [name for name in shipped() if name.startswith("recovery/")]
BACKTESTS = [name for name in shipped() if name not in RECOVERIES]


@pytest.mark.parametrize("name", BACKTESTS)
def test_backtest(name, tmp_path):
    settings = {"placebo": 3}
    if name == "sp500-example":
        settings["data.start"] = "2021"
    elif name.startswith("demo"):
        settings["data.simulate.n_bars"] = 400
    elif name == "partial-leads":
        settings |= {"data.simulate.n_bars": 1_000, "strategy.window": 600}
    else:
        file = write_prices(tmp_path / "prices.csv", assets=24, bars=850)
        settings["data"] = {"path": str(file), "index": "SPY"}
    scenario = lw.load_scenario(shipped()[name], settings)
    assert scenario.run().metrics["volatility"] > 0
    if scenario.grid:
        ends = {f"sweep.{key}": values[-1:] for key, values in scenario.grid.items()}
        swept = lw.load_scenario(shipped()[name], settings | ends).sweep()
        assert swept.table["volatility"].item() > 0


@pytest.mark.parametrize("name", RECOVERIES)
def test_recovery(name, command):
    small = ("--seeds", 1, "--set", "model.n_assets=24")
    done = command("recovery", shipped()[name], *small, "--format", "json")
    assert done.returncode == 0, done.stderr
    assert len(json.loads(done.stdout)["table"]) > 1
