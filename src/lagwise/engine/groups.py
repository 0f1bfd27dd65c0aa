"""The groups within which `Sizing.neutral` keeps longs and shorts equal."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from lagwise.core.abridged import Abridged
from lagwise.core.arrays import Ints, widened
from lagwise.core.errors import OptionError, some
from lagwise.core.history import History, Shape
from lagwise.core.protocols import Clusterer
from lagwise.core.study import cluster, min_assets, min_bars
from lagwise.engine.roster import Block

WINDOW, EVERY = 252, 21  # bars that a clusterer sees, and between its runs
REST = 0  # the group of the assets that have no other


class StatedGroups:
    """From a mapping, or from the path of a file."""

    def __init__(self, source: Mapping[str, str] | str) -> None:
        self._source, self._asked = source, set[str]()
        self._groups = {} if isinstance(source, str) else source

    def of(self, block: Block) -> Ints:
        """One row, by slot."""
        groups = self._named(block.bars.assets)
        numbers = {group: n for n, group in enumerate(sorted(set(groups.values())), REST + 1)}
        row = np.full((1, len(block.columns)), -1)
        row[0, : len(block.names)] = [numbers.get(groups.get(n, ""), REST) for n in block.names]
        return _with_index(row, block)

    def check(self, assets: Sequence[str]) -> list[str]:
        """Refuse groups that would leave nothing to hold. Returns any warning."""
        groups = self._named(assets)
        if len(lacking := [name for name in assets if name not in groups]) == len(assets):
            raise OptionError(
                f"sizing.neutral gives a group for none of the assets: it has {some(groups)}, and "
                f"the data has {some(assets)}. Spell them alike."
            )
        if max(Counter(map(groups.get, assets)).values()) < 2:
            raise OptionError(
                "sizing.neutral puts every asset in a group of its own, so none could be held. "
                "Give wider groups."
            )
        text = f"Assets with no group in sizing.neutral form one of their own ({some(lacking)})."
        return [Abridged(text, lacking)] if lacking else []

    def _named(self, assets: Sequence[str]) -> Mapping[str, str]:
        if isinstance(self._source, str) and not self._asked.issuperset(assets):
            from lagwise.data.reading.sectors import UNKNOWN, read_sectors

            self._asked.update(assets)
            found = read_sectors(self._source, sorted(self._asked))
            self._groups = {str(name): group for name, group in found.items() if group != UNKNOWN}
        return self._groups


class FoundGroups:
    """A clusterer's, each in force from the bar after its window, since a fill may be at an open.

    Until there is a first window, all assets are one group.
    """

    def __init__(self, clusterer: Clusterer) -> None:
        self._clusterer, self._shape = clusterer, Shape(max(WINDOW, min_bars(clusterer)))
        self._history, self._latest = History(self._shape.length), np.zeros(0, np.int64)

    def of(self, block: Block) -> Ints:
        """By bar and slot."""
        past = self._history.append(block.intake(False), block.ended)
        beyond = past.ends + past.dropped - self._shape.length
        due = np.flatnonzero(past.entered & (beyond >= 0) & (beyond % EVERY == 0))
        rows = np.full((len(due) + 1, len(block.columns)), REST)
        rows[0] = widened(self._latest, len(block.columns))
        if len(due):
            windows = past.windows(self._shape, due)
            for number, row in enumerate(rows[1:]):
                if len(slots := windows.slots(number)) >= min_assets(self._clusterer):
                    row[slots] = REST + 1 + cluster(self._clusterer, windows.window(number)).labels
        self._latest = rows[-1]
        return _with_index(rows.copy(), block)[due.searchsorted(np.arange(len(block)))]


def groups_of(neutral: object) -> StatedGroups | FoundGroups | None:
    if isinstance(neutral, Clusterer):
        return FoundGroups(neutral)
    stated = isinstance(neutral, Mapping | str) and neutral not in ("dollar", "beta")
    return StatedGroups(neutral) if stated else None  # type: ignore[arg-type]


def _with_index(groups: Ints, block: Block) -> Ints:
    """Alone in a group, so it is not held: a hedge with nothing left to offset would be a bet."""
    if block.index >= 0:
        groups[:, block.index] = groups.max() + 1
    for row in groups:  # numbered afresh, so that there are never more numbers than slots
        row[row >= 0] = np.unique(row[row >= 0], return_inverse=True)[1]
    return groups
