"""Faults between assets: one series under two names, and series whose dates are out of step."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagwise.core.arrays import Ints
from lagwise.core.threads import single_threaded
from lagwise.data.market import Market
from lagwise.data.quality.fault import Case, Fault, count

Singles = NDArray[np.float32]

_SCREEN_PRODUCTS = 1e9  # the search for partners reads fewer bars as the assets grow
_MOST_CELLS = 10_000_000
_FEWEST_BARS = 20
_TWINS = 0.995


class _Pair(NamedTuple):
    leader: int
    lagger: int
    lagged: float
    same: float


def pair_faults(market: Market) -> Iterator[Fault]:
    """Each asset's likeliest partners come from two matrix products; only those are measured."""
    bars, assets = market.values.shape
    pairs = []
    if assets >= 2 and bars > _FEWEST_BARS:
        rows = _stretches(bars, max(_MOST_CELLS // assets, 500))
        scores, seen = _standardised(market.values[rows])
        with single_threaded():
            twins, leaders, laggers = _partners(scores)
        if found := _duplicates(market, scores, seen, twins):
            yield found
        pairs = _out_of_step(scores, seen, leaders, laggers)
    if found := _shifted(market, pairs):
        yield found


def _stretches(bars: int, most: int) -> Any:
    """About `most` rows, in runs of 50 spread over the whole history."""
    if bars <= most:
        return slice(None)
    return (np.linspace(0, bars - 50, most // 50).astype(int)[:, None] + np.arange(50)).ravel()


def _standardised(returns: Any) -> tuple[Singles, Any]:
    """Shape (assets, bars); zero where missing; clipped, so that a bad tick decides nothing."""
    scores = np.clip(returns, -1, 1, dtype=np.float32).T.copy()
    seen = scores == scores
    scores[~seen] = 0
    counts = np.maximum(seen.sum(axis=1, keepdims=True), 1).astype(np.float32)
    scores -= seen * (scores.sum(axis=1, keepdims=True) / counts)
    scores /= np.abs(scores).sum(axis=1, keepdims=True) / counts + np.float32(1e-12)
    return np.clip(scores, -4, 4, out=scores), seen


def _partners(scores: Singles) -> tuple[Ints, Ints, Ints]:
    """For each asset: the most alike, the one that most leads it, and the one that most lags it."""
    assets, bars = scores.shape
    sample = scores[:, _stretches(bars, max(int(_SCREEN_PRODUCTS / assets**2), 250))]
    sample = sample / (np.linalg.norm(sample, axis=1, keepdims=True) + np.float32(1e-12))
    twins, leaders, laggers = np.zeros((3, assets), np.int64)
    best = np.full(assets, -np.inf)
    for start in range(0, assets, 1000):
        block = np.arange(start, min(start + 1000, assets))
        same = sample[start : start + 1000] @ sample.T
        excess = sample[start : start + 1000, :-1] @ sample[:, 1:].T - 0.8 * np.abs(same)
        same[block - start, block] = excess[block - start, block] = -np.inf
        twins[block], laggers[block] = same.argmax(axis=1), excess.argmax(axis=1)
        better = excess.max(axis=0) > best
        leaders[better], best = (
            block[excess.argmax(axis=0)][better],
            np.maximum(best, excess.max(axis=0)),
        )
    return twins, leaders, laggers


def _correlation(scores: Singles, seen: Any, one: int, other: int, lag: int) -> tuple[float, int]:
    """Of `one` with `other` a lag later, over the bars that both have; and how many those are."""
    early, late = slice(0, scores.shape[1] - lag), slice(lag, None)
    both = seen[one, early] & seen[other, late]
    a, b = scores[one, early] * both, scores[other, late] * both
    return float(a @ b) / (float(a @ a) * float(b @ b) + 1e-12) ** 0.5, int(np.count_nonzero(both))


def _duplicates(market: Market, scores: Singles, seen: Any, twins: Ints) -> Fault | None:
    found = []
    for one, other in sorted({(min(pair), max(pair)) for pair in enumerate(twins.tolist())}):
        same, bars = _correlation(scores, seen, one, other, 0)
        if same >= _TWINS and bars >= _FEWEST_BARS:
            found.append((same, market.columns[other], market.columns[one]))
    if not found:
        return None
    return Fault(
        "duplicates",
        f"Duplicate or nearly duplicate assets, {count(len(found), 'pair')}",
        "Each pair takes two places in a basket or a cluster. Keep one of each.",
        tuple(
            Case(name, None, f"correlation {same:.3f} with {other}")
            for same, name, other in sorted(found, reverse=True)
        ),
    )


def _out_of_step(scores: Singles, seen: Any, leaders: Ints, laggers: Ints) -> list[_Pair]:
    """Real leads are weak beside the same bar's correlation. A shift moves that correlation."""
    pairs = []
    candidates = {*enumerate(laggers.tolist()), *((b, a) for a, b in enumerate(leaders.tolist()))}
    for leader, lagger in sorted(candidates):
        lagged, bars = _correlation(scores, seen, leader, lagger, 1)
        # The best of many pairs is high by chance, and more so where returns have fat tails.
        sure = (2 * np.log(len(scores) ** 2)) ** 0.5 + 2
        if (
            bars >= _FEWEST_BARS
            and lagged > 0.2
            and np.arctanh(min(lagged, 0.999)) * bars**0.5 > sure
        ):
            same, _ = _correlation(scores, seen, leader, lagger, 0)
            if lagged > (0.8 if lagged > 0.3 else 1) * abs(same):
                pairs.append(_Pair(leader, lagger, lagged, same))
    return pairs


def _shifted(market: Market, pairs: list[_Pair]) -> Fault | None:
    early = _early_closes(market)
    if pairs:
        title = (
            "Lagged correlations so strong that shifted dates or different closing times are likely"
        )
    elif early:
        title = "The stamps show that the assets close at different hours"
    else:
        return None
    laggers = [market.columns[pair.lagger] for pair in sorted(pairs, key=lambda pair: -pair.lagged)]
    return Fault(
        "shifted",
        title,
        "A lead that comes from the clock cannot be traded. Check the dates; for markets that "
        "close at different times, keep a delay of at least one bar, or use weekly bars.",
        tuple(_blamed(pairs, market.columns)) or early,
        behind=tuple(dict.fromkeys([*laggers, *(str(case.asset) for case in early)])),
    )


def _early_closes(market: Market) -> tuple[Case, ...]:
    """By their stamps. Summer time alone can part two closes by an hour."""
    known = market.closing_hours
    hours = {name: known[name] for name in market.columns if name in known}
    last = max(hours, key=hours.__getitem__, default="")
    return tuple(
        Case(name, None, f"closes about {hours[last] - hours[name]:.0f} hours before {last}")
        for name in sorted(hours, key=hours.__getitem__)
        if hours[last] - hours[name] > 1.5
    )


def _blamed(pairs: list[_Pair], names: tuple[str, ...]) -> Iterator[Case]:
    """One asset out of step pairs with many: name it once, and go on to the pairs left."""
    while pairs:
        weights: Counter[tuple[int, bool]] = Counter()
        for pair in pairs:
            for side in ((pair.lagger, False), (pair.leader, True)):
                weights[side] += round(1000 * pair.lagged)
        asset, leads = weights.most_common(1)[0][0]
        own = [pair for pair in pairs if (pair.leader if leads else pair.lagger) == asset]
        pairs = [pair for pair in pairs if (pair.leader if leads else pair.lagger) != asset]
        worst = max(own, key=lambda pair: pair.lagged)
        other = names[worst.lagger if leads else worst.leader]
        rest = f" and {count(len(own) - 1, 'other')}" if len(own) > 1 else ""
        yield Case(
            names[asset],
            None,
            f"a bar {'ahead of' if leads else 'behind'} {other}{rest}: correlation "
            f"{worst.lagged:.2f} lagged, {worst.same:z.2f} on the same bar",
        )
