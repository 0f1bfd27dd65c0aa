"""One verdict on a whole search."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.results.record import Appraisal, Definition
from lagwise.metrics import search
from lagwise.metrics.sharpe import placebo_p_value, sharpe_ratios
from lagwise.metrics.verdict import LEVEL, MIN_BARS, p_text, placebo_text

DEFINITIONS = {
    "best_sharpe": Definition("Best Sharpe ratio", "number", "The highest of the grid, net."),
    "naive_p_value": Definition(
        "Naive p-value", "p", "The best point's, as if it were the only one tried. It flatters."
    ),
    "spa_p_value": Definition(
        "SPA p-value",
        "p",
        "Hansen's test: the chance of so good a best point if no point earned anything.",
    ),
    "best_placebo_p_value": Definition(
        "Placebo p-value of the search",
        "p",
        "How often a random ranking, at its best setting of the grid, gained as much over that "
        "setting's usual Sharpe ratio as the detector did at the best point. Before costs.",
    ),
    "deflated_sharpe": Definition(
        "Deflated Sharpe ratio",
        "p",
        "The probability that the best point's true Sharpe ratio is above the best that luck "
        "would give from this many trials, as varied as these. Above 0.95 is strong.",
    ),
    "overfitting": Definition(
        "Probability of overfitting",
        "p",
        "How often the best point on half of the history is no better than the median on the "
        "other half. Near 0.5, the choice among the points is chance.",
    ),
    "sharpe_low": Definition("Sharpe ratio, low", "number", "Start of a 95% bootstrap interval."),
    "sharpe_high": Definition("Sharpe ratio, high", "number", "End of that interval."),
}


def judge(
    excess: pd.DataFrame,
    points: Sequence[Appraisal],
    best: int | None,
    seed: int,
    noun: str = "setting",
    vetoed: bool = False,
) -> tuple[bool, Appraisal]:
    """Whether the best point is real: it passes the SPA test, and the placebo if there is one.

    `excess` has each point's net returns above the risk-free rate; NaN where it was not invested.
    `noun` is what the verdict calls a point. A winner that failed some other test is `vetoed`.
    """
    definitions = dict(points[0].definitions) | DEFINITIONS
    if best is None:
        text = f"No {noun} can be judged: each was ruined, or did not trade for long enough."
        return False, Appraisal({}, definitions, text)
    winner, returns = points[best], excess.fillna(0.0).to_numpy()
    own = [excess[point].dropna().to_numpy() for point in excess]
    trials = np.array([sharpe_ratios(series[:, None], 1)[0] for series in own])
    draws = len(winner.placebo_sharpes)
    best_draws = _best_draws(points, best)
    figures = {
        "best_sharpe": winner.metrics["sharpe"],
        "naive_p_value": winner.metrics["p_value"],
        "spa_p_value": search.spa_p_value(returns, seed),
        "best_placebo_p_value": placebo_p_value(winner.metrics["gross_sharpe"], best_draws),
        "deflated_sharpe": search.deflated_sharpe(own[best], trials),
        "overfitting": search.overfitting_probability(returns),
    }
    # SPA speaks of any point, even a ruined one. Allowing for a search never helps the winner.
    p = float(np.maximum(figures["spa_p_value"], figures["naive_p_value"]))
    p = p if len(own[best]) >= MIN_BARS else math.nan
    real = p <= LEVEL and not vetoed and (not draws or figures["best_placebo_p_value"] <= LEVEL)
    text = _verdict(figures, p, len(points), draws, real, noun)
    return real, Appraisal(figures, definitions, text, placebo_sharpes=tuple(best_draws.tolist()))


def _best_draws(points: Sequence[Appraisal], best: int) -> Floats:
    """Each draw's best gross Sharpe ratio of the grid, with every point level with the winner.

    What a point earns under any ranking, its mean over the real one and the draws, says nothing of
    the detector. Left in, a point with much of it would hide a true lead at another. This is
    Westfall and Young's test of the largest statistic, so it holds however the winner was picked.
    """
    draws = len(points[best].placebo_sharpes)
    ratios = pd.DataFrame.from_dict(
        {
            number: (point.metrics["gross_sharpe"], *point.placebo_sharpes)
            for number, point in enumerate(points)
            if len(point.placebo_sharpes) == draws
        }
    )
    usual = ratios.mean()
    return np.asarray((ratios - (usual - usual[best])).max(axis=1).iloc[1:], float)


def _verdict(
    figures: dict[str, float], p: float, points: int, draws: int, real: bool, noun: str
) -> str:
    subject = f"the best of {points:,} {noun}s" if points > 1 else f"the one {noun}"
    subject += f" (Sharpe ratio {figures['best_sharpe']:.2f})"
    if math.isnan(p):
        return f"There are too few bars to test {subject}."
    finding = "earns after costs" if p <= LEVEL else "earns no more than luck could"
    text = f"{'Real' if real else 'Not shown to be real'}: {subject} {finding}"
    text += f", allowing for the search ({p_text(p)})."
    if draws:
        rivals = "Given the same search, random rankings"
        text += f" {placebo_text(rivals, figures['best_placebo_p_value'], draws)}."
    if real and figures["overfitting"] >= 0.5:
        text += f" Which {noun} is best is down to chance."
    return text
