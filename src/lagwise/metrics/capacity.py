"""How much capital a result can take before the volume traded wears it away."""

import math
from collections.abc import Mapping
from itertools import pairwise

from lagwise.core.results.record import Definition
from lagwise.metrics.estimate import LEVEL
from lagwise.metrics.evidence import Evidence
from lagwise.metrics.run import Figures
from lagwise.metrics.wording import Sentence

_CAPACITY = Definition(
    "Capacity",
    "whole",
    "The capital at which the net Sharpe ratio is half of that with the least capital tried, when "
    "a fill may take only max_participation (or else 5%) of a bar's traded value. It is at most "
    "the largest capital tried, and undefined unless the least is profitable.",
)


def halving_capital(ratios: Mapping[float, float]) -> float:
    """Between two rungs, the ratio is taken as straight in the log of capital. NaN for a loss."""
    rungs = sorted((capital, 0.0 if math.isnan(r) else r) for capital, r in ratios.items())
    if not (half := rungs[0][1] / 2) > 0:
        return math.nan
    for (less, better), (more, worse) in pairwise(rungs):
        if worse <= half:
            return float(less * (more / less) ** ((better - half) / (better - worse)))
    return rungs[-1][0]


def capacity(run: Evidence) -> Figures:
    return {"capacity": (_capacity(run), _CAPACITY)} if run.by_capital else {}


def size(run: Evidence) -> Sentence | None:
    if not run.by_capital or math.isnan(most := _capacity(run)):
        return None
    if most >= max(run.by_capital):
        return Sentence(f"It keeps over half of its Sharpe ratio up to a capital of {most:,.0f}.")
    rounded = float(f"{most:.2g}")
    text = f"Within the volume traded, its Sharpe ratio halves at a capital of about {rounded:,.0f}"
    return Sentence(f"{text}{'; the figures here assume unlimited volume' * run.unlimited}.")


def _capacity(run: Evidence) -> float:
    """Half of a Sharpe ratio that may be luck is no measure of anything."""
    smallest = run.record.invested(run.record.by_capital)[min(run.by_capital)]
    earns = run.returns(smallest).sharpe_estimate.p_value() <= LEVEL
    return halving_capital(run.by_capital) if earns else math.nan
