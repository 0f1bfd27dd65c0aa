"""The last bars, and the windows that studies get of them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints, seal
from lagwise.core.bar import Bar
from lagwise.core.clock import period_of
from lagwise.core.study import Study, min_assets
from lagwise.core.window import Window, canonical_order
from lagwise.engine.roster import Roster
from lagwise.engine.slots import widened
from lagwise.kernels.tape import cut, mark_usable


class View(NamedTuple):
    """A window, and the slot of each of its assets."""

    window: Window
    slots: Ints


class History:
    """A ring of the last `depth` bars. Hidden bars, and an opening bar of first prices, stay out.

    Attributes:
        count: the bars that have entered.
    """

    def __init__(self, depth: int) -> None:
        self.roster = Roster()
        self.count = 0
        self._tape: Floats = np.zeros((depth, 0))
        self._entered = False
        self._times: list[pd.Timestamp] = []
        self._views: dict[tuple[int, bool, float | None], View | None] = {}

    def append(self, bar: Bar) -> None:
        roster, tape = self.roster, self._tape
        roster.admit(bar)
        if not len(tape):
            return
        if tape.shape[1] < len(roster.observed):
            self._tape = tape = widened(tape, len(roster.observed), np.nan)
        self._views = {}
        self._entered = not bar.hidden and (self.count > 0 or not np.isnan(roster.observed).all())
        if self._entered:
            tape[self.count % len(tape)] = roster.observed
            self.count += 1
            self._times = [*self._times[-1:], bar.time]
        if len(roster.ended):
            tape[:, roster.ended] = np.nan  # an asset that comes back starts afresh

    def is_due(self, study: Study) -> bool:
        """Whether this bar refreshes the study."""
        if not self._entered or self.count < study.length:
            return False
        if isinstance(study.every, int):
            return (self.count - study.length) % study.every == 0
        before, now = self._times
        return period_of(before, study.every) != period_of(now, study.every)

    def view(self, study: Study) -> View | None:
        """The study's window now; None if too few assets are eligible. Equal windows are one."""
        shape = (study.length, study.excess, study.clip)
        if shape not in self._views:
            self._views[shape] = self._view(study)
        view = self._views[shape]
        return view if view and len(view.slots) >= min_assets(study.method) else None

    def recent(self, study: Study, slots: Ints, bars: int) -> Floats:
        """The last returns of `slots`, transformed as the study declares."""
        if not 0 <= bars <= len(self._tape):
            raise ValueError(f"recent({bars}) reaches past the {len(self._tape)} bars kept")
        index = self.roster.index_slot if study.excess else -1
        return self._cut(slots, bars, index, study.clip)

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_views": {}}

    def _view(self, study: Study) -> View | None:
        roster = self.roster
        usable = np.empty(len(roster.moves), bool)
        mark_usable(self._tape, self.count, study.length, usable)
        index = None
        if roster.index_slot >= 0:
            column = self._cut(np.array([roster.index_slot]), study.length, -1, None)
            index = column[:, 0]
        if study.excess and self._lacks_index(study.length):
            return None
        slots = np.flatnonzero(usable & roster.investable())
        returns = self.recent(study, slots, study.length)
        order = canonical_order(returns)
        slots = slots[order]
        name = None if roster.bar is None else roster.bar.index
        window = Window(roster.named(slots), seal(returns.take(order, axis=1)), index, name)
        return View(window, slots)

    def _lacks_index(self, length: int) -> bool:
        """Whether the market has an index, but under 80% of it to subtract."""
        roster = self.roster
        if roster.index_slot < 0:
            return roster.bar is not None and roster.bar.index is not None
        rows = np.arange(self.count - length, self.count)
        missing = np.isnan(self._tape[:, roster.index_slot].take(rows % len(self._tape)))
        return 5 * int(np.count_nonzero(missing)) > length

    def _cut(self, slots: Ints, bars: int, index: int, clip: float | None) -> Floats:
        out = np.empty((bars, len(slots)))
        cut(self._tape, self.count, slots, index, clip or np.inf, out)
        return out
