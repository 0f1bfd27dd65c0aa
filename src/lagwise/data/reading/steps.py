"""A table becomes a panel."""

import numpy as np

from lagwise.data.calendars.dating import on_calendar
from lagwise.data.limits import MAX_ASSETS, check_assets
from lagwise.data.options import DataOptions
from lagwise.data.panel import Panel
from lagwise.data.reading.grids import to_grids
from lagwise.data.reading.prices import priced
from lagwise.data.reading.roles import find_roles
from lagwise.data.reading.rows import dated
from lagwise.data.reading.table import Table


def to_panel(table: Table, options: DataOptions, name: str | None) -> Panel:
    """`name` is a file's, for a lone asset. A frame has None, and keeps its names and columns."""
    table, stamps = dated(table, options)
    roles = find_roles(table, stamps.local, options, name)
    grids, stamps, notes = to_grids(table, stamps, roles, options)
    panel = priced(grids, stamps.local, roles, options).noting(*table.notes, *notes)
    if len(panel.names) > MAX_ASSETS and not (options.top or options.membership or options.assets):
        check_assets(int((~np.isnan(panel.values)).sum(axis=1).max()))
    return on_calendar(panel, stamps, options)
