"""How well scores ranked the returns that followed, and whether they did it too well."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.results.record import Definition
from lagwise.metrics.estimate import Estimate
from lagwise.metrics.evidence import Evidence
from lagwise.metrics.run import Figures
from lagwise.metrics.wording import Sentence, p_text

_DEFINITIONS = {
    "ic": Definition(
        "Rank IC",
        "fine",
        "The mean over dates of the rank correlation, across assets, of the scores with the first "
        "return that they could earn.",
    ),
    "ic_p_value": Definition(
        "IC p-value", "p", "The chance of an IC this high, if the scores said nothing of returns."
    ),
    "rank_turnover": Definition(
        "Turnover of ranks",
        "percent",
        "The share of the top and bottom quantiles that is new at each row of scores.",
    ),
    "rank_autocorrelation": Definition(
        "Rank autocorrelation", "number", "Of each row of scores with the row before."
    ),
}


class Ranks:
    """Rows of scores, ranked across assets. NaN takes no part, and equal scores share their rank.

    Attributes:
        quantile: of each score, from 1 for the lowest; 0 for NaN.
    """

    def __init__(self, scores: Floats, quantiles: int) -> None:
        self._known, self._centred, self._count = ~np.isnan(scores), _centred(scores), quantiles
        last = self._known.sum(axis=1, keepdims=True) - 1
        cut = np.ceil((self._centred + last / 2) * quantiles / np.maximum(last, 1))
        self.quantile: Ints = np.maximum(cut, 1).astype(np.int64) * (self._known & (last > 0))
        self._cells = self.quantile + (quantiles + 1) * np.arange(len(scores))[:, None]
        self._sizes = self._sums(self._known)

    def against(self, returns: Floats) -> tuple[Floats, Floats]:
        """By row, the IC; and each quantile's mean return less that of all that have scores.

        `returns` may have fewer rows than the scores. The rows that it lacks are NaN.
        """
        rows = len(returns)
        known = self._known[:rows]
        ic = np.full(len(self._known), np.nan)
        ic[:rows] = _cosines(self._centred[:rows], _centred(np.where(known, returns, np.nan)))
        sums = self._sums(np.where(known, returns, 0.0))
        with np.errstate(all="ignore"):
            means = sums / self._sizes - (sums.sum(axis=1) / self._sizes.sum(axis=1))[:, None]
        means[rows:] = np.nan
        return ic, means

    def turnover(self) -> dict[str, Floats]:
        """From the second row on: the new share of each end, and the ranks' autocorrelation."""
        found = {}
        with np.errstate(all="ignore"):
            for name, end in (("top", self._count), ("bottom", 1)):
                inside = self.quantile == end
                found[name] = (inside[1:] & ~inside[:-1]).sum(axis=1) / inside[1:].sum(axis=1)
            both = self._known[1:] & self._known[:-1]
            counts, pair = both.sum(axis=1, keepdims=True), (self._centred[1:], self._centred[:-1])
            now, then = (r - r.sum(axis=1, keepdims=True, where=both) / counts for r in pair)
        return found | {"autocorrelation": _cosines(now * both, then * both)}

    def _sums(self, values: np.ndarray) -> Floats:
        size = len(self._cells) * (self._count + 1)
        sums = np.bincount(self._cells[: len(values)].ravel(), values.ravel(), size)
        return sums.astype(float).reshape(-1, self._count + 1)[:, 1:]


def mean_of(values: Iterable[float]) -> Estimate:
    """Of a series, allowing for autocorrelation; NaN is passed over."""
    known = np.asarray(values, float)
    known = known[~np.isnan(known)]
    return Estimate.of(known.mean(), known - known.mean()) if len(known) else Estimate(math.nan)


def ic_table(ic: pd.DataFrame) -> pd.DataFrame:
    """A row per horizon: the mean `ic`, the ends of its 95% interval, and its `p_value`."""
    means = {horizon: mean_of(by_date) for horizon, by_date in ic.items()}
    rows = [(mean.value, *mean.interval, mean.p_value()) for mean in means.values()]
    return pd.DataFrame(rows, pd.Index(means, name="horizon"), ["ic", "low", "high", "p_value"])


def ranks(run: Evidence) -> Figures:
    if not (frames := run.record.ranks):
        return {}
    ic, turnover = mean_of(frames["ic"][1]), frames["turnover"].mean()
    ends = (turnover["top"] + turnover["bottom"]) / 2
    figures = ic.value, ic.p_value(), ends, turnover["autocorrelation"]
    return {key: (float(x), d) for (key, d), x in zip(_DEFINITIONS.items(), figures, strict=True)}


def information(run: Evidence) -> Sentence | None:
    if not run.record.ranks or run.look_ahead:
        return None
    ic = mean_of(run.record.ranks["ic"][1])
    if math.isnan(p := ic.p_value()):
        return None
    return Sentence(f"The scores' IC on the first bar earned is {ic.value:z.3f} ({p_text(p)}).")


def look_ahead(run: Evidence) -> Sentence | None:
    return Sentence(run.look_ahead, "look-ahead") if run.look_ahead else None


def _centred(values: Floats) -> Floats:
    from lagwise.kernels.scores import centred_ranks

    last = np.where(np.isnan(values), np.inf, values)  # NaN would take NumPy's slow sort
    return centred_ranks(values, np.argsort(last, axis=1))


def _cosines(first: Floats, second: Floats) -> Floats:
    """By row; NaN where either is all zero."""
    pairs = ((first, second), (first, first), (second, second))
    product, one, other = (np.einsum("ti,ti->t", *pair) for pair in pairs)
    with np.errstate(all="ignore"):
        return np.asarray(product / np.sqrt(one * other))
