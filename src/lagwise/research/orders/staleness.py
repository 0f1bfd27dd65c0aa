"""Whether bars should have closed since the data's last."""

import pandas as pd

from lagwise.core.clock import stamp

_DAY, _WEEK = pd.Timedelta(days=1), pd.Timedelta(days=7)


def staleness(times: pd.DatetimeIndex, now: pd.Timestamp | None) -> list[str]:
    """Bars are expected at the times of the last week's, so nights and weekends do not count."""
    now = pd.Timestamp.now(times.tz) if now is None else pd.Timestamp(now)
    if now.tz is not None and times.tz is not None:
        now = now.tz_convert(times.tz)
    clock = times.tz_localize(None)
    last = clock[-1]
    step = pd.Series(clock[-200:]).diff().median() if len(clock) > 1 else _DAY
    if step > 4 * _DAY:
        cycle, forgiven = step, 0
        due = pd.TimedeltaIndex([step])
    else:
        cycle, forgiven = _WEEK if last - clock[0] >= _WEEK else _DAY, 1  # a holiday, or a late bar
        due = clock[clock > last - cycle] + cycle - last
    # A bar may be stamped with its start, so it is only missed a whole step later.
    cycles, rest = divmod(now.tz_localize(None) - step - last, cycle)
    if (missed := cycles * len(due) + int((due <= rest).sum())) <= forgiven:
        return []
    return [
        f"The data is stale: its last bar is {stamp(last)}, and about {missed:,} more should have "
        "closed since, unless the market was shut. Update it before you trade."
    ]
