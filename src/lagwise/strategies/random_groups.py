"""The placebo of a cluster portfolio: the same allocator, on clusters dealt to the wrong assets."""

from dataclasses import dataclass

import numpy as np

from lagwise.core.answers import Clustering
from lagwise.core.arrays import Floats, Ints, seal
from lagwise.core.signals import Findings, Signal
from lagwise.core.window import Window
from lagwise.strategies.allocators.allocate import Allocate, Grouped


@dataclass(frozen=True, eq=False)
class Regrouped(Signal):
    """Each draw keeps the clusters' sizes and the tree's shape, and sees the true returns.

    Attributes:
        stated: the signal of the true clusters.
        index: the index's slot and name, if there is one.
    """

    stated: Signal
    found: Findings
    allocate: Allocate
    bars: int
    index: tuple[int, str] | None

    def __post_init__(self) -> None:
        self.__dict__["given"] = self.stated.given

    def real(self, closes: int, slots: int) -> Floats:
        return self.stated.real(closes, slots)

    def deal(self, sources: Ints, rows: slice) -> Floats:
        found, latest = self.found, self.found.latest[rows]
        returns, ends = found.recent(self.bars)
        weights = np.zeros((len(sources), len(latest), sources.shape[1]))
        column_of = np.empty(sources.shape[1], np.int64)
        for close in np.flatnonzero(found.ages[rows] == 0).tolist():
            answer, slots, end = (
                found.answers[latest[close]],
                found.slots[latest[close]],
                ends[rows][close],
            )
            window = self._window(answer.assets, returns[end - self.bars : end], slots)
            column_of[slots] = np.arange(len(slots))
            for draw, order in enumerate(column_of[sources.take(slots, axis=1)]):
                weights[draw, close, slots] = self.allocate.book(window, dealt(answer, order))
        return weights

    def _window(self, assets: tuple[str, ...], returns: Floats, slots: Ints) -> Window:
        if self.index is None:
            return Window(assets, seal(returns.take(slots, axis=1)))
        slot, name = self.index
        return Window(assets, seal(returns.take(slots, axis=1)), returns[:, slot], name)


def dealt(answer: Grouped, order: Ints) -> Clustering:
    """Asset i takes the place of `order[i]`. One that is in no cluster stays so."""
    assert answer.labels is not None
    outside, order = answer.labels < 0, order.copy()
    while (astray := outside[order] & ~outside).any():
        order[astray] = order[order[astray]]
    order[outside] = np.flatnonzero(outside)
    if (tree := answer.tree) is not None:
        nodes = np.concatenate([np.argsort(order), np.arange(len(order), 2 * len(order))])
        tree = np.column_stack([nodes[tree[:, :2].astype(np.int64)], tree[:, 2:]])
    return Clustering(answer.assets, answer.labels[order], tree)
