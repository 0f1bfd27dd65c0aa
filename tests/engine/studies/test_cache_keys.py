"""An outside method's answers are kept only under a version that it declares."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from lagwise.core.study import Ranked
from lagwise.engine.studies.fingerprint import fingerprint
from tests.engine.probes import Probe, assert_same, output_of, plan_of, python, ragged

NOTEBOOK = """
import lagwise as lw

class Plugin:
    version = VERSION

    def __init__(self, sign):
        self.sign = sign

    def detect(self, window):
        agree = self.sign * window.returns[:-1].T @ window.returns[1:]
        return lw.LeadLag(window.assets, agree - agree.T, unit="score")
"""


def in_notebook(version, sign=1):
    cell = {"__name__": "__main__", "VERSION": version}
    exec(NOTEBOOK, cell)
    return cell["Plugin"](sign)


def test_a_key_follows_the_version_and_the_options():
    first = fingerprint(Ranked(in_notebook(1)))
    assert first.lasting
    assert first == fingerprint(Ranked(in_notebook(1)))
    others = (in_notebook(2), in_notebook(1, -1), in_notebook(1, np.ones(3)), lw.detectors.CCF())
    assert len({first.key, *(fingerprint(Ranked(other)).key for other in others)}) == 5


def test_tables_among_the_options_count_by_their_values():
    keys = [fingerprint(in_notebook(1, pd.Series([1.0, x]))).key for x in (2.0, 2.0, 3.0)]
    assert keys[0] == keys[1] != keys[2]


def test_whatever_has_no_version_or_cannot_be_described_does_not_last(tmp_path):
    with (tmp_path / "file").open("w") as file:
        for method in (in_notebook(None), lambda window: 0, in_notebook(1, file)):
            assert not fingerprint(Ranked(method)).lasting
    assert fingerprint(in_notebook(None)).key != fingerprint(lambda window: 0).key


@dataclass(frozen=True)
class ReadsAFile:
    path: str

    def detect(self, window):
        return in_notebook(None, int(Path(self.path).read_text())).detect(window)


def test_a_plugin_that_reads_a_file_sees_it_edited(tmp_path):
    plan, results = plan_of(ReadsAFile(str(tmp_path / "sign"))), []
    for sign in ("1", "-1"):
        (tmp_path / "sign").write_text(sign)
        results.append(lw.backtest(plan, ragged()))
        assert_same(results[-1], lw.backtest(plan, ragged(), cache=False))
    assert not results[0].returns.equals(results[1].returns)


@pytest.mark.parametrize("version", [None, 1])
def test_the_points_of_a_sweep_share_a_study_with_or_without_a_version(
    tmp_path, monkeypatch, version
):
    monkeypatch.setattr(Probe, "version", version)
    probe = Probe(str(tmp_path / "calls"))
    lw.sweep(replace(plan_of(probe), ladders=False), ragged(), {"strategy.span": [1, 2, 3]})
    assert len(probe.calls()) == 140


SCRIPT = """
import sys, lagwise as lw
from tests.engine.probes import Probe, plan_of, ragged
lw.backtest(plan_of(Probe(sys.argv[1])), ragged())
"""


def test_another_process_finds_the_same_answers(tmp_path):
    probe = Probe(str(tmp_path / "calls"))
    lw.backtest(plan_of(probe), ragged())
    probe.calls()
    output_of(python(SCRIPT, probe.log))
    assert not probe.calls()
