"""A table of who leads whom, in the forms that people have it."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from lagwise.core.errors import DataError, OptionError, some

Links = dict[str, dict[str, float]]


def links_of(given: Any) -> Links | None:
    """Each follower's leaders and their weights. A file is read now, so that a run can keep it."""
    if given is None or (isinstance(given, str) and given == "none"):
        return None
    if isinstance(given, str | Path):
        given = _read(Path(given).expanduser())
    if isinstance(given, pd.DataFrame):
        rows = _frame_rows(given)
    elif isinstance(given, Mapping | pd.Series):
        rows = [(k, *link) for k, leaders in given.items() for link in _weighted(leaders)]
    else:
        raise OptionError(
            f"links is a {type(given).__name__}; give a mapping from follower to leaders, or a "
            "frame or file with the columns leader and follower."
        )
    links: Links = {}
    for follower, leader, weight in rows:
        if not isinstance(weight, Real) or not math.isfinite(weight):
            raise DataError(
                f'The link from "{leader}" to "{follower}" has the weight {weight!r}; '
                "it must be a number."
            )
        links.setdefault(str(follower), {})[str(leader)] = float(weight)
    return links


def _weighted(leaders: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(leaders, Mapping):
        return leaders.items()
    several = isinstance(leaders, Iterable) and not isinstance(leaders, str)
    return [(leader, 1.0) for leader in (leaders if several else [leaders])]


def _read(path: Path) -> pd.DataFrame:
    try:
        if path.suffix.lower() == ".parquet":
            return pd.read_parquet(path)
        return pd.read_csv(path, dtype=str, keep_default_na=False, skipinitialspace=True)
    except (OSError, ValueError) as error:
        raise DataError(f"The links in {path} cannot be read: {error}") from None


def _frame_rows(frame: pd.DataFrame) -> list[tuple[Any, Any, Any]]:
    table = frame.rename(columns=lambda name: str(name).strip().lower())
    if not {"leader", "follower"} <= set(table.columns):
        raise DataError(
            f"The links have the columns {some(frame.columns)}. Name two of them leader and "
            "follower, so that the direction is plain."
        )
    weights = table["weight"] if "weight" in table else pd.Series(1.0, table.index)
    numbers = pd.to_numeric(weights, errors="coerce")
    shown = numbers.astype(object).where(numbers.notna(), weights)
    return list(zip(table["follower"], table["leader"], shown, strict=True))
