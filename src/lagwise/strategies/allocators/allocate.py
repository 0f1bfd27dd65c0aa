"""The study behind a cluster portfolio: cluster a window, allocate, and apply the bounds."""

from dataclasses import dataclass

import numpy as np

from lagwise.core.answers import Allocation, Clustering
from lagwise.core.arrays import Floats
from lagwise.core.errors import OptionError, PluginError
from lagwise.core.protocols import Allocator, Clusterer
from lagwise.core.study import cluster, guarded, min_assets, min_bars, name_of
from lagwise.core.window import Window
from lagwise.strategies.allocators.base import needs_of, shares
from lagwise.strategies.allocators.bounds import Bounds


@dataclass(frozen=True, eq=False)
class Grouped(Allocation):
    """An allocation with all of its clustering, so that a placebo can deal that to other assets."""

    tree: Floats | None = None

    has_placebo = True


@dataclass(frozen=True)
class Allocate:
    """A pure function from a window to an `Allocation`; with `placebo`, to a `Grouped` one."""

    clusterer: Clusterer | None
    allocator: Allocator
    bounds: Bounds
    placebo: bool = False

    def __post_init__(self) -> None:
        needs, allocator = needs_of(self.allocator), name_of(self.allocator)
        if needs not in ("nothing", "labels", "tree"):
            raise PluginError(
                f'{allocator}.needs is {needs!r}; it must be "nothing", "labels" or "tree".'
            )
        if self.clusterer is None and needs != "nothing":
            raise OptionError(
                f"{allocator} needs a clusterer, and none is given. "
                'Set clusterer to one such as "dbht" or "linkage".'
            )
        if self.placebo and needs == "nothing":
            raise OptionError(
                f"placebo tests the clusters, and {allocator} uses none. Leave it out."
            )
        if needs == "tree" and not getattr(self.clusterer, "has_tree", False):
            raise OptionError(
                f"{allocator} needs a tree, and {name_of(self.clusterer)} builds none (it does not "
                'set has_tree). Use a clusterer such as "dbht" or "linkage", or an allocator that '
                'needs only flat clusters, such as "cluster-inverse-volatility" or "nco".'
            )

    @property
    def __name__(self) -> str:
        """What messages call it. A cap is named, as it may be why more assets are needed."""
        parts = (self.clusterer, self.allocator)
        name = " + ".join(name_of(part) for part in parts if part is not None)
        return f"{name} with a cap of {self.bounds.cap:g}" if self.bounds.cap < 1 else name

    @property
    def min_assets(self) -> int:
        own = int(getattr(self.allocator, "min_assets", 1))
        return max(own, min_assets(self.clusterer), self.bounds.min_assets)

    @property
    def min_bars(self) -> int:
        return max(min_bars(self.clusterer), min_bars(self.allocator))

    def __call__(self, window: Window) -> Allocation:
        groups = self._groups(window)
        weights = self.book(window, groups)
        found = window.assets, weights, _risk_shares(window, weights), groups.labels
        return Grouped(*found, groups.tree) if self.placebo else Allocation(*found)

    def book(self, window: Window, groups: Clustering) -> Floats:
        weights = self._weights(window, groups)
        return self.bounds.apply(window.assets, weights, allowed=groups.labels >= 0)

    def _groups(self, window: Window) -> Clustering:
        if (clusterer := self.clusterer) is None:
            return Clustering(window.assets, np.zeros(len(window.assets), dtype=np.int64))
        # The clusterer is kept beside its answer, so that no other object can take over its id.
        key = ("clusters", id(clusterer))
        return window.shared(key, lambda: (cluster(clusterer, window), clusterer))[0]

    def _weights(self, window: Window, groups: Clustering) -> Floats:
        """The allocator's answer, held to its protocol."""
        answer = guarded(self.allocator, self.allocator.allocate, window, groups)
        weights, n = np.asarray(answer), len(window.assets)
        if weights.shape != (n,) or weights.dtype.kind not in "fiu":
            found = f"a {type(answer).__name__} of shape {weights.shape}"
        elif not (weights >= 0).all():
            found = f"a weight of {weights.min()}"
        elif abs(weights.sum() - 1) > 1e-6:
            found = f"weights that sum to {weights.sum():g}"
        else:
            return shares(weights.astype(float))
        raise PluginError(
            f"{name_of(self.allocator)} returned {found}. "
            f"It must return {n} weights, none negative, that sum to 1."
        )


def _risk_shares(window: Window, weights: Floats) -> Floats:
    """w_i cov(r_i, book) / var(book); zero if the book never moved."""
    book = window.returns @ weights
    book -= book[0]  # exactly zero for a constant book, as less its mean is not
    book -= book.mean()
    parts: Floats = weights * (book @ window.returns)
    return shares(parts) if parts.sum() > 0 else np.zeros(len(weights))
