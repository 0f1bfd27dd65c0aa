"""`lagwise multifractal`: Hurst exponents, and whether they go with depth in the hierarchy."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lagwise.cli import pages, shared

if TYPE_CHECKING:
    from lagwise.core.results.multifractal import Multifractality


class Table(StrEnum):
    assets = "assets"
    by_order = "by-order"
    trends = "trends"
    rolling = "rolling"


def multifractal(
    file: shared.File,
    sectors: Annotated[Path | None, typer.Option(help="A file of assets and sectors.")] = None,
    shuffles: Annotated[int, typer.Option(min=0, help="Draws of the shuffle null.")] = 0,
    bootstrap: Annotated[int, typer.Option(min=0, help="Resamples that validate orders.")] = 0,
    table: Annotated[
        Table | None, typer.Option(help="Print this table alone. For CSV, assets by default.")
    ] = None,
    settings: shared.Settings = None,
    kind: shared.Kind = None,
    index: shared.Index = None,
    start: shared.Start = None,
    end: shared.End = None,
    output: shared.Output = shared.Format.table,
    html: shared.Page = None,
) -> None:
    """Measure each asset's multifractality, and test it against hierarchical order.

    --set takes clusterer.*, data.*, drop_weak, q, window, n_windows and seed:
    for example, --set clusterer.graph=pmfg.
    """
    from lagwise.core.tables import with_settings
    from lagwise.reports import multifractal_text, text
    from lagwise.research.clusters.multifractal import multifractal as analyse

    pages.claim(html)
    market, options = shared.read_file(file, settings, kind=kind, index=index, start=start, end=end)
    options = with_settings({"shuffles": shuffles, "bootstrap": bootstrap}, options)
    options.setdefault("sectors", sectors)
    if isinstance(options.get("clusterer"), dict):
        options["clusterer"].setdefault("name", "dbht")
    with shared.progress_bar("Clustering") as report:
        options["progress"] = report
        found = analyse(market, **options)
    pages.keep(found, html)

    for note in (*market.notes, *found.notes):
        shared.say(note, style="yellow", aside=True)
    chosen = getattr(found, (table or Table.assets).name)
    if output is shared.Format.csv:
        shared.emit(text.to_csv(chosen))
    elif output is shared.Format.json:
        shared.emit(text.to_json(chosen if table else _everything(found)))
    elif table:
        shared.say(multifractal_text.table(chosen))
    else:
        shared.say(*multifractal_text.summary(found))


def _everything(found: "Multifractality") -> dict[str, object]:
    names = ("verdict", "window", "notes", *Table.__members__)
    return {name: getattr(found, name) for name in names}
