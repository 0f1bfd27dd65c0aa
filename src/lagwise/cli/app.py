"""The command line's entry point."""

import atexit
import gc
import logging
import sys
from importlib import import_module
from typing import Annotated

import typer

from lagwise.cli.shared import say
from lagwise.core.errors import LagwiseError

COMMANDS = (
    *("demo", "init", "run", "sweep", "orders", "report"),
    *("inspect", "detect", "pair", "cluster", "multifractal", "recovery", "plugins", "cache"),
)

app = typer.Typer(
    help="Find which assets lead which, backtest trading on it, and learn whether it is luck.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS:
    app.command(name)(getattr(import_module(f"lagwise.cli.{name}"), name))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"lagwise {version('lagwise')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


class _Aside(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), style="dim", aside=True)


def main() -> None:
    """Run a command. An error that the user can fix is one message, with no traceback."""
    # Imports make a few hundred thousand objects that live to the end. Searching them for garbage,
    # as they come and again at exit, would take a fifth of a small run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    log = logging.getLogger("lagwise")
    log.handlers = [_Aside()]
    log.setLevel(logging.INFO)
    try:
        app(windows_expand_args=False)  # a glob is one argument, which the reader expands
    except (LagwiseError, OSError, MemoryError) as error:
        say(f"Error: {str(error) or 'out of memory. Use less data.'}", style="red", aside=True)
        sys.exit(1)
