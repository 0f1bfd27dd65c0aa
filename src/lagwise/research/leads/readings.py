"""A detector's answers on consecutive windows of a market, pooled by asset and by pair."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from lagwise.core import study
from lagwise.core.answers import LeadLag
from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.clock import stamp
from lagwise.core.errors import LagwiseError
from lagwise.core.protocols import Detector, Ranker
from lagwise.core.threads import cores
from lagwise.data.period import MarketPeriod
from lagwise.detectors.signs import turned
from lagwise.research.leads.detect import scores_of

BATCH_BYTES = 2**26  # of the answers that wait to be pooled


class Reading(NamedTuple):
    """One window's answer. `columns` places its assets in the market."""

    columns: Ints
    found: LeadLag
    scores: Floats


@dataclass(frozen=True, eq=False)
class Readings:
    """A detector's answers on several windows, for the assets that were eligible in any.

    Attributes:
        scores: a row per window; NaN where an asset was not eligible.
        linked: the same shape: whether the asset was measured against another.
        pooled: over all the market's columns, each pair's mean over the windows that measured it,
            and the last window's clusters.
    """

    scores: pd.DataFrame
    linked: pd.DataFrame
    pooled: LeadLag

    @classmethod
    def of(
        cls,
        parts: Sequence[MarketPeriod],
        detector: Detector,
        ranker: Ranker,
        negative: Bools | None,
        workers: int | None,
        progress: Callable[[int, int], None] | None,
    ) -> Self | None:
        """None if no window has enough eligible assets. The `negative` pairs are turned round."""
        from lagwise.kernels.pooling import add_pairs

        names = pd.Index(parts[0].market.columns, name="asset")
        scores = np.full((len(parts), len(names)), np.nan)
        linked = np.zeros(scores.shape, bool)
        totals, counts = np.zeros((2, len(names), len(names)))
        last, read = None, partial(_read, detector=detector, ranker=ranker, negative=negative)
        for row, reading in enumerate(_read_all(parts, read, workers or cores())):
            if reading is not None:
                last, pairs = reading, reading.found.measured_pairs()
                scores[row, last.columns], linked[row, last.columns] = (
                    last.scores,
                    pairs.any(axis=1),
                )
                add_pairs(last.found.matrix, pairs, last.columns, totals, counts)
            if progress:
                progress(row + 1, len(parts))
        if last is None:
            return None
        labels = None
        if last.found.labels is not None:
            labels = np.full(len(names), -1)
            labels[last.columns] = last.found.labels
        means = totals / np.maximum(counts, 1)
        opposed = negative | negative.T if negative is not None and negative.any() else None
        return cls(
            pd.DataFrame(scores, columns=names).dropna(how="all").dropna(how="all", axis=1),
            pd.DataFrame(linked, columns=names),
            LeadLag(
                tuple(names), (means - means.T) / 2, last.found.unit, labels, counts > 0, opposed
            ),
        )

    def medians(self) -> "pd.Series[float]":
        """Each asset's median score over the windows in which it was measured against another."""
        return self.scores.where(self.linked).dropna(how="all", axis=1).median()


def _read(
    part: MarketPeriod, detector: Detector, ranker: Ranker, negative: Bools | None
) -> Reading | None:
    """The detector's answer on these bars as one window; None if too few assets are in it."""
    window, columns = part.window()
    if len(columns) < max(2, study.min_assets(detector)):
        return None
    try:
        found = study.detect(detector, window)
        if negative is not None:
            found = turned(found, negative[np.ix_(columns, columns)])
        scores = scores_of(found, ranker)
    except LagwiseError as error:
        raise type(error)(f"In the window ending {stamp(part.times[-1])}: {error}") from error
    return Reading(columns, found, scores)


def _read_all(
    parts: Sequence[MarketPeriod], read: Callable[[MarketPeriod], Reading | None], workers: int
) -> Iterator[Reading | None]:
    batch = max(workers, BATCH_BYTES // (8 * len(parts[0].market.columns) ** 2))
    with ThreadPoolExecutor(workers) as pool:
        for first in range(0, len(parts), batch):
            yield from pool.map(read, parts[first : first + batch])
