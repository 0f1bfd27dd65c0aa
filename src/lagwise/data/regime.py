"""One stretch of the hierarchical model: a covariance, and a risk at each merge of a dendrogram."""

import numpy as np
from numpy.typing import ArrayLike

from lagwise.core.arrays import Bools, Floats, seal
from lagwise.core.errors import OptionError

USUAL_RANGE = (0.1, 0.4)


class Regime:
    """On each bar, each risk strikes by chance and multiplies the returns under it by e.

    Args:
        tree: a SciPy linkage matrix, such as a clustering's `tree`. Only its first two columns
            count, and its leaves are the rows of `covariance`.
        covariance: of one bar's returns, as decimals, shape (assets, assets). It may be singular.
        n_bars: how long the regime lasts.
        probability: the chance that a risk strikes; one for all, or one per row of `tree`.
            Default: a fixed draw from 0.1 to 0.4 for each, the paper's range.

    Attributes:
        exposure: shape (risks, assets): who is under each.
    """

    def __init__(
        self,
        tree: ArrayLike | None,
        covariance: ArrayLike,
        n_bars: int = 1000,
        probability: ArrayLike | None = None,
    ) -> None:
        if not isinstance(n_bars, int | np.integer) or n_bars < 2:
            raise OptionError(f"n_bars is {n_bars!r}; it must be a whole number, 2 or more.")
        self.n_bars = int(n_bars)
        self.covariance = _covariance(_numbers(covariance, "covariance"))
        n = len(self.covariance)
        self.tree = _numbers(tree, "tree")
        self.exposure = _exposure(self.tree, n)
        if probability is None:
            probability = np.random.default_rng(0).uniform(*USUAL_RANGE, n - 1)
        chances = _numbers(probability, "probability")
        if chances.shape not in ((), (n - 1,)) or chances.min() < 0 or chances.max() > 1:
            raise OptionError(
                f"probability is {np.array2string(chances, threshold=6)}. Give one value, or one "
                f"for each of the {n - 1} merges, from 0 to 1."
            )
        self.probability = np.broadcast_to(chances, n - 1)

    def correlation(self) -> Floats:
        """That of `covariance`, shrunk by each risk that is above only one of a pair.

        The factor is E[e^K] / sqrt(E[e^2K]), where K is 1 when the risk strikes, and else 0.
        """
        log_factor = self._log_moment(1) - self._log_moment(2) / 2
        shared = (self.exposure.T * log_factor) @ self.exposure
        own = shared.diagonal()
        matrix: Floats = _standardised(self.covariance) * np.exp(own[:, None] + own - 2 * shared)
        return matrix

    def draw(self, rng: np.random.Generator) -> Floats:
        """Returns with the variances of `covariance`, shape (bars, assets)."""
        n, children = len(self.covariance), self.tree[:, :2].astype(int).tolist()
        variances, axes = np.linalg.eigh(_standardised(self.covariance))
        root = (axes * np.sqrt(variances.clip(0))) @ axes.T  # unique, unlike the axes' signs
        struck = np.zeros((2 * n - 1, self.n_bars), np.int16)
        for risk in reversed(range(n - 1)):
            strikes = rng.random(self.n_bars) < self.probability[risk]
            struck[children[risk]] = struck[n + risk] + strikes
        values: Floats = rng.standard_normal((self.n_bars, n)) @ root
        values *= np.exp(struck[:n].T - self._log_moment(2) @ self.exposure / 2)
        values *= np.sqrt(self.covariance.diagonal())
        return values

    def _log_moment(self, power: int) -> Floats:
        moment: Floats = np.log1p(self.probability * np.expm1(power))
        return moment


def _numbers(values: ArrayLike | None, name: str) -> Floats:
    try:
        return seal(np.asarray_chkfinite(values, float).copy())
    except (TypeError, ValueError):
        raise OptionError(f"{name} must be an array of finite numbers, none missing.") from None


def _standardised(covariance: Floats) -> Floats:
    variances = covariance.diagonal()
    scale = np.where(variances > 0, variances, 1) ** -0.5
    matrix: Floats = covariance * np.outer(scale, scale)
    return matrix


def _covariance(matrix: Floats) -> Floats:
    if matrix.ndim != 2 or not 2 <= len(matrix) == matrix.shape[1]:
        raise OptionError(f"covariance has shape {matrix.shape}; it must be square, 2 x 2 or more.")
    unit = _standardised(matrix)
    if not np.allclose(unit, unit.T) or np.linalg.eigvalsh(unit)[0] < -1e-8 * len(unit):
        raise OptionError(
            "covariance is not symmetric and positive semidefinite. "
            "Estimate it from rows with no missing value."
        )
    if (volatility := matrix.diagonal().max() ** 0.5) >= 0.5:
        raise OptionError(
            f"covariance gives an asset a volatility of {volatility:.0%} a bar, so it would often "
            "lose more than everything. Use returns as decimals: 1% a bar is a variance of 1e-4."
        )
    return matrix


def _exposure(tree: Floats, n: int) -> Bools:
    children = tree[:, :2] if tree.ndim == 2 else tree
    if (
        children.shape != (n - 1, 2)
        or not np.array_equal(np.sort(children, axis=None), np.arange(2 * n - 2))
        or (children.max(axis=1) >= np.arange(n, 2 * n - 1)).any()
    ):
        raise OptionError(
            f"tree, of shape {tree.shape}, is not a dendrogram of {n} assets. It needs {n - 1} "
            "rows, each merging two leaves or earlier rows, as SciPy's linkage gives."
        )
    under = np.eye(2 * n - 1, n, dtype=bool)
    for node, (left, right) in enumerate(children.astype(int).tolist(), start=n):
        under[node] = under[left] | under[right]
    return seal(under[n:])
