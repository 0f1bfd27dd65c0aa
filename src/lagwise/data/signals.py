"""Scores or weights by date and asset, from a file or a long frame."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from lagwise.core.errors import LagwiseError, OptionError, suggest
from lagwise.data.calendars.merging import merged
from lagwise.data.options import DataOptions
from lagwise.data.sources import Source, named, panels_in

READING = (
    *("column", "date_column", "asset_column", "layout", "where", "repeats", "names", "table"),
    *("separator", "decimal", "day_first", "date_format", "encoding", "timezone"),
)


def read_signal(source: Source, reading: Mapping[str, Any]) -> pd.DataFrame:
    """A row per date and a column per asset. `reading` has those of `DataOptions` that apply."""
    for key in (key for key in reading if key not in READING):
        raise OptionError(f"reading.{key} is not an option. {suggest(key, READING)}")
    try:
        options = DataOptions.of({"kind": "returns", **reading})  # zero and below are values too
        panels, _ = panels_in(source, options)
        with named(source):
            panel = merged(panels, options)
    except LagwiseError as error:
        raise type(error)(_reworded(str(error))) from None
    return pd.DataFrame(panel.values, panel.times, list(panel.names))


def _reworded(message: str) -> str:
    """The reader speaks of a market's options."""
    keys = "|".join(READING)
    message = re.sub(rf'\b({keys})=("[^"]*"|\S+) \(--set', r'reading={"\1": \2} (--set', message)
    message = re.sub(rf"\bdata\.({keys})\b", r"strategy.reading.\1", message)
    return message.replace("the close, or the return", "the signal")
