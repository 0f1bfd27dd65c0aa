"""`lagwise recovery`: how well detectors find planted lags."""

from pathlib import Path
from typing import Annotated

import typer

from lagwise.cli import pages, shared


def recovery(
    scenario: Annotated[Path | None, typer.Argument(help="A recovery scenario, in TOML.")] = None,
    detector: Annotated[
        list[str] | None, typer.Option(help="A registered detector to score; repeatable.")
    ] = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,...", help="Vary an option, as model.noise=1,2; repeatable."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="Markets at each point.")] = None,
    settings: shared.Settings = None,
    workers: shared.Workers = None,
    output: shared.Output = shared.Format.table,
    html: shared.Page = None,
) -> None:
    """Score detectors against the lags planted in simulated markets.

    With no scenario, DTW and aligned factors are compared over noise, on the paper's model.
    --set and --sweep take model.*, detector.* and window: for example, --set window=21.
    For leads that are only partial, as real ones are: --set model.partial=0.4.
    """
    from lagwise.reports import recovery_text, text
    from lagwise.research.leads.recovery import recovery as compare
    from lagwise.scenario.recovery import recovery_arguments

    pages.claim(html)
    arguments = recovery_arguments(scenario, settings or (), sweep or ())
    flags = {"detectors": detector, "seeds": seeds}
    arguments |= {name: value for name, value in flags.items() if value}
    with shared.progress_bar("Detecting") as report:
        found = compare(**arguments, workers=workers, progress=report)
    pages.keep(found, html)

    if output is shared.Format.table:
        shared.say(*recovery_text.summary(found), *found.notes)
    elif output is shared.Format.json:
        parts = {"settings": found.settings, "notes": found.notes}
        shared.emit(text.to_json(parts | {"table": found.table.set_index("detector")}))
    else:
        shared.say(*found.notes, aside=True)
        shared.emit(text.to_csv(found.table.set_index("detector")))
