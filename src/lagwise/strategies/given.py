"""Weights or scores that were worked out elsewhere."""

import os
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, cast

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core.clock import stamp
from lagwise.core.decision import Scores
from lagwise.core.errors import DataError, OptionError, some
from lagwise.core.frames import as_pandas
from lagwise.core.options import Count, Fraction, Options
from lagwise.core.plan import Setting, Sizing
from lagwise.core.signals import BlockRule, Closes, Signal, Weights
from lagwise.strategies.limits import require_both_sides, require_room
from lagwise.strategies.schedule import Schedule

Period = Literal["daily", "weekly", "monthly", "quarterly", "yearly"]


@dataclass(frozen=True, eq=False)
class Given(Options, BlockRule):
    """A table with a row per date and a column per asset, or a long one, as a strategy."""

    noun: ClassVar[str]

    frame: Any | None = field(default=None, repr=False)
    _: KW_ONLY
    file: str | Path | None = None
    period: Period | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        frame: Any = as_pandas(self.frame)
        file = self.file
        if isinstance(frame, str) and frame.startswith("<"):  # as a stored scenario describes one
            frame = None
        if isinstance(frame, str | os.PathLike):
            file, frame = os.fspath(frame), None
        if (frame is None) == (file is None):
            raise OptionError(
                f"Give the {self.noun}s once: as a frame, or as a file with --{self.noun}s FILE or "
                "strategy.file. A stored scenario does not keep a frame."
            )
        file = None if file is None else str(Path(file).expanduser().absolute())
        self.__dict__.update(frame=frame, file=file)
        self.__dict__["_rows"] = Schedule(self._table(), self.noun, vars(self)["midnight"])

    @property
    def rows(self) -> Schedule:
        rows: Schedule = self.__dict__["_rows"]
        return rows

    def suited(self, setting: Setting) -> Self:
        suited = copy(self)
        suited.__dict__.update(_rows=self.rows.suited(setting.length), _sizing=setting.sizing)
        return suited

    def _table(self) -> pd.DataFrame:
        table: Any = self.file or self.frame
        if self.file or self.reading or _is_long(table):
            from lagwise.data.signals import read_signal

            table = read_signal(table, self.reading)
        if self.period and isinstance(getattr(table, "index", None), pd.DatetimeIndex):
            table = table.tz_localize(None).to_period(self.period[0].upper())
        return cast(pd.DataFrame, table)


def _is_long(table: object) -> bool:
    """Whether it names its assets or dates in its cells, or in the levels of its index."""
    if not isinstance(table, pd.DataFrame | pd.Series):
        return False
    if isinstance(table.index, pd.MultiIndex):
        return True
    return isinstance(table.index, pd.RangeIndex) and any(
        dtype.kind not in "fiub" for dtype in pd.DataFrame(table).dtypes
    )


@dataclass(frozen=True, eq=False)
class GivenWeights(Given):
    """Row t of `frame` is the target decided at close t, as fractions of equity.

    No row, or an empty one, means hold. An empty cell in any other row means zero. Against daily
    or longer bars, rows count by their day. A row from before the first bar is held from that bar.

    Attributes:
        frame: a column per asset; or a long frame of date, asset and weight; or a file's path.
        midnight: against intraday bars, rows stamped at midnight mean that instant. Without it
            they are refused, since a date may stand for the whole day.
        file: in place of `frame`.
        period: each row stands for the whole of this period, and is used once that is over.
        reading: options for the file, named as for a market's, such as `column`.
    """

    noun = "weight"

    midnight: bool = False

    def suited(self, setting: Setting) -> Self:
        self._refuse_percentages(setting.sizing)
        if setting.sizing.neutral is not None:
            for side, sign in (("short", -1), ("long", 1)):
                if not (sign * self.rows.values > 0).any():
                    require_both_sides(setting.sizing, f"no given weight is {side}")
        return super().suited(setting)

    def signal(self, closes: Closes) -> Signal:
        if not len(self.rows.values):
            return Weights(np.zeros(closes.shape), np.zeros(closes.shape[0], bool))
        assets, (rows, fresh) = self.rows.assets, self.rows.due(closes)
        rows = rows if self.rows.complete else np.nan_to_num(rows)
        if len(lost := np.flatnonzero(closes.slots_of(assets) < 0)):
            closes.drop(tuple(assets[i] for i in lost), (rows[:, lost] != 0) & fresh[:, None])
        return Weights(closes.by_slot(assets, rows, 0.0), fresh)

    def check_market(self, assets: Sequence[str], times: pd.DatetimeIndex) -> None:
        if unknown := sorted(set(self.rows.assets) - set(assets)):
            raise DataError(f"The given weights name {some(unknown)}, which the market lacks.")
        self.rows.check_times(times, exact=True)

    def _refuse_percentages(self, sizing: Sizing) -> None:
        """A cap that was lowered on purpose is applied, unless the weights add up to 100."""
        values = self.rows.values
        if sizing.vol_target or not values.size:
            return
        sampled = slice(None, None, 1 + values.size // 50_000)
        gross = np.nansum(np.abs(values[sampled]), axis=1)
        most, lowered = gross.max(), sizing.max_leverage < Sizing.max_leverage
        if most > sizing.max_leverage and (not lowered or most >= 99):
            when = stamp(self.rows.times[sampled][gross.argmax()])
            raise DataError(
                f"The given weights of {when} add up to {most:,.4g} times equity. Write 25% as "
                f"0.25; or, if so much is meant, raise sizing.max_leverage from "
                f"{sizing.max_leverage:g}."
            )


@dataclass(frozen=True, eq=False)
class GivenScores(Given):
    """Row t of `frame` is known at close t. A high score is bought, and a low one sold short.

    No row, or an empty one, means hold. An asset with no score, or outside the universe, is not
    held. A row dated when there is no bar is used at the next close.

    Attributes:
        frame: a column per asset; or a long frame of date, asset and score; or a file's path.
        quantile: hold this share of the assets at each end, equally weighted. None weighs every
            asset by its rank.
        long_only: buy with all of the equity. Otherwise half of it is long and half short.
        horizons: the bars after the fill over which the scores are judged. 1 is always among them.
        midnight: against intraday bars, rows stamped at midnight mean that instant.
        file: in place of `frame`.
        period: each row stands for the whole of this period, and is used once that is over.
        reading: options for the file, named as for a market's, such as `column`.
    """

    noun = "score"

    quantile: Fraction | None = 0.2
    long_only: bool = False
    horizons: Annotated[tuple[Count, ...], Field(max_length=20)] = (1, 5, 10, 21)
    midnight: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        Scores((), np.zeros(0), self.quantile, self.long_only)  # refuses ends that would overlap

    def suited(self, setting: Setting) -> Self:
        if self.long_only:
            require_both_sides(setting.sizing, "the strategy is long_only")
        return super().suited(setting)

    def signal(self, closes: Closes) -> Signal:
        from lagwise.kernels.scores import weights_of

        weights, scores = np.zeros(closes.shape), np.full(closes.shape, np.nan)
        if not len(self.rows.values):
            return Weights(weights, np.zeros(len(weights), bool), scores)
        rows, fresh = self.rows.due(closes)
        stated = closes.by_slot(self.rows.assets, rows[fresh], np.nan)
        scores[fresh] = stated = np.where(closes.choosable[fresh], stated, np.nan)
        weights[fresh] = weights_of(stated, self.quantile, self.long_only)
        return Weights(weights, fresh, scores)

    def check_market(self, assets: Sequence[str], times: pd.DatetimeIndex) -> None:
        known = pd.Index(self.rows.assets).isin(assets)
        if known.sum() < 2:
            raise DataError(
                f"Scores rank assets against each other, but the market has {known.sum()} of those "
                f"scored. They are for {some(self.rows.assets)}, and it has {some(assets)}. Spell "
                "them alike; to time one asset, use given weights."
            )
        self.rows.check_times(times, exact=False)
        if self.long_only and (sizing := self.__dict__.get("_sizing")):
            most = int((~np.isnan(self.rows.values[:, known])).sum(axis=1).max())
            require_room(sizing, max(1, round(most * (self.quantile or 0.5))))
