"""Weights that were decided elsewhere."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lagwise.core.arrays import Ints, seal
from lagwise.core.clock import is_intraday, stamp
from lagwise.core.decision import Context, Target
from lagwise.core.errors import DataError, some

_DAY = pd.Timedelta(days=1).value


class GivenWeights:
    """Row t of `frame` is the target decided at close t, as fractions of equity.

    No row, or an empty one, means hold. An empty cell in any other row means zero. Against daily
    or longer bars, rows count by their day.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        if not isinstance(frame, pd.DataFrame) or not isinstance(frame.index, pd.DatetimeIndex):
            raise DataError(
                "GivenWeights takes a DataFrame with dates as its index. "
                "If they are text, convert them with pd.to_datetime."
            )
        if frame.index.hasnans:
            raise DataError("A row of the given weights has no date. Date it, or drop it.")
        for labels in (frame.index, frame.columns):
            if labels.has_duplicates:
                repeated = some(labels[labels.duplicated()].unique().astype(str))
                raise DataError(f"The given weights have {repeated} twice. Keep one.")
        try:
            values = np.array(frame.to_numpy(dtype=float, na_value=np.nan), order="C")
        except (TypeError, ValueError) as error:
            raise DataError(f"The given weights must be numbers ({error}).") from None
        self._assets = tuple(map(str, frame.columns.tolist()))
        self._times = frame.index
        if not np.isfinite(values).all():
            for row, column in np.argwhere(np.isinf(values))[:1]:
                where = f'"{self._assets[column]}" on {stamp(self._times[row])}'
                raise DataError(f"The given weight of {where} is infinite; it must be finite.")
            stated = ~np.isnan(values).all(axis=1)
            values, self._times = np.nan_to_num(values[stated]), self._times[stated]
        self._values = seal(values)
        self._by_time, self._by_day = _rows(self._times), _rows(_days(self._times))
        self._daily = len(self._by_day) == len(values)

    def decide(self, context: Context) -> Target | None:
        time = context.time
        if not self._daily or context.periods_per_year > 366:
            row = self._by_time.get(time.value)
        else:
            instant = (time if time.tz is None else time.tz_localize(None)).value
            row = self._by_day.get(instant - instant % _DAY)
        return None if row is None else Target(self._assets, self._values[row])

    def check_market(self, assets: Sequence[str], times: pd.DatetimeIndex) -> None:
        """Refuse weights that would be passed over in silence."""
        if unknown := sorted(set(self._assets) - set(assets)):
            raise DataError(f"The given weights name {some(unknown)}, which the market lacks.")
        stamps = self._times
        if not is_intraday(times):
            stamps, times = _days(stamps), _days(times)
        if (stamps.tz is None) != (times.tz is None):
            raise DataError(
                "Of the given weights and the bars, only one has a time zone. Match them."
            )
        if stamps.has_duplicates:
            raise DataError("The given weights have several rows a day, but the bars do not.")
        rows, bars = _instants(stamps), _instants(times)
        inside = (rows >= bars[0]) & (rows <= bars[-1])
        if not inside.any():
            span = f"{stamp(times[0])} to {stamp(times[-1])}"
            raise DataError(f"No given weights fall within the market's dates, {span}.")
        if (strays := inside & ~np.isin(rows, bars)).any():
            when = some(map(stamp, stamps[strays]))
            raise DataError(
                f"The given weights have rows when the market has no bar: {when}. "
                "Date each row on the close at which it is decided."
            )


def _days(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    return times.tz_localize(None).normalize()


def _instants(times: pd.DatetimeIndex) -> Ints:
    return times.as_unit("ns").to_numpy(dtype="int64")


def _rows(times: pd.DatetimeIndex) -> dict[int, int]:
    return dict(zip(_instants(times).tolist(), range(len(times)), strict=True))
