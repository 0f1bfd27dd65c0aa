"""Phrases that the verdicts on a run, on a search and on a comparison have in common."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from lagwise.core.arrays import Floats
from lagwise.metrics.estimate import LEVEL, Estimate
from lagwise.metrics.placebo import Standing, as_good

NEGLIGIBLE = 0.05  # of a Sharpe ratio, or of 1 if that is more; a smaller gap decides nothing


class Sentence(NamedTuple):
    """A part of a verdict. `doubt` is a fixed word, if it speaks against the result."""

    text: str
    doubt: str = ""


def joined(sentences: Iterable[Sentence]) -> str:
    return " ".join(sentence.text for sentence in sentences)


def doubts_in(sentences: Iterable[Sentence]) -> dict[str, str]:
    return {doubt: text for text, doubt in sentences if doubt}


def is_borderline(p: float) -> bool:
    return LEVEL / 2 < p < 2 * LEVEL


def p_text(p: float) -> str:
    text = "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
    return text + ", borderline" * is_borderline(p)


def placebo_clause(place: Standing, real: float, draws: Floats, method: str) -> Sentence:
    """How the draws did against the real Sharpe ratio before costs, and what follows."""
    rivals = "random groups" if method == "clustering" else "random rankings"
    matched, total = as_good(real, draws), f"{len(draws):,} draws"
    count = f"{rivals} did as well in {matched or 'none'} of {total}"
    match place:
        case "too few":
            text = f"{count}, which are too few to tell whether the {method} adds anything"
            return Sentence(text, "placebo")
        case "above":
            return Sentence(f"{count}: evidence that the {method} adds something")
        case "borderline":
            text = f"{count}: borderline, so raise placebo to see if the {method} adds anything"
            return Sentence(text, "borderline")
        case "among":
            return Sentence(f"{count}: no evidence that the {method} adds anything", "placebo")
        case "below":
            beaten = "all" if matched == len(draws) else f"{matched:,} of"
            text = f"before costs, {rivals} did better in {beaten} {total}"
            return Sentence(f"{text}: the signal is inverted", "inverted")


def beats(ratio: float, gap: Estimate) -> bool:
    """Whether a Sharpe ratio is above another, by more than luck and by enough to matter."""
    return gap.two_sided_p_value <= LEVEL and gap.value >= _least_gap(ratio)


def gap_text(first: str, second: str, ratio: float, gap: Estimate, where: str = "") -> str:
    """The paired test of two Sharpe ratios. `ratio` is the first's."""
    ratios = f"{where}, with a Sharpe ratio of {ratio:z.2f} to {ratio - gap.value:z.2f}"
    low, high = gap.interval
    size = f"a gap of {gap.value:z.2f}, 95% interval {low:z.2f} to {high:z.2f}"
    if abs(gap.value) < _least_gap(ratio):
        return f"{first} is level with {second}{ratios}: no difference is shown ({size})."
    size += "" if math.isnan(p := gap.two_sided_p_value) else f", {p_text(p)}"
    if p <= LEVEL:
        return f"{first} {'beats' if gap.value > 0 else 'loses to'} {second}{ratios} ({size})."
    place = "ahead of" if gap.value > 0 else "behind"
    return f"{first} is {place} {second}{ratios}, but no difference is shown ({size})."


def _least_gap(ratio: float) -> float:
    return NEGLIGIBLE * max(1.0, abs(ratio))
