"""Whether other assets predict each one beyond its own history."""

import math
from typing import NamedTuple, Self

from lagwise.core.results.record import Definition
from lagwise.core.results.skill import correlations, gains
from lagwise.metrics.estimate import LEVEL, MIN_BARS, Estimate
from lagwise.metrics.evidence import Evidence
from lagwise.metrics.run import Figures
from lagwise.metrics.wording import Sentence, gap_text, is_borderline, p_text

OWN_HISTORY = "each asset's own history"
CLEAR_GAP = 0.1  # of a Sharpe ratio; own history that comes nearer than this explains it

_DEFINITIONS = {
    "ic": Definition(
        "Forecast IC",
        "fine",
        "The correlation of forecasts with the first return that they could earn, both over the "
        "asset's volatility, over all assets and bars.",
    ),
    "own_ic": Definition(
        "IC of own history", "fine", "The same, for forecasts from each asset's own past alone."
    ),
    "lead_p_value": Definition(
        "Lead p-value",
        "p",
        "The chance that other assets would seem to add this much to a forecast, if they added "
        "nothing to its own history (a test of nested forecasts, out of sample).",
    ),
}
_OWN_SHARPE = Definition(
    "Sharpe ratio on own history",
    "number",
    "Net, of the same plan with each traded asset's own past in place of its leaders'.",
)


class Skill(NamedTuple):
    ic: float
    own_ic: float
    lead_p_value: float

    @classmethod
    def of(cls, run: Evidence) -> Self | None:
        """None for a strategy that makes no forecasts."""
        if (by_bar := run.record.skill_by_bar).empty:
            return None
        ic, own_ic = correlations(by_bar.sum().to_frame().T).iloc[0]
        # Assets move together, so a bar is one observation however many assets it has.
        added = gains(by_bar[by_bar["count"] > 0])
        if len(added) < MIN_BARS:
            return cls(ic, own_ic, math.nan)
        return cls(ic, own_ic, Estimate.of(added.mean(), added - added.mean()).p_value())


def skill(run: Evidence) -> Figures:
    found = Skill.of(run)
    return {} if found is None else {k: (v, _DEFINITIONS[k]) for k, v in found._asdict().items()}


def against_own_history(run: Evidence) -> Figures:
    own = run.own_history
    return {} if own is None else {"own_sharpe": (own.sharpe, _OWN_SHARPE)}


def lead(run: Evidence) -> Sentence | None:
    """Whether there is a lead, and if so whether it is large enough to trade."""
    found = Skill.of(run)
    if found is None or math.isnan(p := found.lead_p_value):
        return None
    figures = f"IC {found.ic:z.3f} against {found.own_ic:z.3f}, {p_text(p)}"
    if p > LEVEL:
        text = f"No lead is shown: other assets add nothing clear to {OWN_HISTORY} ({figures})."
        return Sentence(text, "no lead")
    finding = f"other assets improve on {OWN_HISTORY} ({figures})"
    if _costs_decide(run):
        surely = " with any certainty" * (run.net.sharpe > 0)
        return Sentence(f"A real lead, too small to pay its costs{surely}: {finding}.", "costs")
    return Sentence(f"A real lead: {finding}.", "borderline" * is_borderline(p))


def own_history(run: Evidence) -> Sentence | None:
    """A rule that does no better than the traded assets' own past owes nothing to its leaders."""
    if run.own_history is None or not run.net.sharpe_estimate.p_value() <= LEVEL:
        return None
    gap = run.net.sharpe_gap(run.own_history)
    if math.isnan(gap.error):
        return None
    text = gap_text("It", "the same rule on own history", run.net.sharpe, gap)
    if gap.value < CLEAR_GAP * run.net.sharpe:
        return Sentence(f"{text} So the gain is no sign of a lead.", "own history")
    return Sentence(text)


def _costs_decide(run: Evidence) -> bool:
    """Whether costs kept it out of the market, or stand between it and a profit."""
    if run.record.start is None:
        return True
    return (
        bool(run.record.costs.to_numpy().any()) and not run.net.sharpe_estimate.p_value() <= LEVEL
    )
