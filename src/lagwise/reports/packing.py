"""Charts and their library, packed small enough for an email. `load.js` unpacks them."""

import base64
import json
import zlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from lagwise.reports.blocks import Spec

EXACT_UP_TO = 1_000  # values; a longer array keeps seven digits, far more than a screen shows


def charts(specs: Mapping[str, Spec]) -> tuple[str, str]:
    """JSON that is safe inside a script element, and the arrays that it points into."""
    offsets: dict[bytes, int] = {}
    store = bytearray()

    def pointer(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value.dtype.kind == "M":  # steps repeat, so they shrink to almost nothing
            steps = np.diff(value.astype("datetime64[ms]").astype(np.int64), prepend=0)
            kind, content = "times", steps.astype("<f8").tobytes()
        else:
            with np.errstate(over="ignore"):
                single = value.astype("<f4")
            short = value.dtype != np.float32 and value.size <= EXACT_UP_TO
            kind = "f8" if short or np.isinf(single).any() else "f4"
            content = value.astype(f"<{kind}").tobytes()
        if content not in offsets:
            offsets[content] = len(store)
            store.extend(content + bytes(-len(content) % 8))  # typed arrays must be aligned
        return {"packed": kind, "at": offsets[content], "shape": value.shape}

    text = json.dumps(specs, default=pointer, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c"), _deflated(bytes(store))


@cache
def library(needed: bool) -> tuple[str, str]:
    """The notice of copyright that opens Plotly's script, and the script; empty if not needed."""
    script = (files("plotly") / "package_data" / "plotly.min.js").read_bytes() if needed else b""
    return script.partition(b"*/")[0].decode().strip("/*\n "), _deflated(script)


def _deflated(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, level=4)).decode()
