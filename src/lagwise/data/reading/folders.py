"""Files become panels, and a file that holds one asset gives it a name."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from lagwise.core.errors import some
from lagwise.data.limits import check_panel
from lagwise.data.options import DataOptions
from lagwise.data.panel import Panel
from lagwise.data.reading.delimited import NoRowsError
from lagwise.data.reading.files import naming, stem
from lagwise.data.reading.formats import read_tables
from lagwise.data.reading.steps import to_panel
from lagwise.data.reading.vocabulary import role

_DATED = re.compile(r"(?:(?P<asset>.+?)[-_ .])?(?P<period>\d{4}(?:[-_.]?\d\d){0,2})")


def read_panels(paths: list[Path], options: DataOptions) -> tuple[list[Panel], list[str]]:
    """The panels in these files, and the name of the file that each came from."""
    panels, sources, empty, assets = [], [], [], set[str]()
    for path in paths:
        try:
            with naming(path):
                found = [to_panel(t, options, name) for name, t in read_tables(path, options)]
        except NoRowsError:
            empty.append(path.name)
            if len(empty) == len(paths):
                raise
            continue
        for panel in found:
            panels.append(panel)
            sources.append(path)
            assets.update(panel.names if len(panel.names) > 1 else ())  # lone ones may be renamed
            check_panel(len(panel.times), len(assets))
    pa.default_memory_pool().release_unused()  # Arrow would keep the tables' memory for itself
    if len(set(sources)) > 1 and (names := _better_names(panels, sources)):
        panels = [replace(p, names=(name,)) for p, name in zip(panels, names, strict=True)]
    if options.kind == "prices" and any(panel.close is not None for panel in panels):
        panels = [p if p.close is not None else replace(p, close=p.values) for p in panels]
    note = f"Files with no rows, left out: {some(empty, 10)}." if empty else ""
    return [panel.noting(note) for panel in panels], [path.name for path in sources]


def _better_names(panels: list[Panel], paths: list[Path]) -> list[str] | None:
    """The assets of files that hold one each, where the paths say more than their names so far."""
    if any(len(panel.names) > 1 for panel in panels):
        return None
    names, stems = [panel.names[0] for panel in panels], list(map(stem, paths))
    if all(partitions := list(map(_partition, paths))) and len(set(partitions)) > 1:
        return partitions
    if names == stems and all(undated := list(map(_undated, paths, panels))):
        return undated
    if len(set(names)) == 1 and panels[0].times.isin(panels[1].times).sum() > 1:  # not one asset
        return stems if len(set(stems)) > 1 else [path.parent.name for path in paths]
    return None


def _partition(path: Path) -> str:
    """BTC for ticker=BTC/part-0.parquet."""
    pairs = (folder.partition("=") for folder in path.parent.parts)
    return next(
        (unquote(value) for field, _, value in pairs if value and role(field) == "asset"), ""
    )


def _undated(path: Path, panel: Panel) -> str:
    """BTC for BTC-2024-01.csv or BTC/2024-01.csv, if it holds just that month."""
    if not (parts := _DATED.fullmatch(stem(path))):
        return ""
    spill = len(panel.times) // 10  # a zone may put the ends in the periods beside it
    days = panel.times[[spill, -1 - spill]].strftime("%Y%m%d")
    within = all(day.startswith(re.sub(r"\D", "", parts["period"])) for day in days)
    return (parts["asset"] or path.absolute().parent.name) if within else ""
