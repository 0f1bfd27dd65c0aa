"""`lagwise report`, and `--html`."""

from pathlib import Path

import pandas as pd
import pytest

import lagwise as lw
from tests.reports import samples


@pytest.fixture
def files(command):
    samples.returns().to_csv("all.csv")
    samples.returns()["A"].to_csv("fund.csv")
    samples.returns()["SPY"].to_csv("index.csv")
    pd.concat([samples.returns().add_suffix(n) for n in "1234"], axis=1).to_csv("wide.csv")
    lw.save_run(samples.run(), "leads")


def read(path):
    return Path(path).read_text(encoding="utf-8")


def test_a_rebuilt_sheet_leaves_the_folder_replaceable(command, files, monkeypatch):
    Path("leads/tearsheet.html").unlink()
    monkeypatch.setattr("lagwise.reports.packing.library", lambda _: ("a later version", ""))
    done = command("report", "leads")
    assert (done.returncode, done.stdout.strip()) == (0, samples.run().verdict)
    assert "a later version" in read("leads/tearsheet.html")
    lw.save_run(lw.load_run("leads"), "leads")


def test_folders_and_files_are_compared_by_name(command, files):
    lw.save_run(samples.allocated(), "other/leads")
    assert "Of 3 runs" in command("report", "leads", "other/leads", "fund.csv").stdout
    assert "other/leads" in read("comparison.html")
    assert "Of 12 runs" in command("report", "all.csv", "--benchmark", "SPY").stdout
    assert (
        "that they share" in command("report", "all.csv", "--column", "A", "--column", "B").stdout
    )


@pytest.mark.parametrize(
    "arguments",
    [("fund.csv", "--benchmark", "index.csv"), ("all.csv", "--column", "A", "--benchmark", "SPY")],
)
def test_a_file_gives_the_sheet_that_python_does(command, files, arguments):
    said = command("report", *arguments).stdout.strip().replace(" fund is ", " A is ")
    assert said == samples.page("series").verdict
    assert "Rolling beta to SPY" in read(Path(arguments[0]).with_suffix(".html"))


def test_a_runs_own_returns_file_can_be_reported(command, files):
    assert command("report", "leads/returns.csv", "--column", "net").returncode == 0


def test_only_lagwises_own_pages_are_replaced_unasked(command, files):
    Path("fund.html").write_text("my notes on lagwise")
    done = command("report", "fund.csv")
    assert (done.returncode, read("fund.html")) == (1, "my notes on lagwise")
    assert "--force" in done.stderr
    assert command("report", "fund.csv", "--force").returncode == 0
    assert command("report", "fund.csv").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["wide.csv"], "--column NAME"),
        (["all.csv", "--column", "SPX"], 'Did you mean "SPY"'),
        (["nowhere"], "nowhere"),
        (["."], "not a run folder"),
        (["leads", "--start", "2020"], "as it was run"),
        (["leads", "--out", "leads"], "is a folder"),
        (["fund.csv", "--set", "span=3"], "only data.*"),
        (["fund.csv", "--risk-free", "2"], "risk_free"),
    ],
)
def test_mistakes_get_one_message(command, files, arguments, message):
    done = command("report", *arguments)
    assert done.returncode == 1
    assert message in done.stderr
    assert not list(Path().glob("*.html"))


@pytest.mark.parametrize(
    "arguments",
    [
        *([name, "all.csv", "--kind", "returns"] for name in ("detect", "cluster", "multifractal")),
        ["recovery", "--detector", "ccf", "--seeds", "2", "--set", "model.n_assets=12"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_an_analysis_writes_its_page_and_the_same_output(command, files, arguments):
    plain = command(*arguments, "--format", "csv")
    assert command(*arguments, "--format", "csv", "--html", "page.html").stdout == plain.stdout
    assert 'class="chart"' in read("page.html")
    refused = command(*arguments, "--html", "fund.csv")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "did not write it" in refused.stderr
