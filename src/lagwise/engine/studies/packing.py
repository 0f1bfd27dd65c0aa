"""Answers as a few bytes, for the disk and the network. Nothing here is a pickle."""

import json
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lagwise.core.answers import Answer
from lagwise.core.arrays import seal

LARGEST_RAW = 512 * 1024  # a large matrix of scores is quicker to compute than to keep


class Packed(NamedTuple):
    data: bytes


def pack(answer: object, assets: tuple[str, ...]) -> Packed | None:
    """Lossless. None for anything but a plain answer about `assets` that is worth keeping."""
    if not isinstance(answer, Answer) or tuple(answer.assets) != assets:
        return None
    header: dict[str, Any] = {"kind": answer.kind, "plain": {}, "arrays": []}
    chunks = []
    for name in (field.name for field in fields(answer)[1:] if field.init):
        value = getattr(answer, name)
        if isinstance(value, str | int | float | None):
            header["plain"][name] = value
        elif type(value) is not np.ndarray or value.dtype.kind not in "biuf":
            return None
        else:
            stored = _in_halves(value)
            if stored.itemsize > 1 and stored.nbytes > LARGEST_RAW:
                return None
            header["arrays"].append((name, value.dtype.str, stored.dtype.str, value.shape))
            chunks.append(stored.tobytes())
    raw = b"".join(chunks)
    header["bytes"] = len(raw)
    return Packed(json.dumps(header).encode() + b"\n" + pa.compress(raw, "zstd", asbytes=True))


def unpack(packed: Packed, assets: tuple[str, ...]) -> Answer | None:
    """None if its kind of answer is not loaded."""
    text, _, body = packed.data.partition(b"\n")
    header = json.loads(text)
    if (kind := Answer.kinds.get(header["kind"])) is None:
        return None
    raw = pa.decompress(body, header["bytes"], "zstd")
    values, offset = header["plain"], 0
    for name, dtype, stored_as, shape in header["arrays"]:
        stored = np.ndarray(shape, stored_as, raw, offset)
        offset += stored.nbytes
        value = stored.copy() if stored_as == dtype else (stored * 0.5).astype(dtype, copy=False)
        values[name] = seal(value)
    return kind(assets, **values)


def _in_halves(values: NDArray[Any]) -> NDArray[Any]:
    """Lags and labels fit a byte each, as a count of halves. Other arrays stay as they are."""
    if values.itemsize < 8:
        return values
    doubled = 2 * values
    with np.errstate(invalid="ignore"):
        halves = doubled.astype(np.int8)
    return halves if (halves == doubled).all() else values
