"""`lagwise orders`: the next target weights and trades."""

from pathlib import Path
from typing import Annotated

import typer

from lagwise.cli import running, shared


def orders(
    scenario: running.ScenarioFile = None,
    data: running.Data = None,
    strategy: running.Strategy = None,
    index: shared.Index = None,
    settings: shared.Settings = None,
    holdings: Annotated[
        Path | None,
        typer.Option(help="A file of asset and weight, value or shares. Default: the plan's book."),
    ] = None,
    capital: Annotated[float | None, typer.Option(help="Your equity, to size the trades.")] = None,
    output: shared.Output = shared.Format.table,
    workers: shared.Workers = None,
    scheduler: running.Scheduler = None,
    cache: running.Cache = True,
) -> None:
    """Print the decision at the last bar of the data, and the trades that reach it."""
    from lagwise.core.clock import stamp
    from lagwise.data.reading.holdings import read_holdings
    from lagwise.reports import text
    from lagwise.research.backtests.orders import orders as decide

    loaded = running.load(scenario, settings, data, strategy, index)
    held = None if holdings is None else read_holdings(holdings)
    with running.working("Catching up", workers, scheduler, cache) as how:
        found = decide(loaded.plan, loaded.market(), held, capital, **how)

    date = stamp(found.time)
    if output is shared.Format.table:
        later = f"{found.delay} closes later"
        fills = {0: "at that close", 1: "at the next close"}.get(found.delay, later)
        table = found.table.copy()
        table[["target", "held", "trade"]] *= 100
        table = table.rename(columns={name: f"{name} %" for name in ("target", "held", "trade")})
        shared.say(text.table(table) if len(table) else "Nothing is held or wanted.")
        shared.say(f"Decided on the bar of {date}; the backtest fills {fills}. % is of equity.")
    elif output is shared.Format.json:
        facts = {"date": date, "delay": found.delay, "warnings": found.warnings}
        shared.emit(text.to_json(facts | {"orders": found.table}))
    else:
        shared.emit(text.to_csv(found.table.assign(date=date)))
    shared.say(*found.warnings, style="yellow", aside=output is not shared.Format.table)
