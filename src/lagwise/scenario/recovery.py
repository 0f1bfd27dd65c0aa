"""A recovery scenario and the command line's changes to it, as arguments of `lw.recovery`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lagwise.core.errors import OptionError, suggest
from lagwise.core.tables import with_settings
from lagwise.research.backtests.grid import axes_of
from lagwise.scenario.overrides import parse_settings
from lagwise.scenario.toml import read_toml

KEYS = ("detectors", "model", "sweep", "seeds", "window", "step")
NOISES = [0.5, 1.0, 1.5, 2.0, 2.5]


def recovery_arguments(
    path: Path | None, settings: Iterable[str], sweeps: Iterable[str]
) -> dict[str, Any]:
    """Setting a key takes it out of the sweep. With no file and no `sweeps`, noise is swept."""
    varied = dict(map(_parse_sweep, sweeps))
    table = read_toml(path) if path else {"sweep": {} if varied else {"model.noise": NOISES}}
    axes = axes_of(table.get("sweep", {}))
    for key, value in parse_settings(settings).items():
        if key.startswith("sweep."):
            axes[key.removeprefix("sweep.")] = value
        elif key.startswith("detector."):  # one value for every detector that has the option
            axes[key] = [value]
        else:
            axes.pop(key, None)
            table = with_settings(table, {key: value})
    for key in table:
        if key not in KEYS:
            raise OptionError(f'"{key}" is not part of a recovery scenario. {suggest(key, KEYS)}')
    return table | {"sweep": axes | varied}


def _parse_sweep(text: str) -> tuple[str, list[Any]]:
    key, _, values = (part.strip() for part in text.partition("="))
    if not (key and values):
        raise OptionError(f'--sweep got "{text}"; write KEY=A,B,..., as in model.noise=1,2.')
    return key, [
        parse_settings([f"value={value}"])["value"] for value in values.strip("[]").split(",")
    ]
