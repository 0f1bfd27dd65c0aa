"""Run a detector on one window."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lagwise.core import study
from lagwise.core.answers import LeadLag, Ranking, Unit
from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import some
from lagwise.core.frames import as_pandas, require_frame
from lagwise.core.protocols import Detector, Ranker
from lagwise.core.window import Window
from lagwise.detectors.hermitian import Hermitian
from lagwise.detectors.signs import negative_leads, pointed, takes_leads_as_positive
from lagwise.plugins.registry import default_registry
from lagwise.reports.glance import Glance, Glanceable

if TYPE_CHECKING:
    from lagwise.reports.page import Page


Named = str | Mapping[str, Any]

ROW_SUM = study.RowSum()


@dataclass(frozen=True, eq=False, repr=False)
class Detection(Glanceable):
    """Who leads whom in one window, labelled as the frame was. Frames are made on first use.

    Attributes:
        answer: the detector's own answer, whose assets are in canonical order.
        columns: the frame's columns.
        order: the frame's column of each of `answer.assets`.
    """

    answer: LeadLag
    columns: "pd.Index[Any]"
    order: Ints
    ranker: Ranker

    @property
    def unit(self) -> Unit:
        """Whether `matrix` holds lags in "bars", or a "score"."""
        return self.answer.unit

    @cached_property
    def matrix(self) -> pd.DataFrame:
        """A positive entry means that its row leads its column."""
        return self._by_pair(self.answer.matrix)

    @cached_property
    def observed(self) -> pd.DataFrame:
        """The pairs that were measured. The others are 0 in `matrix` for lack of evidence."""
        return self._by_pair(self.answer.measured_pairs())

    @cached_property
    def opposed(self) -> pd.DataFrame | None:
        """The pairs that move oppositely, if the detector says."""
        opposed = self.answer.opposed
        return None if opposed is None else self._by_pair(opposed)

    @cached_property
    def scores(self) -> "pd.Series[float]":
        """A high score leads."""
        return self._by_asset(scores_of(self.answer, self.ranker), "score")

    @cached_property
    def labels(self) -> "pd.Series[int] | None":
        """Each asset's cluster, or -1 for none, if the detector clusters."""
        labels = self.answer.labels
        return None if labels is None else self._by_asset(labels, "cluster")

    @cached_property
    def confidence(self) -> "pd.Series[float] | None":
        """How sure the detector is of each asset, from 0 to 1, if it says."""
        confidence = self.answer.confidence
        return None if confidence is None else self._by_asset(confidence, "confidence")

    def groups(self, n_groups: int = 3) -> "pd.Series[int]":
        """Hermitian clusters, numbered from leading to lagging; -1 for an asset with no lead."""
        hermitian = Hermitian(n_groups)
        return self._by_asset(study.guarded(hermitian, hermitian.groups, self.answer), "group")

    def tearsheet(self, path: str | os.PathLike[str] | None = None) -> "Page":
        """A page of charts, written to `path` if one is given. A notebook shows it inline."""
        from lagwise.reports.leadership import detection_page

        parts = self.matrix, self.scores, self.groups(), self.unit, self.observed, self.opposed
        return detection_page(*parts).save(path)

    def _glance(self) -> Glance:
        ranked = self.scores.sort_values(ascending=False, kind="stable").index
        each = min(3, len(ranked) // 2)
        return Glance(
            f"One window of {len(ranked):,} assets",
            "Not tested: one window gives a ranking even to noise. lw.leaders tests it.",
            {"Unit": self.unit, "First": some(ranked[:each]), "Last": some(ranked[::-1][:each])},
        )

    def _by_asset(self, values: NDArray[Any], name: str) -> "pd.Series[Any]":
        return pd.Series(values[np.argsort(self.order)], self.columns, name=name)

    def _by_pair(self, values: NDArray[Any]) -> pd.DataFrame:
        places = np.argsort(self.order)
        values = values.take(places, axis=0).take(places, axis=1, mode="clip")  # no index checks
        return pd.DataFrame(values, self.columns, self.columns, copy=False)


def detect(
    returns: pd.DataFrame,
    detector: Named | Detector = "dtw-kmedoids",
    *,
    ranker: Named | Ranker = ROW_SUM,
    **options: Any,
) -> Detection:
    """Who leads whom in `returns`, taken as one window, as it is given.

    Args:
        returns: a row per bar, oldest first, and a column per asset, with no value missing.
        detector: a registered name or an instance.
        ranker: what turns the matrix into `scores`; a registered name or an instance.
        options: the detector's.
    """
    returns = as_pandas(returns)
    require_frame(returns, ". For a market, use lw.leaders(market)")
    registry = default_registry()
    method = registry.build(Detector, detector, **options)
    ranking = registry.build(Ranker, ranker)
    window, order = Window.from_frame(returns)
    found = study.detect(method, window)
    if takes_leads_as_positive(method):
        found = pointed(found, study.guarded(method, negative_leads, window.returns))
    return Detection(found, returns.columns, order, ranking)


def scores_of(found: LeadLag, ranker: Ranker) -> Floats:
    """Run a ranker, and hold it to its protocol."""
    scores: Floats = study.guarded(ranker, lambda: Ranking(found.assets, ranker.rank(found)).scores)
    return scores
