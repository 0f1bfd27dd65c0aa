"""Flags and output that several commands have in common."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from collections.abc import Callable

    from lagwise.data.market import Market
    from lagwise.data.ticks import Ticks


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


File = Annotated[Path, typer.Argument(help="A file, folder or glob of prices or returns.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Set an option by its dotted key; repeatable."),
]
Kind = Annotated[
    str | None, typer.Option(help="prices (the default), returns, log-returns or percent-returns.")
]
Index = Annotated[str | None, typer.Option(help="The market index: a column, or a file.")]
Start = Annotated[str | None, typer.Option(help="The first date, as YYYY-MM-DD.")]
End = Annotated[str | None, typer.Option(help="The last date, as YYYY-MM-DD.")]
Output = Annotated[Format, typer.Option("--format", help="How to print the answer.")]
Page = Annotated[Path | None, typer.Option("--html", help="Also write a page of charts here.")]
MaxLag = Annotated[
    str | None, typer.Option(help="The longest lag: in bars, 5 by default; for ticks, as in 30s.")
]
Pause = Annotated[str | None, typer.Option(help="For ticks: the silence that ends a session.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Threads; one per core by default.")]


def read_file(
    file: Path, settings: list[str] | None, **flags: str | None
) -> tuple["Market", dict[str, Any]]:
    """The market that `data.*` settings and `flags` describe, and the other settings as tables."""
    from lagwise.data.read import read_market

    reading, others = split_settings(settings, **flags)
    return read_market(file, **reading), others


def split_settings(
    settings: list[str] | None, **flags: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The reader's options, from `data.*` settings and `flags`; and the other settings."""
    from lagwise.core.tables import with_settings
    from lagwise.scenario.overrides import parse_settings

    given = {f"data.{name}": value for name, value in flags.items() if value is not None}
    tables = with_settings({"data": {}}, parse_settings(settings or ()) | given)
    return tables.pop("data"), tables


def read_bars_or_ticks(file: Path, reading: Mapping[str, Any]) -> "Market | Ticks":
    """Ticks stay as they are, unless they are to be resampled."""
    from lagwise.data.options import DataOptions
    from lagwise.data.read import read_market
    from lagwise.data.ticks_peek import holds_ticks
    from lagwise.data.ticks_read import read_ticks

    options = DataOptions.of(reading)
    ticks = options.resample is None and holds_ticks(file, options)
    return (read_ticks if ticks else read_market)(file, **reading)


def lag_of(text: str | None) -> int | str | None:
    """A number is in bars, and anything else is a time."""
    return int(text) if text and text.isdecimal() else text


def in_seconds(value: Any) -> Any:
    """A length of time, or a frame that holds some, as numbers that a program can read."""
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        spans = {str(name): in_seconds(value[name]) for name in value.select_dtypes("timedelta")}
        return value.assign(**spans).set_axis(in_seconds(value.index))
    timed = isinstance(value, pd.Timedelta | pd.TimedeltaIndex | pd.Series)
    return value / pd.Timedelta(seconds=1) if timed else value


def say_notes(reading: Sequence[str], warnings: Sequence[str]) -> None:
    """How the file was read, quietly; then what bears on the result."""
    say(*reading, style="dim", aside=True)
    say(*(note for note in warnings if note not in reading), style="yellow", aside=True)


def say(*parts: Any, style: str = "", aside: bool = False) -> None:
    """Print text as it is, or Rich tables. Asides go to standard error, so output can be piped."""
    from rich.console import Console
    from rich.text import Text

    from lagwise.reports.text import plain

    console = Console(stderr=aside)
    for part in parts:
        part = plain(part, style) if isinstance(part, str) else part
        console.print(part, soft_wrap=isinstance(part, Text) and not console.is_terminal)


def emit(text: str) -> None:
    """Write CSV or JSON to standard output, as UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())


@contextmanager
def progress_bar(label: str) -> Iterator["Callable[[int, int], None]"]:
    """Yield `report(done, total)`, which moves a bar on a terminal's standard error."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
