"""`lagwise sweep`: a grid, judged as a whole."""

from dataclasses import replace
from typing import Annotated

import typer

from lagwise.cli import running, shared


def sweep(
    scenario: running.ScenarioFile = None,
    data: running.Data = None,
    strategy: running.Strategy = None,
    scores: running.Scores = None,
    weights: running.Weights = None,
    index: shared.Index = None,
    settings: shared.Settings = None,
    walk_forward: Annotated[
        bool, typer.Option("--walk-forward", help="Also choose on the past and trade what follows.")
    ] = False,
    out: running.Out = None,
    workers: shared.Workers = None,
    scheduler: running.Scheduler = None,
    cache: running.Cache = True,
) -> None:
    """Run every point of a scenario's [sweep], and say whether the best survives the search.

    A key can also be swept from here: --set "sweep.strategy.span=[1, 3, 5]"
    """
    from lagwise.reports.summary import sweep_summary, walk_summary
    from lagwise.research.backtests.walk_forward import Folds, WalkForward

    loaded = running.load(scenario, settings, data, index, strategy, scores, weights)
    if walk_forward and loaded.folds is None:
        loaded = replace(loaded, folds=Folds())
    folder = running.claim(out, f"{loaded.title}-sweep" if loaded.title else "sweep")
    with running.working("Sweeping", workers, scheduler, cache) as how:
        found = loaded.sweep(**how)
    try:
        running.keep(found, folder)
    finally:  # a full disk must not cost the figures too
        if isinstance(found, WalkForward):
            shared.say(*walk_summary(found.sweep, found.choices, found.result.appraisal))
            shared.say(*sweep_summary(found.sweep))
        else:
            shared.say(*sweep_summary(found))
