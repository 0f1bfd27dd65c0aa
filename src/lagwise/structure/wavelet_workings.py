"""How the wavelet clusterer reached its answer."""

from functools import cached_property
from typing import Any

import numpy as np

from lagwise.core.arrays import Floats, Ints
from lagwise.structure.partition import Partition
from lagwise.structure.wavelet_moments import INDEX, conditioning, names_in
from lagwise.structure.wavelet_sample import effective_size
from lagwise.structure.workings import Workings


class WaveletWorkings(Workings):
    """`clusterer` is a `WaveletPartial`."""

    why_unclustered = ", being constant or explained by the conditioning series"

    @property
    def assets(self) -> Ints:
        return conditioning(self.window, self.clusterer.given)[0]

    @cached_property
    def matrix(self) -> tuple[Ints, Floats]:
        found: tuple[Ints, Floats] = self.clusterer.partial_correlation(self.window)
        return found

    @property
    def measure(self) -> str:
        scale = f"at level {self.level} ({2**self.level} to {2 ** (self.level + 1)} bars)"
        if not self._conditioned:
            return f"Wavelet correlation {scale}"
        given = names_in(self.clusterer.given)
        names = sorted(self.window.index_name or name if name == INDEX else name for name in given)
        return f"Partial wavelet correlation {scale}, given {', '.join(names)}"

    @property
    def level(self) -> int:
        return int(self.clusterer.level)

    @property
    def wavelet_options(self) -> dict[str, Any]:
        return {name: getattr(self.clusterer, name) for name in ("given", "wavelet", "boundary")}

    @property
    def notes(self) -> list[str]:
        how, bars, notes = self.clusterer, len(self.window.returns), []
        labels = self.answer.labels[self.answer.labels >= 0]
        if how.given and not self._conditioned:
            notes.append(
                "There is no market series to condition on, so these are plain wavelet "
                "correlations. Name one with given or index."
            )
        if how.n_clusters and len(np.unique(labels)) < how.n_clusters:
            notes.append(f"The assets are too few or too alike to fill {how.n_clusters} clusters.")
        if bars < how.scale.width:
            notes.append(
                f"The filter of level {how.level} spans {how.scale.width:,} bars and the data has "
                f"{bars:,}, so every coefficient mixes the end of the data with its start."
            )
        if (size := effective_size(how.scale, bars)) < len(labels):
            notes.append(
                f"Level {how.level} is worth about {size:,.0f} independent observations, for "
                f"{len(labels):,} assets: much of the matrix is noise. More bars or a lower level "
                "help."
            )
        return notes

    def partitions(self) -> list[Partition]:
        found: list[Partition] = self.clusterer.partitions(self.window, self.matrix[1])
        return found

    @property
    def _conditioned(self) -> bool:
        return bool(np.ptp(conditioning(self.window, self.clusterer.given)[1], axis=0).any())

    @property
    def _own_choice(self) -> str:
        rule = "The elbow of the sum of squares"
        if self.clusterer.select == "silhouette":
            rule = "The widest mean silhouette"
        return f"{rule} chose the number of clusters, from 2 to {self.clusterer.max_clusters}."

    @cached_property
    def _distance(self) -> None:
        return None
