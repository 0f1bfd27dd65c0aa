import csv
import io
import json

import pytest

import lagwise as lw
from tests.data.samples import prices

HOSTILE = ["=SUM(A1)", "<script>", "[red]x[/red]", "../x", "Société Générale", "\x1b[2Jclear"]


@pytest.fixture
def spiked(tmp_path):
    frame = prices(HOSTILE, 200)
    for column in range(len(HOSTILE)):
        frame.iloc[50 + 20 * column, column] *= 3
    frame.to_csv(tmp_path / "spiked.csv")
    return tmp_path / "spiked.csv"


@pytest.mark.parametrize("flags", [[], ["--assets"]])
def test_names_stay_text_in_the_terminal(command, spiked, flags):
    done = command("inspect", spiked, *flags)
    assert done.returncode == 0
    assert "prices of 6 assets; 200 bars, 2023-01-02 to 2023-10-06; 252 bars a year" in done.stdout
    assert all(name in done.stdout for name in HOSTILE[:5])
    assert "\x1b" not in done.stdout + str(lw.inspect(spiked))


def test_names_stay_text_in_a_notebook(spiked):
    html = lw.inspect(spiked, assets=["<script>"])._repr_html_()
    assert "&lt;script&gt; 2023" in html
    assert "<script>" not in html


def test_csv_has_a_row_per_case_and_no_formula(command, spiked):
    rows = list(csv.DictReader(io.StringIO(command("inspect", spiked, "--format", "csv").stdout)))
    dates = {row["asset"]: row["date"] for row in rows if row["kind"] == "spikes"}
    assert len(dates) == 6
    assert dates["'=SUM(A1)"] == "2023-03-13"


def test_json(command, spiked):
    found = json.loads(command("inspect", spiked, "--format", "json", "--end", "2023-03").stdout)
    assert [case["asset"] for case in found["findings"][0]["cases"]] == ["=SUM(A1)"]
    assert [(row["asset"], row["bars"]) for row in found["assets"]] == [(n, 65) for n in HOSTILE]


def test_a_clean_file(command, tmp_path):
    prices().to_csv(tmp_path / "clean.csv")
    assert "Nothing looks wrong" in command("inspect", "clean.csv").stdout
    assert command("inspect", "clean.csv", "--format", "csv").stdout == "kind,asset,date,detail\n"


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--kind", "returns"], "--set data.kind=prices"), (["--set", "table=1"], "data.table")],
)
def test_errors(command, spiked, flags, words):
    done = command("inspect", spiked, *flags)
    assert done.returncode == 1
    assert words in done.stderr


def test_options_for_a_market_are_refused(spiked):
    with pytest.raises(lw.OptionError, match="already read"):
        lw.inspect(lw.read_market(spiked), kind="returns")
