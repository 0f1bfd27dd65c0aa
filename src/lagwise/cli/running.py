"""What the commands that run a scenario have in common."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lagwise.cli.shared import progress_bar, say
from lagwise.core.errors import OptionError

if TYPE_CHECKING:
    from lagwise.scenario.folder import Run
    from lagwise.scenario.scenario import Scenario

CONNECT_SECONDS = 10

ScenarioFile = Annotated[
    Path | None,
    typer.Argument(metavar="[SCENARIO]", help="A TOML file. Default: the paper's rule with DTW."),
]
Data = Annotated[Path | None, typer.Option(help="A file, folder or glob, for the scenario's own.")]
Strategy = Annotated[
    str | None, typer.Option(metavar="NAME", help="The strategy; `lagwise plugins` lists them.")
]
Scores = Annotated[Path | None, typer.Option(help="Trade your own scores, by date and asset.")]
Weights = Annotated[Path | None, typer.Option(help="Trade your own weights, by date and asset.")]
Out = Annotated[Path | None, typer.Option(help="The run folder. Default: a new one under runs/.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Compute studies on this Dask cluster.")
]
Cache = Annotated[bool, typer.Option(help="Keep and reuse the answers of studies on disk.")]


def load(
    scenario: Path | None,
    settings: list[str] | None,
    data: Path | None,
    index: str | None,
    strategy: str | None,
    scores: Path | None,
    weights: Path | None,
) -> "Scenario":
    from lagwise.scenario.overrides import parse_settings
    from lagwise.scenario.scenario import load_scenario

    names = {strategy, scores and "given-scores", weights and "given-weights"} - {None}
    if len(names) > 1:
        raise OptionError("Each of --strategy, --scores and --weights picks a strategy. Give one.")
    flags = {"data.path": data, "data.index": index, "strategy.file": scores or weights}
    flags["strategy.name"] = next(iter(names), None)
    given = {key: str(value) for key, value in flags.items() if value is not None}
    return load_scenario(scenario, parse_settings(settings or ()) | given)


def claim(out: Path | None, name: str) -> Callable[[], Path]:
    """Check the run folder before any long work. It is made later, so a failure leaves none."""
    from lagwise.scenario.staging import require_ours, require_writable, reserve

    if out is not None:
        require_ours(out)
        return lambda: out
    wanted = Path("runs", f"{name}-{time.strftime('%Y%m%d-%H%M%S')}")
    require_writable(wanted)
    return lambda: reserve(wanted)


def keep(run: "Run", claimed: Callable[[], Path]) -> None:
    from lagwise.scenario.folder import save_run

    save_run(run, out := claimed())
    say(f"Tear sheet: {out / 'tearsheet.html'}", aside=True)


@contextmanager
def working(
    label: str, workers: int | None, scheduler: str | None, cache: bool
) -> Iterator[dict[str, Any]]:
    """The keywords that say how to do the work, with a progress bar and any cluster."""
    with ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(_connect(scheduler))
        progress = stack.enter_context(progress_bar(label))
        yield {"workers": workers, "executor": client, "cache": cache, "progress": progress}


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise OptionError('--scheduler needs Dask. Run: pip install "lagwise[dask]"') from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "check the address, or leave out --scheduler."
        ) from None
    if not client.nthreads():
        say(f"Waiting for a worker. Start one with: dask worker {address}", aside=True)
    return client
