"""A file that says which sector each asset is in."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from lagwise.core.errors import DataError, some
from lagwise.data.options import DataOptions
from lagwise.data.reading.files import naming
from lagwise.data.reading.formats import read_text

Sectors: TypeAlias = "str | os.PathLike[str] | Mapping[Any, Any] | pd.Series[Any]"

UNKNOWN = "(no sector)"


def read_sectors(source: Sectors, assets: Iterable[object]) -> "pd.Series[str]":
    """The sector of each of `assets`, by name; `UNKNOWN` for those that the source leaves out.

    `source` is a mapping, a Series, or a CSV, Excel or Parquet file. In a file, the assets are the
    column that names most of them. The sectors are the column with "sector" or "group" in its
    title, or else the first other one.
    """
    names = pd.Index([str(asset) for asset in assets], name="asset")
    if isinstance(source, Mapping | pd.Series):
        where, cells = "sectors", pd.DataFrame(list(source.items()), dtype=object)
    elif isinstance(source, str | os.PathLike):
        where, cells = str(source), _cells(Path(source))
    else:
        raise DataError(
            f"sectors is a {type(source).__name__}; it must be a file, a mapping or a Series."
        )
    cells = cells.map(lambda cell: "" if pd.isna(cell) else str(cell).strip())
    if cells.shape[1] < 2:
        raise DataError(f"{where} needs two columns, of assets and of their sectors.")
    keys = cells.iloc[:, int(cells.isin(names).sum().argmax())]
    cells = cells.drop(columns=keys.name)
    if not keys.isin(names).any():
        raise DataError(
            f"{where} names none of the assets: it has {some(keys)}, and the data has "
            f"{some(names)}. Spell them alike."
        )
    titled = cells.iloc[0].str.contains("sector|group", case=False) & (keys.iloc[0] not in names)
    pairs = pd.DataFrame({"asset": keys, "sector": cells[titled.idxmax()]}).drop_duplicates()
    sectors = pairs[pairs["asset"].isin(names) & (pairs["sector"] != "")].set_index("asset")
    if sectors.index.has_duplicates:
        torn = sectors.index[sectors.index.duplicated()].unique()
        raise DataError(f"{where} gives more than one sector for {some(torn)}. Keep one each.")
    return sectors["sector"].reindex(names, fill_value=UNKNOWN)


def _cells(path: Path) -> pd.DataFrame:
    """The file's cells, with its header, if it has one, as the first row. "NA" is a ticker."""
    with naming(path):
        return pd.DataFrame(read_text(path, DataOptions()).table_rows())
