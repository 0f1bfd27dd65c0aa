"""What the reader decides must reach the engine, and names must stay text in what a run writes."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

import lagwise as lw
from tests.cli.test_inspect import HOSTILE
from tests.data.samples import prices


@dataclass(frozen=True, eq=False)
class Witness:
    windows: list = field(default_factory=list)

    def detect(self, window):
        self.windows.append(window)
        return lw.LeadLag(window.assets, np.zeros((len(window.assets),) * 2))


def windows(market):
    witness = Witness()
    engine = lw.Engine(lw.Plan(lw.strategies.LeadLagBaskets(witness, window=10), placebo=0))
    for bar in market:
        engine.step(bar)
    return witness.windows


def test_a_detector_sees_only_members(tmp_path):
    spells = "".join(f"{name},,\n" for name in "ABCD")
    (tmp_path / "m.csv").write_text(f"asset,start,end\n{spells}E,2023-02-20,\n")
    seen = windows(lw.read_market(prices("ABCDEF"), membership=tmp_path / "m.csv"))
    assert ["".join(sorted(w.assets)) for w in seen[-6:]] == ["ABCD"] + ["ABCDE"] * 5


def test_a_detector_never_sees_an_overnight_return():
    frame = prices("ABCDEF", 24 * 5, freq="h").between_time("09:00", "15:00")
    frame = frame.mul(2.0**frame.index.day, axis=0)
    for overnight in (True, False):
        seen = windows(lw.read_market(frame, overnight=overnight))
        assert (max(np.abs(window.returns).max() for window in seen) > 0.12) == overnight


def test_a_holder_earns_nothing_across_a_long_gap():
    closes = pd.DataFrame({"A": [4, 4, *[np.nan] * 70, 15, 15], "B": 1.0})
    closes.index = pd.bdate_range("2024-01-01", periods=len(closes))
    weights = pd.DataFrame({"A": 1.0}, closes.index)
    plan = lw.Plan(lw.strategies.GivenWeights(weights), execution=lw.Execution(0, 0))
    assert (lw.backtest(plan, lw.Market.from_prices(closes)).returns == 0).all()


def test_names_stay_text_in_a_run(command, tmp_path):
    frame = prices([*HOSTILE[:5], "<script>alert(1)</script>", *"ABCDEF"], 120)
    for column in range(3):
        frame.iloc[40 + 20 * column, [0, 2, 5][column]] *= 3
    frame.to_csv(tmp_path / "prices.csv")
    done = command("run", "--data", "prices.csv", "--set", "placebo=0", "--out", "runs/one")
    assert done.returncode == 0
    assert "[red]x[/red]" in done.stdout + done.stderr
    assert "<script>alert(1)" not in (tmp_path / "runs/one/tearsheet.html").read_text("utf-8")
    assert set(pd.read_parquet(tmp_path / "runs/one/weights.parquet")) <= set(frame)
    assert {path.name for path in (tmp_path / "runs").iterdir()} == {"one"}
