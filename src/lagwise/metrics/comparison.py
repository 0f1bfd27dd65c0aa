"""Several runs on the dates that they share, and whether one is better than the others."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from lagwise.core.clock import bars_per_year, stamp
from lagwise.core.results.record import Appraisal, Definition, Record
from lagwise.metrics.estimate import LEVEL, MIN_BARS, Estimate
from lagwise.metrics.evidence import Evidence
from lagwise.metrics.judge import DEFINITIONS, Trial, search_figures
from lagwise.metrics.periods import Spans, shared_spans
from lagwise.metrics.run import GAP_P_VALUE
from lagwise.metrics.wording import Sentence, beats, doubts_in, gap_text, joined, p_text

_DEFINITIONS = DEFINITIONS | {
    "best_gap": Definition(
        "Gap to the closest rival",
        "number",
        "The highest Sharpe ratio, less that of the run that is hardest to tell from it.",
    ),
    "best_gap_p_value": GAP_P_VALUE,
}
# A run's own doubts that still hold when it is ahead of others.
_LASTING = {
    "look-ahead": "{} likely looks ahead",
    "untradable": "{} could not have been traded",
    "fill": "{} needs a fill that nobody could have had",
    "inverted": "The signal of {} is inverted",
    "placebo": "{} does not beat its own placebo",
    "borderline": "Judged alone, {} is borderline",
    "uninvested": "{} was mostly uninvested",
}


def on_shared_dates(runs: Mapping[str, Evidence]) -> dict[str, Evidence]:
    """The runs over the same periods, less any ruined or idle; none, if they share under two."""
    runs = {name: run for name, run in runs.items() if len(run.net) > 1 and not run.record.ruined}
    if not runs:
        return {}
    spans = shared_spans([pd.DatetimeIndex(run.ledger.index) for run in runs.values()])
    if len(spans[0].starts) < 2:
        return {}
    return {name: _over(run, own) for (name, run), own in zip(runs.items(), spans, strict=True)}


def pair_sentence(runs: Mapping[str, Evidence], first: str, second: str) -> Sentence:
    """The paired test of two of the runs that `on_shared_dates` gave."""
    if first not in runs or len(runs[first].net) < MIN_BARS:
        return Sentence(f"{first} and {second} share too few bars to be compared.", "untested")
    own, times = runs[first].net, runs[first].ledger.index
    if math.isnan((gap := own.sharpe_gap(runs[second].net)).error):
        return Sentence(f"{first} or {second} is too steady to be compared.", "untested")
    where = f" on the {len(own):,} bars that they share ({stamp(times[0])} to {stamp(times[-1])})"
    doubt = "" if beats(own.sharpe, gap) else "no difference"
    return Sentence(gap_text(first, second, own.sharpe, gap, where), doubt)


def judge_runs(
    runs: Mapping[str, Evidence], trials: Mapping[str, Trial], alone: Mapping[str, Appraisal]
) -> tuple[str | None, Appraisal]:
    """Who is ahead, and the verdict. `runs` are on shared dates; the others are of every run.

    A leader that passes a two-sided test against each rival is the best at the same level, however
    many rivals there are (Hung and Fithian, 2019), so these p-values need no correction.
    """
    definitions = {k: d for own in alone.values() for k, d in own.definitions.items()}
    definitions |= _DEFINITIONS
    ranked = [name for name in runs if not math.isnan(runs[name].net.sharpe)]
    ranked.sort(key=lambda name: -runs[name].net.sharpe)
    if len(ranked) < 2 or len(runs[ranked[0]].net) < MIN_BARS:
        said = _uncompared(alone)
        return None, Appraisal({}, definitions, joined(said), doubts=doubts_in(said))
    leader, own = ranked[0], runs[ranked[0]].net
    gaps = {name: own.sharpe_gap(runs[name].net) for name in ranked[1:]}
    rival = min(gaps, key=lambda name: _clearness(own.sharpe, gaps[name]))
    # By position, since each run may have its own date for a period.
    lined_up = [trials[name]._replace(excess=pd.Series(runs[name].net.excess)) for name in ranked]
    found = search_figures(lined_up, 0)
    figures = {
        "best_sharpe": own.sharpe,
        "best_gap": gaps[rival].value,
        "best_gap_p_value": gaps[rival].two_sided_p_value,
    } | found
    p = found["spa_p_value"]
    finding = "earns more than luck could" if p <= LEVEL else "earns no more than luck could"
    among = f"Of {len(ranked)} runs, {leader} has the highest ratio; its closest rival is {rival}."
    said = [
        *[Sentence(among)] * (len(ranked) > 2),
        pair_sentence(runs, leader, rival),
        Sentence(
            f"Allowing for the choice among them, {leader} {finding} ({p_text(p)}).",
            "luck" * (p > LEVEL),
        ),
        *(
            Sentence(f"{_LASTING[d].format(leader)}.", d)
            for d in _LASTING
            if d in alone[leader].doubts
        ),
        *(_left_out(name, alone[name]) for name in alone if name not in ranked),
    ]
    intervals = {"best_sharpe": own.sharpe_estimate.interval, "best_gap": gaps[rival].interval}
    return leader, Appraisal(figures, definitions, joined(said), intervals, doubts=doubts_in(said))


def periods_at(record: Record, times: pd.DatetimeIndex) -> float:
    """Bars a year of some of a record's times. By ratio, so that a stated figure is kept."""
    whole = bars_per_year(pd.DatetimeIndex(record.ledger.index))
    return record.periods_per_year * bars_per_year(times) / whole


def _clearness(ratio: float, gap: Estimate) -> tuple[bool, float]:
    return beats(ratio, gap), float(np.nan_to_num(gap.score()))


def _uncompared(alone: Mapping[str, Appraisal]) -> list[Sentence]:
    if len(alone) == 1:
        return [Sentence(own.verdict, "untested") for own in alone.values()]
    untested = [_left_out(name, own) for name, own in alone.items() if "untested" in own.doubts]
    if len(alone) - len(untested) < 2:
        return [Sentence("There are no two runs to compare.", "untested"), *untested]
    return [Sentence("The runs share too few bars to be compared.", "untested"), *untested]


def _left_out(name: str, own: Appraisal) -> Sentence:
    return Sentence(f"{name} is left out. {own.verdict}")


def _over(run: Evidence, spans: Spans) -> Evidence:
    """The run with a bar for each period. Its side books do not come along."""
    record, bars = run.record, len(run.net)
    if len(spans.starts) == bars:
        return run
    times = pd.DatetimeIndex(run.ledger.index[spans.last_rows])
    first = int(spans.rows[0])

    def summed(frame: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(spans.summed(frame.to_numpy(float)[-bars:]), times, frame.columns)

    ledger = summed(record.ledger[["turnover"]])
    ledger["gross"], ledger["net"] = (spans.compounded(r.values) for r in (run.gross, run.net))
    index = record.index
    if not index.empty:
        moves = index.to_numpy(float)[-bars:]
        grown = spans.compounded(np.nan_to_num(moves))
        grown[np.isnan(moves[spans.last_rows])] = np.nan  # its period ends on another day
        index = pd.DataFrame(grown, times, index.columns)
    cut = Record(
        ledger,
        summed(record.costs),
        periods_at(record, times),
        start=run.ledger.index[first - 1] if first else record.start,
        index=index,
        risk_free=pd.DataFrame(spans.compounded(run.rates[-bars:]), times),
    )
    return replace(run, record=cut)
