"""A sheet names the files behind it, and never says where they are."""

from pathlib import Path

import pandas as pd

from tests.markets import write_prices


def test_no_sheet_shows_a_path(command):
    home = Path("ann-private").resolve()
    for name in ("one", "two"):
        (home / name).mkdir(parents=True)
        write_prices(home / name / f"{name}.csv", assets=12, bars=150)
    one, two, index = home / "one/one.csv", home / "two/two.csv", home / "spy.csv"
    pd.read_csv(one, index_col=0)["SPY"].to_csv(index)
    quick = ("--data", str(one), "--set", "placebo=0", "--set", "strategy.detector=ccf")
    runs = [str(home / name / "run") for name in ("one", "two")]
    for arguments in (
        ("run", *quick, "--set", f"data.index={index}", "--out", runs[0]),
        ("run", *quick, "--data", str(two), "--out", runs[1]),
        ("sweep", *quick, "--set", f"sweep.data.path=['{one}', '{two}']"),
        ("report", *runs),
        ("report", str(one), "--kind", "prices", "--column", "S000", "--benchmark", str(index)),
    ):
        assert command(*arguments).returncode == 0
    sheets = [path.read_text("utf-8") for path in Path().rglob("*.html")]
    assert len(sheets) == 5
    assert "one.csv" in Path(runs[0], "tearsheet.html").read_text("utf-8")
    assert not any("ann-private" in sheet for sheet in sheets)
