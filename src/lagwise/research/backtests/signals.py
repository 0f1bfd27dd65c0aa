"""Given scores and weights, set against the returns that followed their fills."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from lagwise.core.abridged import Abridged
from lagwise.core.arrays import Floats
from lagwise.core.blend import Blend
from lagwise.core.clock import stamp
from lagwise.core.errors import some
from lagwise.core.history import choosable
from lagwise.core.plan import Plan
from lagwise.core.results.record import Record
from lagwise.data.market import Market
from lagwise.metrics.estimate import Estimate
from lagwise.metrics.ranks import Ranks, mean_of
from lagwise.strategies.given import Given, GivenScores

QUANTILES = 5
THIN = 0.2  # of the assets in the row of scores before
# Beyond what honest signals reach, over one bar and over several. A whole interval must be.
PLAUSIBLE_IC = 0.2, 0.4
PLAUSIBLE_EDGE = 0.3, 0.5  # standard deviations of return earned per unit of position
CHECKED_HORIZONS = (1, 5, 21)
FEWEST_PERIODS = 10  # that do not overlap


class Fills:
    """The rows of a given signal that fill within the market.

    Attributes:
        bars: at which each is decided.
        values: by row and column of the market; NaN where the asset had no price at the fill.
        step: the usual bars from one row to the next.
    """

    def __init__(self, signal: Given, plan: Plan, market: Market, within: range) -> None:
        rows, delay = signal.rows.suited(market.bars.length), plan.execution.delay
        bars, numbers = rows.placed(market.times)
        kept = (bars >= within.start) & (bars + delay < within.stop)
        self.bars, self._fills = bars[kept], bars[kept] + delay
        self.step = int(np.median(np.diff(self.bars))) if len(self.bars) > 1 else 1
        self._levels = _levels(market[: within.stop], plan.execution.fill == "open")
        places = pd.Index(rows.assets).get_indexer(pd.Index(market.columns))
        tradable = market.priced[self._fills] & (self._levels[self._fills] > 0) & (places >= 0)
        self.values: Floats = np.where(tradable, rows.values[numbers[kept]][:, places], np.nan)

    def returns(self, horizon: int) -> Floats:
        """From the fill on, for the rows that have so many bars after them."""
        fills = self._fills[self._fills + horizon < len(self._levels)]
        with np.errstate(all="ignore"):
            return self._levels[fills + horizon] / self._levels[fills] - 1

    def can_judge(self, horizon: int) -> bool:
        return len(self.bars) * min(self.step / horizon, 1) >= FEWEST_PERIODS


def with_ranks(record: Record, plan: Plan, market: Market) -> Record:
    """With the `ranks` of given scores."""
    if not isinstance(signal := plan.strategy, GivenScores):
        return record
    fills, ranks = _ranked(signal, plan, market, record)
    times = market.times[fills.bars]
    found = {h: ranks.against(fills.returns(h)) for h in sorted({1, fills.step, *signal.horizons})}
    by_date = {
        h: pd.DataFrame(means, times).rename(columns=lambda q: q + 1)
        for h, (_, means) in found.items()
    }
    frames = {
        "ic": pd.DataFrame({h: ic for h, (ic, _) in found.items()}, times),
        "quantiles": pd.DataFrame({h: means.mean() for h, means in by_date.items()}),
        "held": by_date[fills.step],
        "turnover": pd.DataFrame(ranks.turnover(), times[1:]),
    }
    frames["quantiles"] = frames["quantiles"].rename_axis("quantile")
    return replace(record, ranks=frames, warnings=(*_doubts(signal, market), *record.warnings))


def _doubts(signal: GivenScores, market: Market) -> Iterator[str]:
    rows, known = signal.rows, set(market.columns)
    if unknown := [name for name in rows.assets if name not in known]:
        note = f"Scores were left out because the market lacks their assets ({some(unknown)})."
        yield Abridged(note, unknown)
    counts = (~np.isnan(rows.values)).sum(axis=1)
    if dates := list(map(stamp, rows.times[1:][counts[1:] < THIN * counts[:-1]])):
        yield Abridged(
            f"Some rows score far fewer assets than the row before ({some(dates)}), so the book "
            "moved into those few. To hold through such a row, drop it.",
            dates,
        )


def look_ahead(record: Record, plan: Plan, market: Market) -> str:
    """A sentence, if a given signal foresees its first returns better than is credible."""
    if isinstance(blend := plan.strategy, Blend):
        parts = (
            (name, Plan(p.strategy, p.sizing, plan.execution)) for name, p in blend.parts.items()
        )
        said = ((name, look_ahead(record, part, market)) for name, part in parts)
        return next((f'{text} That is the part "{name}".' for name, text in said if text), "")
    if not isinstance(signal := plan.strategy, Given):
        return ""
    scored = isinstance(signal, GivenScores)
    plausible = PLAUSIBLE_IC if scored else PLAUSIBLE_EDGE
    for horizon, skill in _skills(signal, plan, market, record):
        low, high = skill.interval
        if max(low, -high) > plausible[horizon > 1]:
            bars = "very bar on" if horizon == 1 else f"{horizon:,} bars over"
            edge = f"positions earn {skill.value:.1f} standard deviations"
            size = f"IC {skill.value:.2f}" if scored else edge
            return (
                f"Likely look-ahead: the {signal.noun}s seem to know the {bars} which they first "
                f"earn ({size}). Check that each row uses only what was known at its own close."
            )
    return ""


def _skills(
    signal: Given, plan: Plan, market: Market, record: Record
) -> Iterator[tuple[int, Estimate]]:
    """By horizon: the IC of scores, or the edge of weights."""
    if isinstance(signal, GivenScores):
        fills, ranks = _ranked(signal, plan, market, record)
    else:
        fills, ranks = Fills(signal, plan, market, _bars_of(record, market)), None
    for horizon in filter(fills.can_judge, sorted({*CHECKED_HORIZONS, fills.step})):
        if len(returns := fills.returns(horizon)):
            by_row = ranks.against(returns)[0] if ranks else _edges(fills.values, returns)
            yield horizon, mean_of(by_row)


def _edges(weights: Floats, returns: Floats) -> Floats:
    """By row, what unusual positions earned in unusual returns, so that drift counts for nothing.

    An IC would miss a book that holds only tomorrow's best asset, or that times a single one.
    """
    bets, moves = (np.nan_to_num(a[: len(returns)], posinf=0) for a in (weights, returns))
    bets, moves = bets - bets.mean(axis=0), moves - moves.mean(axis=0)
    sizes, stake = moves.std(axis=0), np.abs(bets).sum(axis=1).mean()
    moves = np.clip(moves / np.where(sizes > 1e-12, sizes, np.inf), -3, 3)
    return np.asarray(np.einsum("ti,ti->t", bets, moves) / (stake if stake > 1e-9 else np.inf))


def _ranked(signal: GivenScores, plan: Plan, market: Market, record: Record) -> tuple[Fills, Ranks]:
    fills = Fills(signal, plan, market, _bars_of(record, market))
    index = -1 if market.index is None else market.columns.index(market.index)
    members = None if market.members is None else market.members[fills.bars]
    chosen = choosable(market.status[fills.bars], members, index)
    count = round(1 / signal.quantile) if signal.quantile else QUANTILES
    count = max(2, min(count, 20, len(market.assets)))
    return fills, Ranks(np.where(chosen, fills.values, np.nan), count)


def _bars_of(record: Record, market: Market) -> range:
    first = int(market.times.searchsorted(record.ledger.index[0]))
    return range(first, first + len(record.ledger))


def _levels(market: Market, at_open: bool) -> Floats:
    """What a holding is worth at each bar's close, or open. With no price it stays as it was."""
    growth: Floats = np.where(np.isnan(market.values), 1.0, 1 + market.values)
    levels = growth.cumprod(axis=0)
    if at_open and market.open is not None and market.prices is not None:
        ratios = market.open / market.prices
        levels *= np.where(ratios > 0, ratios, 1.0)
    return levels
