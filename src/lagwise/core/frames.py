"""What a user's frame must be before its values are taken for returns."""

from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.errors import DataError, some

_LONG_RUN = 20  # bars; fewer cannot tell a level from a return
_LARGE_RETURN = 0.5


def numbers_in(frame: pd.DataFrame) -> Floats:
    """The values as floats, NaN where missing. It may be a view of the frame, in either order."""
    values = frame.to_numpy()
    if values.dtype.kind in "fiub":
        return values.astype(float, copy=False)
    if dates := [name for name, dtype in frame.dtypes.items() if dtype.kind in "Mm"]:
        raise DataError(
            f"Returns must be numbers, and there are times in {some(dates)}. "
            f"Use frame.set_index({dates[0]!r})."
        )
    try:
        return frame.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise DataError(f"Returns must be numbers ({error}). Drop the other columns.") from None


def require_frame(frame: object, otherwise: str = "") -> None:
    """Refuse anything but a DataFrame whose dates, if it has any, run oldest first."""
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f"returns is a {type(frame).__name__}; it must be a DataFrame with a column per "
            f"asset{otherwise}."
        )
    timed = isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex)
    if timed and not frame.index.is_monotonic_increasing:
        raise DataError("The frame's dates do not run oldest first. Use frame.sort_index().")


def refuse_prices(values: Floats) -> None:
    """Refuse levels: all positive, some large, and each much nearer the last than to the mean."""
    if len(values) < _LONG_RUN or not values.size or values[0].min() <= 0:
        return
    # A step's mean square is twice the variance for returns, and far below it for a level.
    persistent = (np.diff(values, axis=0) ** 2).mean(axis=0) < values.var(axis=0)
    if (least := values.min()) > 0 and values.max() > _LARGE_RETURN and persistent.mean() > 0.5:
        raise DataError(
            f"No value is below {least:,.4g}, and they wander, so these look like prices, not "
            "returns. Pass lw.Market.from_prices(frame).returns."
        )


def as_pandas(frame: Any) -> Any:
    """A Polars frame as a pandas one, dated by its only column of times. All else is as it was."""
    if type(frame).__module__.partition(".")[0] != "polars":
        return frame
    frame = (frame.lazy().collect() if hasattr(frame, "lazy") else frame.to_frame()).to_pandas()
    dates = [name for name, dtype in frame.dtypes.items() if dtype.kind == "M"]
    is_wide = len(dates) == 1 and frame[dates[0]].is_unique
    return frame.set_index(dates[0]) if is_wide else frame
