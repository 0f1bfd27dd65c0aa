"""Bars a year, judged at each close from the times so far."""

import numpy as np

from lagwise.kernels.jit import Floats, Ints, kernel
from lagwise.kernels.units import DAY

STEPS = 7  # the bars' length is the second shortest of these, so one odd step changes nothing
WEEKS = 6  # holidays never shorten this many in a row
CHANGE = 1.5  # a step that differs by this factor is another frequency
PACE, STEP, IS_GUESS = range(3)
BARS, LAST, WEEK_START, WEEKS_SEEN = range(4)

State = tuple[Floats, Ints, Floats, Floats, Floats]


def new_state(opening: float | None) -> State:
    """The current judgement; counters; the last steps; this week's days; the last weeks."""
    judged = np.array([opening or 252.0, 0.0, opening is None])
    return judged, np.zeros(4, np.int64), np.full(STEPS, np.inf), np.zeros(7), np.zeros(WEEKS)


@kernel
def follow(
    instants: Ints,
    long_bars: Floats,
    judged: Floats,
    counters: Ints,
    steps: Floats,
    days: Floats,
    weeks: Floats,
) -> Floats:
    """A change of frequency shows in the steps at once, and one of opening hours in whole weeks."""
    paces = np.empty(len(instants))
    for bar, now in enumerate(instants):
        seen = counters[BARS]
        if seen == 0:
            counters[WEEK_START] = now
        else:
            steps[seen % STEPS] = (now - counters[LAST]) / DAY
            step = _usual_step(steps, seen)
            if seen < STEPS:
                if judged[IS_GUESS] and counters[WEEKS_SEEN] == 0:
                    judged[PACE] = _first_guess(step, long_bars)
                judged[STEP] = step
            elif not judged[STEP] / CHANGE < step < judged[STEP] * CHANGE:
                within_days = max(step, judged[STEP]) < 0.75  # so the hours are likely the same
                rescaled = judged[PACE] * judged[STEP] / step
                judged[PACE] = rescaled if within_days else _first_guess(step, long_bars)
                judged[STEP], judged[IS_GUESS] = step, 1.0
                counters[WEEK_START], counters[WEEKS_SEEN] = now, 0
                days[:] = 0.0
        elapsed = now - counters[WEEK_START]
        if elapsed >= 7 * DAY:
            if judged[STEP] <= long_bars[-1, 0]:
                _close_week(judged, counters, days, weeks)
            counters[WEEK_START] += elapsed - elapsed % (7 * DAY)
            days[:] = 0.0
        days[(now - counters[WEEK_START]) // DAY] += 1.0
        counters[BARS], counters[LAST] = seen + 1, now
        paces[bar] = judged[PACE]
    return paces


@kernel
def _usual_step(steps: Floats, seen: int) -> float:
    least = second = np.inf
    for step in steps:
        second, least = min(second, max(least, step)), min(least, step)
    return second if seen >= STEPS else least


@kernel
def _first_guess(step: float, long_bars: Floats) -> float:
    """Intraday it takes the market never to close, which errs toward smaller positions."""
    for row in range(len(long_bars)):
        if step > long_bars[row, 0]:
            return float(long_bars[row, 1])
    return 252.0 if step > 0.75 else 365.0 / step


@kernel
def _close_week(judged: Floats, counters: Ints, days: Floats, weeks: Floats) -> None:
    bars = busiest = 0.0
    for count in days:
        bars, busiest = bars + count, max(busiest, count)
    # A market of five days or fewer has holidays, and one of six or seven is taken to have none.
    pace = bars * 252 / 5 if bars <= 5.25 * busiest else bars * 365 / 7
    seen = counters[WEEKS_SEEN]
    before, weeks[seen % WEEKS] = weeks[(seen + WEEKS - 1) % WEEKS], pace
    counters[WEEKS_SEEN] = seen + 1
    fullest = 0.0
    for week in weeks:
        fullest = max(fullest, week)
    if judged[IS_GUESS]:
        judged[PACE] = max(pace, 252.0) if 0.75 < judged[STEP] < CHANGE else pace
        judged[IS_GUESS] = 0.0
    elif seen >= 1 and min(pace, before) > 1.02 * judged[PACE]:
        judged[PACE] = min(pace, before)
    elif seen + 1 >= WEEKS and fullest < 0.98 * judged[PACE]:
        judged[PACE] = fullest
