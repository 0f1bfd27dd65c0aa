"""`lagwise orders`: the next target weights and trades."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lagwise.cli import running, shared

if TYPE_CHECKING:
    from lagwise.research.orders.orders import Orders


def orders(
    scenario: running.ScenarioFile = None,
    data: running.Data = None,
    strategy: running.Strategy = None,
    scores: running.Scores = None,
    weights: running.Weights = None,
    index: shared.Index = None,
    settings: shared.Settings = None,
    holdings: Annotated[
        Path | None,
        typer.Option(help="A file of asset and weight, value or shares. Default: the plan's book."),
    ] = None,
    capital: Annotated[float | None, typer.Option(help="Your equity, to size the trades.")] = None,
    lot: Annotated[
        float | None, typer.Option(help="Trade in multiples of this many shares; 1 for whole ones.")
    ] = None,
    min_trade: Annotated[float, typer.Option(help="The least value worth a trade.")] = 0.0,
    pending: Annotated[
        Path | None,
        typer.Option(help="Trades sent and not yet filled, like --holdings. Default: the plan's."),
    ] = None,
    output: shared.Output = shared.Format.table,
    workers: shared.Workers = None,
    scheduler: running.Scheduler = None,
    cache: running.Cache = True,
) -> None:
    """Print the decision at the last bar of the data, and the trades that reach it."""
    from lagwise.core.clock import stamp
    from lagwise.reports import text
    from lagwise.research.orders.orders import orders as decide

    loaded = running.load(scenario, settings, data, index, strategy, scores, weights)
    tickets: dict[str, Any] = {"lot": lot, "min_trade": min_trade, "pending": pending}
    with running.working("Catching up", workers, scheduler, cache) as how:
        found = decide(loaded.plan, loaded.market(), holdings, capital, **tickets, **how)

    date = stamp(found.time)
    if output is shared.Format.table:
        shared.say(*_in_words(found, rounded=lot is not None, own=holdings is not None))
    elif output is shared.Format.json:
        facts: dict[str, Any] = {"date": date, "delay": found.delay, "fill": found.fill}
        facts |= {"warnings": found.warnings, "unpriced": found.unpriced.to_dict()}
        shared.emit(text.to_json(facts | {"orders": found.table}))
    else:
        shared.emit(text.to_csv(found.table.assign(date=date)))
    shared.say(*found.warnings, style="yellow", aside=output is not shared.Format.table)


def _in_words(found: "Orders", rounded: bool, own: bool) -> Iterator[Any]:
    """The trades alone, since positions that stay would push them off the screen."""
    from lagwise.reports import text

    table = found.table[found.table["trade"] != 0].copy()
    fractions = table.columns.intersection(["target", "held", "pending", "trade"])
    table[fractions] *= 100
    formats = {
        "value": "{:,.0f}",
        "price": "{:,.6g}",
        "shares": "{:,.12g}" if rounded else "{:,.7g}",
    }
    if "value" in table and table["value"].abs().min() < 10:
        formats["value"] = "{:,.6g}"
    for name in table.columns.intersection(list(formats)):
        table[name] = table[name].map(formats[name].format, na_action="ignore")
    if len(table):
        yield text.table(table.rename(columns={name: f"{name} %" for name in fractions}))
    else:
        yield "There is nothing to trade." if len(found.table) else "Nothing is held or wanted."
    if staying := len(found.table) - len(table):
        yield f"Positions that stay as they are: {staying:,}. --format csv lists them too."
    hint = " For whole shares, add --lot 1." * (not rounded and "shares" in table)
    yield f"{found.timing} % is of equity.{hint}"
    if not own:
        yield (
            "Trades start from the plan's own book. Give yours with --holdings; if you hold "
            "nothing yet, that file has only the line asset,weight."
        )
