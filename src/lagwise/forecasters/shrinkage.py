"""Ridge regressions for many assets at once, with penalties chosen by empirical Bayes.

An asset's slopes are those common to all assets plus its own departure. The data choose how far to
trust each common slope, and how much the assets differ in each.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from lagwise.core.arrays import Floats, Ints

ROUNDS = 10  # of MacKay's updates; the slopes have settled by then
DOUBT = 2.0  # a common slope fades out unless its squared t-statistic is above this
TINY = 1e-9  # keeps a matrix invertible where inputs repeat, or are all zero


class Evidence(NamedTuple):
    """All that the fit needs of the inputs x and outcomes y.

    Attributes:
        grams: x'x, shape (assets, inputs, inputs).
        products: x'y, shape (spans, assets, inputs).
        noise: the variance of y, widened for its overlap, shape (spans, assets).
        common_noise: the covariance of the sum of x'y over assets, shape (spans, inputs, inputs).
            Assets move together, so ninety of them are far fewer than ninety samples.
    """

    grams: Floats
    products: Floats
    noise: Floats
    common_noise: Floats

    @classmethod
    def of(cls, examples: Iterable[tuple[Floats, Floats]], lengths: Ints) -> Self:
        """From each asset's inputs and outcomes. Spans are `lengths` bars long, and so overlap."""
        from lagwise.kernels.linear_forecast import add_products

        grams: list[Floats] = []
        products, squares, by_bar = [], [], np.zeros((0, 0, 0))
        for inputs, outcomes in examples:
            if not grams:
                by_bar = np.zeros((len(lengths), *inputs.shape))
            add_products(by_bar, inputs, outcomes)
            grams.append(inputs.T @ inputs)
            products.append(outcomes.T @ inputs)
            squares.append(np.einsum("ts,ts->s", outcomes, outcomes) / len(outcomes))
        batches = [
            np.add.reduceat(terms, np.arange(0, len(terms), 2 * length - 1))
            for terms, length in zip(by_bar, lengths, strict=True)
        ]
        noise = (np.array(squares) * (1 + lengths) / 2).T + TINY
        common_noise = np.array([batch.T @ batch for batch in batches])
        return cls(np.array(grams), np.stack(products, axis=1), noise, common_noise)

    def first(self, inputs: int) -> "Evidence":
        """As if there were only the first so many inputs."""
        kept = slice(inputs)
        grams, common_noise = self.grams[:, kept, kept], self.common_noise[:, kept, kept]
        return Evidence(grams, self.products[..., kept], self.noise, common_noise)

    def slopes(self) -> Floats:
        """Shape (assets, spans, inputs)."""
        spans = []
        for products, noise, common_noise in zip(*self[1:], strict=True):
            common = _common(self.grams.sum(axis=0), products.sum(axis=0), common_noise)
            # One more way to differ: in how strongly an asset shows the whole common pattern.
            ways = np.column_stack([np.eye(len(common)), common / (np.linalg.norm(common) + TINY)])
            precision = ways.T @ self.grams @ ways / noise[:, None, None]
            surprise = (products - self.grams @ common) @ ways / noise[:, None]
            spans.append(common + _departures(precision, surprise) @ ways.T)
        return np.stack(spans, axis=1)


def _common(gram: Floats, product: Floats, noise: Floats) -> Floats:
    ridge = TINY * (1 + gram.trace()) * np.eye(len(gram))
    inverse = np.linalg.inv(gram + ridge)
    plain, error = inverse @ product, inverse @ (noise + ridge) @ inverse
    prior = plain**2 + error.diagonal()
    least = 1e-3 * error.diagonal()
    for _ in range(2 * ROUNDS):
        gain = prior[:, None] * np.linalg.inv(error + np.diag(prior))
        slopes: Floats = gain @ plain
        prior = np.maximum(slopes**2 / (DOUBT * np.maximum(gain.diagonal(), TINY)), least)
    return slopes


def _departures(precision: Floats, surprise: Floats) -> Floats:
    usual = np.einsum("ikk->k", precision) / len(precision) + TINY
    prior = 5 / usual
    for _ in range(ROUNDS):
        posterior = np.linalg.inv(precision + np.diag(1 / prior))
        slopes: Floats = np.einsum("ijk,ik->ij", posterior, surprise)
        learnt = (1 - np.einsum("ikk->ik", posterior) / prior).sum(axis=0)
        prior = np.maximum((slopes**2).sum(axis=0) / np.maximum(learnt, TINY), 1e-3 / usual)
    return slopes
