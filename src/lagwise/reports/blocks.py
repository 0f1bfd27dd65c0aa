"""What a page is made of. Every string here is plain text, which the template escapes."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from lagwise.core.abridged import Abridged
from lagwise.core.errors import some
from lagwise.reports.text import show

Width = Literal["full", "wide", "half", "third"]
Tone = Literal["good", "unsure", "bad", "plain"]
Spec = dict[str, Any]

ASSET = "Asset"  # the heading of a column that the search box looks in
MOST_LISTED = 8  # names in a cell, before "and 12 more"
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


@dataclass(frozen=True, eq=False)
class Chart:
    """Plotly traces and their layout as plain dicts, far quicker to build than a figure."""

    name: str
    title: str
    note: str
    traces: Sequence[Spec]
    layout: Spec
    width: Width = "half"
    height: int = 270


class Cell(NamedTuple):
    text: str
    order: float | None  # what a number sorts by
    names: Sequence[str] = ()  # of a list, those that are in sight


@dataclass(frozen=True, eq=False)
class Table:
    """A frame, without its index. A cell that holds a list of assets shows the first few.

    Attributes:
        styles: by column: "number", "percent", "p", or a format such as ".4f".
        tips: definitions, by the text of a column's heading or of a row's first cell.
        marked: the position of a row to stress.
        pinned: how many columns name a row, and so stay in sight when the others scroll.
        colours: by row, the colour that stands for it in the charts.
    """

    name: str
    title: str
    note: str
    frame: pd.DataFrame
    styles: Mapping[str, str] = field(default_factory=dict)
    tips: Mapping[str, str] = field(default_factory=dict)
    width: Width = "full"
    sortable: bool = False
    marked: int | None = None
    pinned: int = 1
    colours: Sequence[str] = ()

    @cached_property
    def rows(self) -> list[list[Cell]]:
        styles = [self.styles.get(column, "number") for column in self.frame.columns]
        return [list(map(_cell, row, styles)) for row in self.frame.itertuples(False, None)]

    @cached_property
    def setting(self) -> list[str]:
        """By column: "prose" wraps, "words" stand to the left, and "figures" to the right."""
        return [_setting([cell.text for cell in column]) for column in zip(*self.rows, strict=True)]


class Tile(NamedTuple):
    """One figure, large."""

    label: str
    value: str
    detail: str = ""
    tip: str = ""
    key: str = ""  # in metrics.json


class Tiles(NamedTuple):
    tiles: Sequence[Tile]


class Verdict(NamedTuple):
    text: str
    tone: Tone = "plain"


class Notes(NamedTuple):
    """Warnings, worst first."""

    lines: Sequence[str]


class Listing(NamedTuple):
    """Text set as code."""

    title: str
    text: str


Block = Chart | Table | Tiles | Verdict | Notes | Listing


class Section(NamedTuple):
    """The first section of a page has no title. One with no blocks is left out."""

    title: str
    blocks: Sequence[Block]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def cluster_names(labels: "pd.Series[int]") -> "pd.Series[Any]":
    """For a table: -1, which is no cluster, reads "n/a"."""
    return labels.astype(object).where(labels >= 0)


def _setting(texts: Sequence[str]) -> str:
    if max(map(len, texts)) > 30:
        return "prose"
    words = [text[0].isalpha() for text in texts if text not in ("", "n/a")]
    return "words" if words and all(words) else "figures"


def _cell(value: Any, style: str) -> Cell:
    if isinstance(value, list):
        names = [str(name) for name in value]
        return Cell(Abridged(some(names, MOST_LISTED), names), None, names[:MOST_LISTED])
    if isinstance(value, str) and _NUMBER.fullmatch(value):  # a setting, as it was typed
        return Cell(value, float(value))
    if isinstance(value, bool | np.bool_):
        return Cell("yes" if value else "no", float(value))
    if isinstance(value, int | np.integer):
        return Cell(f"{value:,}", float(value))
    if isinstance(value, float | np.floating) and math.isfinite(value):
        text = show(value, style) if style.isalpha() else format(value, style)
        return Cell(text, float(value))
    return Cell(show(value), None)
