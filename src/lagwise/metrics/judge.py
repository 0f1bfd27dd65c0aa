"""One verdict on a whole search."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.results.record import Appraisal, Definition
from lagwise.metrics import search, verdict
from lagwise.metrics.appraise import figures_of
from lagwise.metrics.estimate import LEVEL, Estimate
from lagwise.metrics.evidence import Evidence
from lagwise.metrics.placebo import placebo_p_value, standing
from lagwise.metrics.ranks import look_ahead
from lagwise.metrics.wording import Sentence, doubts_in, joined, p_text, placebo_clause

DEFINITIONS = {
    "best_sharpe": Definition("Best Sharpe ratio", "number", "The highest of those tried, net."),
    "naive_p_value": Definition(
        "Naive p-value", "p", "The best one's, as if it were the only one tried. It flatters."
    ),
    "spa_p_value": Definition(
        "SPA p-value",
        "p",
        "Hansen's test: the chance that any of those tried would look as good as the best one, if "
        "none earned anything.",
    ),
    "best_placebo_p_value": Definition(
        "Placebo p-value of the search",
        "p",
        "How often a random ranking, at its best setting of the grid, gained as much over that "
        "setting's usual Sharpe ratio as the real one did at the best point. Before costs.",
    ),
    "deflated_sharpe": Definition(
        "Deflated Sharpe ratio",
        "p",
        "The probability that the best one's true Sharpe ratio is above the best that luck "
        "would give from this many trials, as varied as these. Above 0.95 is strong.",
    ),
    "overfitting": Definition(
        "Probability of overfitting",
        "p",
        "How often the best one on half of the history is no better than the median on the "
        "other half. Near 0.5, the choice among them is chance.",
    ),
    "sharpe_low": Definition("Sharpe ratio, low", "number", "Start of its 95% interval."),
    "sharpe_high": Definition("Sharpe ratio, high", "number", "End of that interval."),
}


class Trial(NamedTuple):
    """What a search needs of one of its runs, so that the record can be let go.

    Attributes:
        excess: net returns above the risk-free rate, from the first position on.
        draws: the gross Sharpe ratios of its placebo.
        tested: whether it traded for long enough to be judged.
    """

    metrics: Mapping[str, float]
    definitions: Mapping[str, Definition]
    excess: "pd.Series[float]"
    sharpe: Estimate
    draws: Floats
    method: str
    ruined: bool
    tested: bool
    caveats: tuple[Sentence, ...]

    @classmethod
    def of(cls, run: Evidence) -> Self:
        tested = not verdict.untestable(run)
        said = (say(run) for say in (look_ahead, verdict.untradable, *verdict.CAVEATS) if tested)
        return cls(
            *figures_of(run),
            excess=pd.Series(run.net.excess, run.ledger.index),
            sharpe=run.net.sharpe_estimate,
            draws=run.draws,
            method=run.method,
            ruined=run.record.ruined,
            tested=tested,
            caveats=tuple(filter(None, said)),
        )

    @property
    def row(self) -> dict[str, float]:
        """Its metrics, and the interval of its Sharpe ratio."""
        low, high = self.sharpe.interval
        return {**self.metrics, "sharpe_low": low, "sharpe_high": high}


def best_of(trials: Sequence[Trial]) -> int | None:
    """The highest net Sharpe ratio of those not ruined."""
    ratios = [math.nan if trial.ruined else trial.sharpe.value for trial in trials]
    return None if np.isnan(ratios).all() else int(np.nanargmax(ratios))


def search_figures(trials: Sequence[Trial], best: int) -> dict[str, float]:
    """The tests of the best trial that allow for the others."""
    excess = pd.DataFrame({number: trial.excess for number, trial in enumerate(trials)})
    returns, winner = excess.to_numpy(float), trials[best].sharpe
    ratios = np.array([trial.sharpe.value for trial in trials])
    scores = np.array([trial.sharpe.score() for trial in trials])
    return {
        "best_sharpe": winner.value,
        "naive_p_value": winner.p_value(),
        "spa_p_value": search.spa_p_value(returns, scores, best),
        "deflated_sharpe": 1 - winner.p_value(search.luckiest(ratios)),
        "overfitting": search.overfitting_probability(np.nan_to_num(returns)),
    }


def judge(trials: Sequence[Trial], best: int | None) -> tuple[bool, Appraisal]:
    """Whether the best point is real: it passes the SPA test and any placebo, and is tradable."""
    definitions = {k: d for trial in trials for k, d in trial.definitions.items()} | DEFINITIONS
    if best is None:
        text = "No setting can be judged: each was ruined, or did not trade for long enough."
        return False, Appraisal({}, definitions, text)
    winner, draws = trials[best], _best_draws(trials, best)
    found = search_figures(trials, best)
    found["best_placebo_p_value"] = placebo_p_value(winner.metrics["gross_sharpe"], draws)
    figures = {key: found[key] for key in DEFINITIONS if key in found}
    real = (
        winner.tested
        and figures["spa_p_value"] <= LEVEL
        and not figures["best_placebo_p_value"] > LEVEL
        and not {"untradable", "look-ahead"} & doubts_in(winner.caveats).keys()
    )
    said = _sentences(winner, figures, draws, len(trials), real)
    return real, Appraisal(
        figures,
        definitions,
        joined(said),
        intervals={"best_sharpe": winner.sharpe.interval} if winner.tested else {},
        placebo_sharpes=tuple(draws.tolist()),
        doubts=doubts_in(said),
    )


def _best_draws(trials: Sequence[Trial], best: int) -> Floats:
    """Each draw's best gross Sharpe ratio of the grid, with every point level with the winner.

    What a point earns under any ranking, its mean over the real one and the draws, says nothing of
    the detector. Left in, a point with much of it would hide a true lead at another. This is
    Westfall and Young's test of the largest statistic, so it holds however the winner was picked.
    """
    ratios = pd.DataFrame.from_dict(
        {
            number: (trial.metrics["gross_sharpe"], *trial.draws)
            for number, trial in enumerate(trials)
            if len(trial.draws) == len(trials[best].draws)
        }
    )
    usual = ratios.mean()
    return np.asarray((ratios - (usual - usual[best])).max(axis=1).iloc[1:], float)


def _sentences(
    winner: Trial, figures: Mapping[str, float], draws: Floats, points: int, real: bool
) -> list[Sentence]:
    subject = f"the best of {points:,} settings" if points > 1 else "the one setting"
    subject += f" (Sharpe ratio {figures['best_sharpe']:.2f})"
    if not winner.tested:
        return [Sentence(f"There are too few bars to test {subject}.", "untested")]
    p = figures["spa_p_value"]
    finding = "earns after costs" if p <= LEVEL else "earns no more than luck could"
    text = f"{'Real' if real else 'Not shown to be real'}: {subject} {finding}"
    said = [Sentence(f"{text}, allowing for the search ({p_text(p)}).", "luck" * (p > LEVEL))]
    if len(draws):
        gross = winner.metrics["gross_sharpe"]
        place = standing(gross, draws)
        if place == "below" and standing(gross, winner.draws) != "below":
            place = "among"  # to trail the best of many random rankings is no inversion
        clause = placebo_clause(place, gross, draws, winner.method)
        said.append(clause._replace(text=f"Given the same search, {clause.text}."))
    if real and figures["overfitting"] >= 0.5:
        said.append(Sentence("Which setting is best is down to chance."))
    return [*said, *winner.caveats]
