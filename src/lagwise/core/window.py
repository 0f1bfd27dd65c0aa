"""The last bars of the eligible assets: all that a method ever sees."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints, frozen, seal
from lagwise.core.errors import DataError, some
from lagwise.core.frames import as_pandas, numbers_in, refuse_prices, require_frame

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Window:
    """A finite, read-only copy of returns. A slice would expose the future through `.base`.

    Attributes:
        assets: names of the columns.
        returns: shape (bars, assets), oldest bar first.
        index: the index's returns over the same bars, if the market has an index.
        index_name: that index's name.
        gaps: the part of each return that came before the bar's open, if the study asks for it.
    """

    assets: tuple[str, ...]
    returns: Floats
    index: Floats | None = None
    index_name: str | None = None
    gaps: Floats | None = None
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        assets, bars = tuple(self.assets), len(self.returns)
        returns = frozen(self.returns, float, (bars, len(assets)), "Window.returns")
        if not np.isfinite(returns).all():
            bar, column = np.argwhere(~np.isfinite(returns))[0]
            raise DataError(_not_finite(assets[column], f"bar {bar}", returns[bar, column]))
        self.__dict__.update(assets=assets, returns=returns)
        if self.index is not None:
            self.__dict__["index"] = frozen(self.index, float, (bars,), "Window.index")

    @classmethod
    def trusted(cls, **fields: Any) -> Self:
        """From arrays that the engine has just made and sealed, and so need no checks."""
        window = object.__new__(cls)
        window.__dict__.update(fields, _memo={})
        return window

    @classmethod
    def ordered(
        cls,
        assets: Sequence[str],
        returns: Floats,
        index: Floats | None = None,
        index_name: str | None = None,
    ) -> tuple[Self, Ints]:
        """A window with its assets in canonical order, and each one's column in `returns`."""
        returns = np.ascontiguousarray(returns)
        order = canonical_order(returns)
        names = tuple([assets[column] for column in order.tolist()])
        return cls(names, seal(returns.take(order, axis=1)), index, index_name), order

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, index: Floats | None = None, index_name: str | None = None
    ) -> tuple[Self, Ints]:
        """A frame of returns as one window, and each asset's column in the frame."""
        require_frame(frame := as_pandas(frame))
        names = [str(name) for name in frame.columns.tolist()]
        if len(set(names)) < len(names):
            repeated = frame.columns[pd.Index(names).duplicated()].unique()
            raise DataError(
                f"Assets appear twice: {some(repeated)}. Give each column its own name."
            )
        values = numbers_in(frame)
        if not np.isfinite(values).all():
            bar, column = np.argwhere(~np.isfinite(values))[0]
            raise DataError(_not_finite(names[column], frame.index[bar], values[bar, column]))
        refuse_prices(values)
        return cls.ordered(names, values, index, index_name)

    def take(self, columns: Ints) -> "Window":
        """The window of some of its assets."""
        assets = tuple([self.assets[column] for column in columns.tolist()])
        gaps = None if self.gaps is None else seal(self.gaps.take(columns, axis=1))
        returns = seal(self.returns.take(columns, axis=1))
        return Window(assets, returns, self.index, self.index_name, gaps)

    def mapped(self, transform: Callable[[Floats], Floats]) -> "Window":
        """The same assets and index, with their bars selected or filtered by `transform`."""
        index = None if self.index is None else transform(self.index[:, None])[:, 0]
        return Window(self.assets, transform(self.returns), index, self.index_name)

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, once per window and key, so that the points of a sweep share their work."""
        if key not in self._memo:
            self._memo[key] = compute()
        return cast(T, self._memo[key])


def canonical_order(returns: Floats) -> Ints:
    """An order of the columns that depends on their values, never on their names or places."""
    keys = np.multiply(returns, key_weights(len(returns))[:, None], order="C").sum(axis=0)
    return np.argsort(keys, kind="stable")


def key_weights(bars: int) -> Floats:
    """Cosines of whole numbers have no rational relation, so only equal series share a key."""
    weights: Floats = np.cos(np.arange(1.0, bars + 1))
    return weights


def _not_finite(asset: str, when: object, value: float) -> str:
    return (
        f'The return of "{asset}" at {when} is {value}; a window must be finite. '
        "Drop or fill the missing values first, for example with frame.dropna()."
    )
