"""What a run comes to, in plain words: each function here adds a sentence, or has none to add."""

import math
from collections.abc import Callable

from lagwise.core.clock import stamp
from lagwise.core.errors import some
from lagwise.metrics.capacity import size
from lagwise.metrics.estimate import LEVEL, MIN_BARS
from lagwise.metrics.evidence import Evidence
from lagwise.metrics.forecasts import lead, own_history
from lagwise.metrics.placebo import standing
from lagwise.metrics.ranks import information, look_ahead
from lagwise.metrics.wording import Sentence, gap_text, is_borderline, p_text, placebo_clause

MOSTLY = 0.5  # of the bars, or of a Sharpe ratio


def sentences(run: Evidence) -> list[Sentence]:
    if reason := untestable(run):
        return [
            *filter(None, [look_ahead(run), None if run.record.ruined else lead(run)]),
            Sentence(reason, "untested"),
        ]
    return [sentence for say in SENTENCES if (sentence := say(run))]


def untestable(run: Evidence) -> str:
    """Why the run cannot be judged; empty if it can."""
    if run.record.ruined:
        return f"Ruined on {stamp(run.record.ledger.index[-1])}: equity fell to zero or below."
    if run.record.start is None:
        return "The plan never took a position, so there is nothing to judge."
    if math.isnan(run.net.sharpe) or len(run.net) < MIN_BARS:
        return "The returns are too few or too steady to test."
    if (held := run.time_invested * len(run.net)) < MIN_BARS - 0.5:
        return f"It was invested on only {held:.0f} of {len(run.net):,} bars, too few to test."
    return ""


def untradable(run: Evidence) -> Sentence | None:
    """A profit that comes from trading one market on the later close of another."""
    if not _needs_the_close(run) or not (assets := run.closes_apart()):
        return None
    return Sentence(
        "This could not have been traded: it fills at the close that gave the signal, but some "
        f"assets seem to close earlier than others ({some(assets, 3)}). "
        f"{_a_bar_later(run)}",
        "untradable",
    )


def earnings(run: Evidence) -> Sentence:
    """Whether it earns, and whether it beats the placebo."""
    p, costs = run.net.sharpe_estimate.p_value(), " after costs" * run.costed
    ahead = run.net.sharpe > 0 and run.net.equity[-1] > 1  # volatility can eat a mean gain
    profitable = ahead and p <= LEVEL
    if profitable:
        unreal = run.look_ahead or untradable(run)
        earns = f"{'On paper it gains' if unreal else 'Profitable'}{costs} ({p_text(p)})"
    elif ahead:
        earns = f"Ahead{costs}{',' * run.costed} but within the reach of luck ({p_text(p)})"
    elif p <= LEVEL:
        earns = f"Not profitable{costs}: the mean gain ({p_text(p)}) was lost to volatility"
    else:
        earns = f"Not profitable{costs} ({p_text(p)})"
    doubt = "borderline" if is_borderline(p) else "" if profitable else "luck"
    if not len(run.draws) or math.isnan(run.gross.sharpe) or run.look_ahead:
        return Sentence(f"{earns}.", doubt)
    place = standing(run.gross.sharpe, run.draws)
    placebo = placebo_clause(place, run.gross.sharpe, run.draws, run.method)
    joint = ", and" if profitable != bool(placebo.doubt) else ", but"
    if placebo.doubt == "borderline" or (ahead and not profitable):
        joint = ";"
    return Sentence(f"{earns}{joint} {placebo.text}.", placebo.doubt or doubt)


def same_close(run: Evidence) -> Sentence | None:
    if not _needs_the_close(run) or untradable(run):
        return None
    if 1 not in run.by_delay:  # so whether it needs that fill is not known
        return Sentence(f"It assumes a fill at the very close that gave the signal. {_TRY_LATER}")
    text = "It needs a fill that nobody could have had, at the very close that gave the signal."
    return Sentence(f"{text} {_a_bar_later(run)}", "fill")


def uninvested(run: Evidence) -> Sentence | None:
    if not run.time_invested < MOSTLY:
        return None
    share = f"{run.time_invested:.{0 if run.time_invested >= 0.01 else 1}%}"
    return Sentence(
        f"It was invested on only {share} of its bars, and its figures count the idle ones too.",
        "uninvested",
    )


def control(run: Evidence) -> Sentence | None:
    """The paired test against a plainer rule, such as equal weight."""
    if run.gap is None or math.isnan(run.gap.error):
        return None
    text = gap_text("this plan", run.record.control, run.net.sharpe, run.gap)
    return Sentence(text[0].upper() + text[1:])


def no_placebo(run: Evidence) -> Sentence | None:
    why = run.record.no_placebo
    return Sentence(f"No placebo ran: {why}.") if why else None


# What limits a result whether it stands alone or is the best of a search.
CAVEATS: tuple[Callable[[Evidence], Sentence | None], ...] = (same_close, uninvested, no_placebo)
SENTENCES = (
    look_ahead,
    untradable,
    lead,
    earnings,
    information,
    own_history,
    control,
    size,
    *CAVEATS,
)

_TRY_LATER = "Try execution.delay = 1."


def _needs_the_close(run: Evidence) -> bool:
    """Whether it earns at no delay, and is not known to keep most of that a bar later."""
    if run.record.delay != 0 or not run.net.sharpe_estimate.p_value() <= LEVEL:
        return False
    return not run.by_delay.get(1, math.nan) >= MOSTLY * run.net.sharpe


def _a_bar_later(run: Evidence) -> str:
    if math.isnan(later := run.by_delay.get(1, math.nan)):
        return _TRY_LATER
    return f"Filled a bar later, its Sharpe ratio is {later:z.2f}, not {run.net.sharpe:.2f}."
