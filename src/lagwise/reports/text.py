"""Tables for the terminal, CSV and JSON, in which users' text stays text."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from rich import box
from rich.table import Table
from rich.text import Text

from lagwise.core.clock import stamp

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def spelt(text: object) -> str:
    """With control codes, and those that turn the direction of writing, spelt out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def plain(text: object, style: str = "") -> Text:
    """Text that a terminal shows as it is: no markup, and control codes spelt out."""
    return Text(spelt(text), style=style)


def show(value: Any, style: str = "number") -> str:
    """A value for a reader. `style` is as in `Definition`; NaN reads "n/a"."""
    if isinstance(value, pd.Timestamp):
        return stamp(value)
    if not isinstance(value, float | np.floating):
        return "n/a" if value is None else str(value)
    value = float(value)
    if not math.isfinite(value):
        return "n/a"
    if style == "p":
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    scaled, unit = (100 * value, "%") if style == "percent" else (value, "")
    if style == "whole":
        return f"{value:z,.0f}"
    digits = {"percent": 1, "fine": 3}.get(style, 2)
    return (f"{scaled:.2e}" if abs(scaled) >= 1e7 else f"{scaled:z,.{digits}f}") + unit


def table(frame: pd.DataFrame, title: str = "", styles: Mapping[str, str] | None = None) -> Table:
    """A frame as a terminal table, its index first. `styles` go to `show`, by column."""
    drawn = Table(title=plain(title, "bold") or None, title_justify="left", box=box.SIMPLE_HEAD)
    drawn.show_header = any(map(str, frame.columns))
    drawn.add_column(plain(frame.index.name or ""), overflow="fold")
    for column in frame.columns:
        drawn.add_column(plain(column), justify="right", overflow="fold")
    chosen = ["number", *((styles or {}).get(column, "number") for column in frame.columns)]
    for row in frame.itertuples(name=None):
        drawn.add_row(*(plain(show(*cell)) for cell in zip(row, chosen, strict=True)))
    return drawn


def to_csv(frame: pd.DataFrame) -> str:
    """CSV, its index first. Text that a spreadsheet would run gets a leading apostrophe."""
    flat = frame.reset_index(allow_duplicates=True)
    for place, dtype in enumerate(flat.dtypes):
        if dtype.kind == "O":
            flat.isetitem(place, np.array([_cell(v) for v in flat.iloc[:, place]], dtype=object))
    return flat.rename(columns=_cell).to_csv(index=False, lineterminator="\n")


def to_json(value: Any) -> str:
    """Strict JSON: undefined numbers are `null`, and a frame is a list of its rows."""
    return json.dumps(_jsonable(value), indent=2, allow_nan=False, default=str) + "\n"


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return ("'" if value.lstrip(" ").startswith(_FORMULA) else "") + spelt(value)


def _jsonable(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        value = value.reset_index().to_dict("records")
    if isinstance(value, Mapping):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_jsonable(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value
