"""Time zones as files name them, in a cell or in the heading of a column."""

import datetime as dt
import re
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from lagwise.core.errors import DataError
from lagwise.data.options import setting

_OFFSET = r"[-+]\d\d?(?::?\d\d)?"
_NAME = r"[a-z]+/[-+/\w]+"  # as US/Eastern
ZONE = rf"(?:utc|gmt)?{_OFFSET}|z|utc|gmt|{_NAME}|[a-z]{{1,3}}t|msk"


def zone_in(heading: str) -> str:
    """The zone in a heading such as "Gmt time", "time_utc" or "Time (US/Eastern)", if any."""
    greenwich = rf"(?i:(?:(?<![a-z])|(?<=date|time|tamp))(?:utc|gmt)(?:{_OFFSET})?)"
    found = re.search(rf"{greenwich}|(?<=[(\[])[A-Z]{{1,3}}T(?=[)\]])", heading)
    names = (name for name in re.findall(_NAME, heading.lower()) if name in _names())
    return found[0].lower() if found else next(names, "")


def in_zone(local: pd.DatetimeIndex, zone: str, timezone: str | None) -> pd.DatetimeIndex | None:
    """The instants of times in `zone`, which is in lower case; None if it is only a short name."""
    if fixed := re.fullmatch(r"z|(?:utc|gmt)?(?:([-+])(\d\d??):?(\d\d)?)?", zone):
        offset = dt.timedelta(hours=int(fixed[2] or 0), minutes=int(fixed[3] or 0))
        return (local + offset if fixed[1] == "-" else local - offset).tz_localize("UTC")
    if "/" in zone:
        if zone not in _names():
            raise DataError(f'"{zone}", among the dates, is not a time zone. Correct it.')
        summer = np.ones(len(local), bool)
        return local.tz_localize(_names()[zone], ambiguous=summer, nonexistent="shift_forward")
    # Several places share a name such as CST or IST, so it can only confirm the user's zone.
    if timezone is not None:
        seasons = (dt.datetime(local[-1].year, n, 1, tzinfo=ZoneInfo(timezone)) for n in (1, 7))
        own = {str(season.tzname()).lower() for season in seasons}
        spellings = own | {name[0] + "t" for name in own}
        if all(map(str.isalpha, own)) and zone not in spellings:
            raise DataError(
                f'The times are in {zone.upper()}, and data.timezone is "{timezone}". Give the '
                f"zone that they are in with {setting('timezone')}."
            )
    return None


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
