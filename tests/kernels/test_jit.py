import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize("command", [["run", "--data"], ["detect"]])
def test_a_disabled_compiler_is_overruled_with_one_clear_message(command, tmp_path):
    steps = np.random.default_rng(0).normal(0, 0.01, (120, 6))
    prices = pd.DataFrame(100 * np.exp(steps.cumsum(0)), pd.bdate_range("2020", periods=120))
    prices.add_prefix("S").rename_axis("date").to_csv(tmp_path / "prices.csv")
    done = subprocess.run(
        [sys.executable, "-c", "from lagwise.cli.app import main; main()", *command, "prices.csv"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0
    assert done.stderr.count("NUMBA_DISABLE_JIT is ignored") == 1
    assert "Traceback" not in done.stderr
