"""Array aliases, and the means of making arrays immutable."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lagwise.core.errors import DataError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Codes = NDArray[np.int8]

A = TypeVar("A", bound=NDArray[Any])


def seal(array: A) -> A:
    """Make an array of our own read-only, in place. Value types adopt it without a copy."""
    array.setflags(write=False)
    return array


def frozen(values: ArrayLike, dtype: DTypeLike, shape: tuple[int, ...], what: str) -> NDArray[Any]:
    """`values` as a read-only C-ordered array that nobody else can write to."""
    array = np.asarray(values, dtype=dtype, order="C")
    if array.shape != shape:
        raise DataError(f"{what} has shape {array.shape}; it must be {shape} to match the assets.")
    if array.flags.writeable or array.base is not None:
        array = seal(array.copy())
    return array


def widened(array: A, columns: int, fill: float = 0) -> A:
    """A copy whose last axis has `columns` entries, the new ones set to `fill`."""
    shape = (*array.shape[:-1], columns)
    wider = np.full(shape, fill, array.dtype) if fill else np.zeros(shape, array.dtype)
    wider[..., : array.shape[-1]] = array
    return cast(A, wider)
