"""What a run comes to, in plain words."""

import math
from collections.abc import Mapping

from lagwise.core.clock import stamp
from lagwise.core.results.record import Record

LEVEL = 0.05
MIN_BARS = 20  # the p-value is a normal approximation, too eager on fewer


def verdict(record: Record, metrics: Mapping[str, float], draws: int) -> str:
    """Whether it earns after costs, and whether it beats the placebo."""
    if record.ruined:
        return f"Ruined on {stamp(record.ledger.index[-1])}: equity fell to zero or below."
    if record.start is None:
        return "The plan never took a position, so there is nothing to judge."
    p = metrics["p_value"]
    ahead = metrics["sharpe"] > 0 and metrics["total_return"] > 0  # volatility can eat a mean gain
    if math.isnan(p) or (record.ledger.index > record.start).sum() < MIN_BARS:
        return "The returns are too few or too steady to test."
    profitable = ahead and p <= LEVEL
    if profitable:
        earns = f"Profitable after costs ({p_text(p)})"
    elif ahead:
        earns = f"Ahead after costs, but within the reach of luck ({p_text(p)})"
    elif p <= LEVEL:
        earns = f"Not profitable after costs: the mean gain ({p_text(p)}) was lost to volatility"
    else:
        earns = f"Not profitable after costs ({p_text(p)})"
    placebo_p = metrics.get("placebo_p_value", math.nan)
    if math.isnan(placebo_p):
        return f"{earns}."
    joint = "and" if profitable == (placebo_p <= LEVEL) else "but"
    joint = f", {joint}" if profitable or not ahead else ";"
    return f"{earns}{joint} {placebo_text('random rankings', placebo_p, draws)}."


def placebo_text(rivals: str, p: float, draws: int) -> str:
    matched = round(p * (1 + draws)) - 1
    count = f"{rivals} did as well in {matched or 'none'} of {draws} draws"
    if 1 / (1 + draws) > LEVEL:
        return f"{count}, which are too few to tell whether the detector adds anything"
    if p <= LEVEL:
        return f"{count}: evidence that the detector adds something"
    return f"{count}: no evidence that the detector adds anything"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
