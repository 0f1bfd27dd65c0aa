"""What methods find in a window."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lagwise.core.arrays import Bools, Floats, Ints, frozen, seal
from lagwise.core.errors import DataError

Unit = Literal["bars", "score"]
LAG_COUNTS = "lag_counts"  # recorded as a sum over windows, where all else is by asset


@dataclass(frozen=True, eq=False)
class Answer:
    """Arrays that describe `assets`, in that order.

    A subclass is a frozen dataclass whose fields are arrays, numbers, text or None. Once it says
    which arrays are by asset, the engine can shuffle it for the placebo, store it and record it.

    Attributes:
        by_asset: the fields whose first axis runs over the assets.
        by_pair: the fields whose first two axes do.
        has_placebo: whether handing it to the wrong assets tests something.
    """

    assets: tuple[str, ...]

    by_asset: ClassVar[tuple[str, ...]] = ()
    by_pair: ClassVar[tuple[str, ...]] = ()
    has_placebo: ClassVar[bool] = True
    kinds: ClassVar[dict[str, type["Answer"]]] = {}  # every subclass, by `kind`
    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.kind = f"{cls.__module__}.{cls.__qualname__}"
        Answer.kinds[cls.kind] = cls

    def shuffled(self, order: Ints) -> Self:
        """The same answer handed to the wrong assets: asset i gets that of `order[i]`."""
        moved = copy(self)
        for name in (*self.by_asset, *self.by_pair):
            if (values := getattr(self, name)) is not None:
                values = np.take(values, order, axis=0)
                moved.__dict__[name] = seal(
                    values.take(order, 1) if name in self.by_pair else values
                )
        return moved

    def recorded(self) -> Mapping[str, NDArray[Any]]:
        """What a run keeps of it, by name: arrays with one value per asset."""
        fields = self.__dict__
        return {name: fields[name] for name in self.by_asset if np.ndim(fields[name]) == 1}

    def _freeze(self, name: str, dtype: DTypeLike, shape: tuple[int, ...]) -> None:
        self.__dict__["assets"] = tuple(self.assets)
        if (values := getattr(self, name)) is not None:
            self.__dict__[name] = frozen(values, dtype, shape, f"{type(self).__name__}.{name}")

    def _require_finite(self, name: str) -> None:
        if not np.isfinite(getattr(self, name)).all():
            raise DataError(
                f"{type(self).__name__}.{name} holds NaN or infinity; it must be finite."
            )


@dataclass(frozen=True, eq=False)
class LeadLag(Answer):
    """Who leads whom. **`matrix[i, j] > 0` means that i leads j.**

    Attributes:
        matrix: antisymmetric, shape (assets, assets).
        unit: "bars" if the entries are lags, "score" if only their sign and size mean something.
        labels: each asset's cluster, from 0; -1 for an asset in none.
        observed: the pairs that were measured, since a lag of zero is not lack of evidence.
            Default: the pairs inside a cluster, or all pairs where there are no labels.
        opposed: the pairs that move oppositely. Default: none.
        confidence: how sure the method is of each asset, from 0 to 1.
    """

    matrix: Floats
    unit: Unit = "bars"
    labels: Ints | None = None
    observed: Bools | None = None
    opposed: Bools | None = None
    confidence: Floats | None = None

    by_asset = ("labels", "confidence")
    by_pair = ("matrix", "observed", "opposed")

    def __post_init__(self) -> None:
        from lagwise.kernels.antisymmetry import count_asymmetric

        n = len(self.assets)
        self._freeze("matrix", float, (n, n))
        self._freeze("labels", np.int64, (n,))
        self._freeze("observed", bool, (n, n))
        self._freeze("opposed", bool, (n, n))
        self._freeze("confidence", float, (n,))
        if self.unit not in ("bars", "score"):
            raise DataError(f'LeadLag.unit is "{self.unit}"; it must be "bars" or "score".')
        if count_asymmetric(self.matrix):
            self._require_finite("matrix")
            raise DataError("LeadLag.matrix is not antisymmetric. Pass `matrix - matrix.T`.")

    def measured_pairs(self) -> Bools:
        """`observed`, or its default; never the diagonal."""
        n = len(self.assets)
        if self.observed is not None:
            pairs = self.observed.copy()
        elif self.labels is not None:
            pairs = self.labels[:, None] == self.labels
            pairs[self.labels < 0] = False
        else:
            pairs = np.ones((n, n), dtype=bool)
        np.fill_diagonal(pairs, False)
        return pairs

    def recorded(self) -> Mapping[str, NDArray[Any]]:
        return self.ranking(self.matrix.sum(axis=1)).recorded()

    def ranking(self, scores: Floats) -> "Ranking":
        """With these scores, its labels and a histogram of its lags."""
        from lagwise.kernels.lag_counts import count_lags

        in_bars = self.unit == "bars"
        counts = count_lags(self.matrix, self.labels, self.observed) if in_bars else None
        return Ranking(self.assets, scores, self.labels, counts)


@dataclass(frozen=True, eq=False)
class Ranking(Answer):
    """A `LeadLag` reduced to what a basket rule needs, and small enough to keep for every bar.

    Attributes:
        scores: a high score leads.
        lag_counts: entry k counts the measured pairs whose lag is k half bars, either way.
    """

    scores: Floats
    labels: Ints | None = None
    lag_counts: Ints | None = None

    by_asset = ("scores", "labels")

    def __post_init__(self) -> None:
        self._freeze("scores", float, (len(self.assets),))
        self._freeze("labels", np.int64, (len(self.assets),))
        self._require_finite("scores")

    def recorded(self) -> Mapping[str, NDArray[Any]]:
        kept = {"scores": self.scores, "labels": self.labels, LAG_COUNTS: self.lag_counts}
        return {name: values for name, values in kept.items() if values is not None}


@dataclass(frozen=True, eq=False)
class Clustering(Answer):
    """Groups of assets.

    Attributes:
        labels: each asset's cluster, from 0.
        tree: the dendrogram as a SciPy linkage matrix, shape (assets - 1, 4), if there is one.
    """

    labels: Ints
    tree: Floats | None = None

    by_asset = ("labels",)
    has_placebo = False

    def __post_init__(self) -> None:
        n = len(self.assets)
        self._freeze("labels", np.int64, (n,))
        self._freeze("tree", float, (n - 1, 4))

    @property
    def order(self) -> Ints | None:
        """Each asset's hierarchical order: the merges above its leaf, the root included."""
        if self.tree is None:
            return None
        n = len(self.assets)
        depth = [0] * (2 * n - 1)
        for merge, (left, right) in reversed(
            list(enumerate(self.tree[:, :2].astype(int).tolist()))
        ):
            depth[left] = depth[right] = depth[n + merge] + 1
        return np.array(depth[:n])


@dataclass(frozen=True, eq=False)
class Allocation(Answer):
    """A portfolio chosen from a window.

    Attributes:
        weights: fractions of equity.
        risk: each asset's share of the portfolio's variance over the window.
    """

    weights: Floats
    risk: Floats
    labels: Ints | None = None

    by_asset = ("risk", "labels")
    has_placebo = False

    def __post_init__(self) -> None:
        self._freeze("weights", float, (len(self.assets),))
        self._freeze("risk", float, (len(self.assets),))
        self._freeze("labels", np.int64, (len(self.assets),))
        self._require_finite("weights")
