"""The keys of a scenario's [data] table, which are also the keywords of `read_market`."""

import codecs
import datetime as dt
import os
import re
import shlex
from dataclasses import dataclass
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import pandas as pd
from pydantic import BeforeValidator, Field

from lagwise.core.clock import MAX_GAP, MaxGap
from lagwise.core.errors import OptionError
from lagwise.core.options import Count, Fraction, Options, Positive

# `index` and `risk_free` are files only where no column has that name.
FILE_OPTIONS = ("index", "membership", "risk_free")

Kind = Literal["prices", "returns", "log-returns", "percent-returns"]
Period = Literal["daily", "weekly", "monthly"]
RateUnit = Literal["yearly-percent", "yearly-decimal", "bar-percent", "bar-decimal"]
_BARS = r"daily|weekly|monthly|quarterly|yearly|[1-9]\d{0,5}(us|ms|s|min|h)"
_HOURS = r"\d\d?:\d\d ?- ?\d\d?:\d\d"


def setting(name: str, value: object = "...") -> str:
    """An option in a message, as both Python and the command line spell it."""
    python = f'"{value}"' if isinstance(value, str) and value != "..." else value
    typed = str(value).lower() if isinstance(value, bool) else str(value)
    return f"{name}={python} (--set {shlex.quote(f'data.{name}={typed}')})"


def _text(value: Any) -> Any:
    """Names such as 10107 arrive from the command line as numbers."""
    return str(value) if type(value) is int or isinstance(value, os.PathLike) else value


def _texts(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _moment(value: Any, last: bool) -> Any:
    """A year or a month stands for its first day, or its last."""
    if isinstance(value, dt.datetime):
        return pd.Timestamp(value).to_pydatetime(warn=False)
    text = str(value).strip()
    try:
        if re.fullmatch(r"\d{4}(-\d\d)?", text):
            period = pd.Period(text)
            return period.asfreq("D", "end" if last else "start").to_timestamp().date()
        return dt.date.fromisoformat(text) if len(text) <= 10 else dt.datetime.fromisoformat(text)
    except ValueError:
        return ()  # refused by the annotation, which says what is wanted


Name = Annotated[str, BeforeValidator(_text), Field(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_texts)]
First = Annotated[dt.date | dt.datetime, BeforeValidator(lambda value: _moment(value, False))]
Last = Annotated[dt.date | dt.datetime, BeforeValidator(lambda value: _moment(value, True))]


@dataclass(frozen=True)
class DataOptions(Options):
    """How to read a market.

    Attributes:
        kind: what the numbers are. Checked against the values, never guessed.
        index: the market index: one of the assets, or a file that holds it alone.
        index_kind: what the numbers in the index's own file are. Default: the same as `kind`.
        start: the first day. Its return is kept where there is an earlier price.
        end: the last day, included whole.
        periods_per_year: bars in a year. Default: judged from the opening bars.
        max_gap: how long an asset may go without a price before it counts as delisted: a length
            of time, such as "90D", or a number of bars.
        column: the field that holds the values. Default: the adjusted close, or else the close.
        date_column: the column of dates. Default: found by its name and its values.
        asset_column: the column of asset names in a long file. Default: found likewise.
        layout: "wide" says that every column is an asset, whatever it is called.
        where: the rows to keep, as in "SERIES=EQ" or "SHRCD=10,11 and EXCHCD!=4".
        repeats: which to keep of two rows that differ, for one asset and time.
        names: the names of the columns, for a file without a header.
        table: which table or sheet of the file, by its number from 1 or by its title.
        separator: the character between cells. Default: found from the first lines.
        decimal: the decimal mark, where the numbers leave it open.
        day_first: whether 01/02/2024 is the 1st of February, where the dates leave it open.
        date_format: how dates are written, in strptime's codes, as in "%y%m%d"; or whose count of
            days they are: "excel", "stata", "sas" or "r".
        encoding: of a text file, by its Python name, such as "cp1252". Default: Unicode.
        timezone: the market's zone, such as "America/New_York". Times without a zone are taken
            to be in it, and the others are converted to it.
        resample: make longer bars: "daily", "weekly" and so on to "yearly", or a length as "5min".
        stamped: whether a bar's time is its "start" or its "end".
        overnight: false keeps the first intraday bar after each close out of the windows.
        thin_bars: keep a bar out of the windows if over this share of assets return exactly zero.
        membership: a file that says when each asset was in the universe.
        top: keep in the universe only this many assets, by trailing traded value.
        top_window: bars over which that value is summed.
        risk_free: a column, or a file, of risk-free rates. It is not an asset.
        risk_free_unit: what those numbers are. Never guessed.
        assets: keep only these assets, and the index.
        venues: of ticks: keep only these venues, as the file's column of venues spells them.
        skip_venues: of ticks: leave these venues out.
        by_venue: of ticks: make a series of each asset on each venue, named like SPY.N.
        hours: keep only these times of day, as in "09:00-11:30,12:30-15:00".
    """

    _prefix = "data."

    kind: Kind = "prices"
    index: Name | None = None
    index_kind: Kind | None = None
    start: First | None = None
    end: Last | None = None
    periods_per_year: Positive | None = None
    max_gap: MaxGap = MAX_GAP
    column: Name | None = None
    date_column: Name | None = None
    asset_column: Name | None = None
    names: Names | None = None
    table: Count | Name | None = None
    separator: Annotated[str, Field(pattern=r"^[\t !#-/:-@^|~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    encoding: str | None = None
    timezone: str | None = None
    resample: str | None = None
    stamped: Literal["start", "end"] | None = None
    overnight: bool = True
    thin_bars: Fraction | None = None
    membership: Name | None = None
    top: Count | None = None
    top_window: Count = 63
    layout: Literal["wide"] | None = None
    where: str | None = None
    repeats: Literal["first", "last"] | None = None
    date_format: str | None = None
    risk_free: Name | None = None
    risk_free_unit: RateUnit | None = None
    assets: Names | None = None
    venues: Names | None = None
    skip_venues: Names | None = None
    by_venue: bool = False
    hours: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start and self.end and self.start.timetuple()[:3] > self.end.timetuple()[:3]:
            raise OptionError(f"data.start is {self.start}, after data.end, {self.end}. Swap them.")
        if self.resample is not None and not re.fullmatch(_BARS, self.resample):
            raise OptionError(
                f'data.resample is "{self.resample}"; it must be "daily", "weekly", "monthly", '
                '"quarterly", "yearly", or a length such as "100ms", "1s", "5min" or "1h".'
            )
        if self.hours is not None and not re.fullmatch(f"{_HOURS}(, ?{_HOURS})*", self.hours):
            raise OptionError(
                f'data.hours is "{self.hours}"; it must be times of day, such as "09:30-16:00" '
                'or "09:00-11:30,12:30-15:00".'
            )
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise OptionError(
                f'data.encoding is "{self.encoding}"; it must be one that Python knows, '
                'such as "utf-8", "cp1252" or "utf-16".'
            ) from None
        try:
            if self.timezone is not None:
                ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise OptionError(
                f'data.timezone is "{self.timezone}"; it must be a zone such as "UTC" or '
                '"America/New_York".'
            ) from None
