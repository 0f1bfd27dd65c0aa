"""`lagwise orders`: the next target weights and trades."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lagwise.cli import running, shared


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
        fractions = found.table.columns.intersection(["target", "held", "pending", "trade"])
        table = found.table.assign(**{name: 100 * found.table[name] for name in fractions})
        table = table.rename(columns={name: f"{name} %" for name in fractions})
        if lot is not None:
            table["shares"] = table["shares"].map("{:,.12g}".format, na_action="ignore")
        shared.say(text.table(table) if len(table) else "Nothing is held or wanted.")
        hint = " For whole shares, add --lot 1." * (lot is None and "shares" in table)
        shared.say(f"{found.timing} % is of equity.{hint}")
    elif output is shared.Format.json:
        facts: dict[str, Any] = {"date": date, "delay": found.delay, "fill": found.fill}
        facts |= {"warnings": found.warnings, "unpriced": found.unpriced.to_dict()}
        shared.emit(text.to_json(facts | {"orders": found.table}))
    else:
        shared.emit(text.to_csv(found.table.assign(date=date)))
    shared.say(*found.warnings, style="yellow", aside=output is not shared.Format.table)
