"""`lagwise demo`: a real lead and a false one, on simulated markets."""

from pathlib import Path
from typing import Annotated

import typer

from lagwise.cli import shared

# Both have the same plan, so the second compiles nothing.
CASES = {
    "demo": "1. A real lead. Thin assets follow the liquid ones a day late.",
    "demo-no-lead": "2. A false one. Nothing leads, but every asset trends, so the plan earns.",
}

Out = Annotated[Path | None, typer.Option(help="Where the two run folders go. Default: runs/.")]


def demo(out: Out = None, workers: shared.Workers = None) -> None:
    """Backtest one plan on a simulated market with a lead, and on one without."""
    from lagwise.cli.run import run
    from lagwise.scenario.shipped import shipped

    shared.say("One plan on two simulated markets. Real leads are far weaker than this one.")
    for name, story in CASES.items():
        shared.say(f"\n{story}\n", style="cyan")
        run(shipped()[name], out=out and out / name, workers=workers)
    shared.say("\nBoth earn, but only the first beats random rankings of the assets.")
    shared.say("Now try your own file of prices, with a column per asset:\n")
    shared.say("    lagwise run --data prices.csv --strategy lead-lag-forecast")
