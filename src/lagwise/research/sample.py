"""A frame or a ragged market as the one window of an analysis."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lagwise.core.abridged import Abridged
from lagwise.core.arrays import Ints
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, OptionError, some, suggest
from lagwise.core.frames import as_pandas, require_frame
from lagwise.core.window import Window
from lagwise.data.market import Market
from lagwise.data.period import MarketPeriod, well_observed
from lagwise.kernels.units import OBSERVED

_FIX = "Take a shorter stretch, with window, start or end."


class Sample(NamedTuple):
    """A window, and the way back to the user's labels.

    Attributes:
        order: the place in `columns` of each of `window.assets`.
        notes: what was left out or filled in.
    """

    window: Window
    columns: "pd.Index[Any]"
    order: Ints
    times: "pd.Index[Any]"
    notes: tuple[str, ...] = ()


def sample_of(
    data: pd.DataFrame | Market, bars: int | None = None, needed: Collection[str] = ()
) -> Sample:
    """The last `bars` of a frame as it is given, or of a market as the engine would see them.

    `needed` names series, the index included, that may not be left out.
    """
    if isinstance(data, Market):
        return _from_market(data, bars, needed)
    require_frame(data := as_pandas(data), ", or a Market")
    frame = _last(data, bars)
    window, order = Window.from_frame(frame)
    _require(needed, window.assets)
    return Sample(window, frame.columns.to_flat_index(), order, frame.index)


def _from_market(market: Market, bars: int | None, needed: Collection[str]) -> Sample:
    _require(needed, market.columns)
    period = MarketPeriod.of(market)
    frame = _last(period.frame(), bars)
    usable = well_observed(frame)
    if sparse := [name for name in sorted(needed) if not usable[name]]:
        raise DataError(
            f'"{sparse[0]}" has returns on {frame[sparse[0]].notna().mean():.0%} of the bars, and '
            f"a conditioning series needs {OBSERVED:.0%}. {_FIX}"
        )
    usable &= frame.columns.isin([market.index, *needed])
    usable |= period.last(len(frame)).eligible()
    kept, notes = frame.loc[:, usable], list[str]()
    if not usable.all():
        why = f"no return on over {1 - OBSERVED:.0%} of the bars"
        why += ", none lately, or mostly unchanged"
        why += "" if market.members is None else ", or not a member at the end"
        left_out = frame.columns[~usable]
        notes.append(Abridged(f"Left out ({why}): {some(left_out)}.", left_out))
    if missing := int(kept.isna().to_numpy().sum()):
        notes.append(f"Missing returns count as zero: {missing:,} of {kept.size:,}.")
    kept = kept.fillna(0.0)
    index = kept.pop(str(market.index)).to_numpy() if market.index in kept.columns else None
    if kept.shape[1] < 2 and not usable.all():
        span = f" from {stamp(frame.index[0])} to {stamp(frame.index[-1])}" if len(frame) else ""
        raise DataError(
            f"Fewer than 2 assets have returns on {OBSERVED:.0%} of the bars{span}, with at most "
            f"half of them zero. {_FIX}"
        )
    window, order = Window.from_frame(kept, index, market.index)
    return Sample(window, kept.columns, order, kept.index, tuple(notes))


def _last(frame: pd.DataFrame, bars: int | None) -> pd.DataFrame:
    if bars is None:
        return frame
    if isinstance(bars, bool) or not isinstance(bars, int | np.integer) or bars < 2:
        raise OptionError(f"window is {bars!r}; it must be a whole number of bars, at least 2.")
    if bars > len(frame):
        raise DataError(f"window is {bars:,} bars, and the data has {len(frame):,}. Shorten it.")
    return frame.tail(bars)


def _require(needed: Collection[str], known: Collection[str]) -> None:
    for name in sorted(set(needed).difference(known)):
        hint = suggest(name, known, most=8)
        raise OptionError(f'given is "{name}", which is not a column. {hint}')
