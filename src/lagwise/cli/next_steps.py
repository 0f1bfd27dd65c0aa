"""The command that a user would run next."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lagwise.core.results.pair import Lag

_OF_THE_STUDY = ("start", "end")  # a backtest needs the bars before a lead to learn it from
_BARS = ("1s", "5s", "15s", "1min", "5min")  # shorter ones are mostly empty
_BARS_IN_A_DELAY = 3  # an order fills a bar late, and must still come before the move


def backtest(file: Path, reading: Mapping[str, Any], delay: "Lag" = 1) -> str:
    """Of the same file, read the same way. Ticks become bars short enough for their `delay`."""
    import pandas as pd

    options = {name: value for name, value in reading.items() if name not in _OF_THE_STUDY}
    hint = ""
    if isinstance(delay, pd.Timedelta):
        fitting = [length for length in _BARS if _BARS_IN_A_DELAY * pd.Timedelta(length) <= delay]
        options["resample"] = (fitting or _BARS[:1])[-1]
        if not fitting:
            hint = " (if the assets print often enough, try 100ms for so short a lead)"
    words = ["lagwise", "run", "--data", str(file), "--strategy", "lead-lag-forecast"]
    for name, value in options.items():
        words += ["--set", f"data.{name}={_typed(value)}"]
    return f"To see whether it can be traded after costs{hint}:\n  {shlex.join(words)}"


def _typed(value: Any) -> str:
    """As `--set` would read it back."""
    from lagwise.scenario.overrides import parse_settings

    if isinstance(value, Mapping):
        return (
            "{" + ",".join(f"{json.dumps(key)}={json.dumps(v)}" for key, v in value.items()) + "}"
        )
    if parse_settings([f"key={value}"])["key"] == value and not isinstance(value, list):
        return str(value)
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)
