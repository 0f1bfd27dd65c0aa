"""`lagwise run`: one backtest."""

from lagwise.cli import running, shared


def run(
    scenario: running.ScenarioFile = None,
    data: running.Data = None,
    strategy: running.Strategy = None,
    scores: running.Scores = None,
    weights: running.Weights = None,
    index: shared.Index = None,
    settings: shared.Settings = None,
    out: running.Out = None,
    workers: shared.Workers = None,
    scheduler: running.Scheduler = None,
    cache: running.Cache = True,
) -> None:
    """Backtest a scenario, judge it against a placebo, and write a tear sheet.

    For example: lagwise run --data prices.csv --index SPY
    """
    from lagwise.reports.summary import run_summary

    loaded = running.load(scenario, settings, data, index, strategy, scores, weights)
    folder = running.claim(out, loaded.title or "run")
    with running.working("Backtesting", workers, scheduler, cache) as how:
        result = loaded.run(**how)
    try:
        running.keep(result, folder)
    finally:  # a full disk must not cost the figures too
        shared.say(*run_summary(result.record, result.appraisal, result.provenance))
