"""Run plans over a market: the checks beforehand, the workers, the cache and the records."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.clock import bars_per_year, opening_of
from lagwise.core.errors import DataError, OptionError, some
from lagwise.core.events import Observer
from lagwise.core.options import Count, Options
from lagwise.core.plan import Plan
from lagwise.core.results.record import Record
from lagwise.core.study import min_assets, name_of
from lagwise.core.threads import cores, single_threaded
from lagwise.data.market import Market
from lagwise.engine.books import bytes_needed
from lagwise.engine.crew import Crew
from lagwise.engine.groups import StatedGroups, groups_of
from lagwise.engine.loop import Engine
from lagwise.engine.outcome import Outcome
from lagwise.engine.recorder import Recorder
from lagwise.engine.replay import block_length, scenes_of
from lagwise.engine.spreading import spread
from lagwise.engine.studies.cache import StudyCache
from lagwise.engine.studies.disk import DiskCache
from lagwise.engine.studies.timetable import Scene

FAKE_OPENS = 50  # so many moves, none of them at the open, are no chance
SHUFFLED_ASSETS = 4  # the fewest with over 20 orders, so that the true one can be the best 5%
MAX_BOOK_BYTES = 8_000_000_000

Progress = Callable[[int, int], object]
Listener = Callable[[dict[int, Outcome]], object]


@dataclass(frozen=True)
class Runner(Options):
    """How to do the work. None of it changes a number.

    Attributes:
        workers: threads that compute studies ahead of the loop, and run books side by side.
            Default: one per core, started only where there is enough work to gain from them.
        executor: a Dask client, or any `concurrent.futures.Executor`, in place of those threads.
        cache: keep the answers of studies on disk, and use those already there.
        progress: called with the bars done and the bars in all.
    """

    workers: Count | None = None
    executor: Any = None
    cache: bool = True
    progress: Progress | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.executor, Executor | None) and not self._is_dask:
            raise OptionError(
                f"executor is a {type(self.executor).__name__}; it must be a Dask Client or a "
                "concurrent.futures.Executor."
            )

    def run(
        self,
        plans: Sequence[Plan],
        market: Market,
        listener: Listener,
        observers: Sequence[Observer] = (),
        detailed: bool = False,
    ) -> tuple[str, ...]:
        """One pass for all the plans, which `check` has passed. Returns notes on how it went.

        `listener` gets each block's outcomes, with all that events are made of if `detailed`.
        """
        with self._session(plans, market, observers, detailed) as (engine, scenes, _, notes):
            self._in_turn(engine, scenes, listener, bool(observers), len(market))
        return tuple(sorted(notes))

    def records(
        self,
        plans: Sequence[Plan],
        market: Market,
        detailed: bool = True,
        observers: Sequence[Observer] = (),
    ) -> list[Record]:
        """A record of each plan's `run`."""
        rates = _risk_free_rates(market)
        recorders = [Recorder(market.times, market.columns, detailed, rates) for _ in plans]

        def keep(outcomes: dict[int, Outcome]) -> None:
            for number, outcome in outcomes.items():
                recorders[number].add(outcome)

        with self._session(plans, market, observers) as (engine, scenes, pool, notes):
            scenes = chain([next(scenes)], scenes)  # the desks are set up by the first bars
            # Python called at every close would not gain from threads, and may not be safe in them.
            compiled = all(desk.is_compiled for desk in engine.desks)
            if pool and len(plans) > 1 and compiled and not observers:
                for studied, traded in spread(engine, scenes, recorders, pool):
                    self._report((studied + traded // len(plans)) // 2, len(market))
            else:
                self._in_turn(engine, scenes, keep, bool(observers), len(market))
        trouble = tuple(sorted(notes))
        return [
            _in_market(recorder, plan, market, trouble)
            for recorder, plan in zip(recorders, plans, strict=True)
        ]

    @contextmanager
    def _session(
        self,
        plans: Sequence[Plan],
        market: Market,
        observers: Sequence[Observer],
        detailed: bool = False,
    ) -> Iterator[tuple[Engine, Iterator[Scene], Executor | None, set[str]]]:
        """An engine, its blocks, the workers, and the notes that are complete once it is over."""
        plans = [_suited(plan, market) for plan in plans]
        disk = DiskCache() if self.cache and any(plan.studies for plan in plans) else None
        by_default, detailed = (
            self.workers is None and self.executor is None,
            detailed or bool(observers),
        )
        with (
            single_threaded(),
            self._pool() as pool,
            closing(StudyCache(disk, pool, only_if_slow=by_default)) as cache,
        ):
            engine = Engine(
                *plans, observers=observers, answers=cache, detailed=detailed, side_books=True
            )
            length = block_length(plans, len(market.columns))
            yield engine, scenes_of(engine, market.bars, length), pool, cache.notes

    def _in_turn(
        self, engine: Engine, scenes: Iterator[Scene], listener: Listener, announce: bool, bars: int
    ) -> None:
        with closing(Crew(self.workers or cores())) as crew:
            for scene in scenes:
                listener(outcomes := engine.trade(scene, crew))
                if announce:
                    engine.announce(outcomes)
                self._report(scene.block.first + len(scene.block), bars)

    def _report(self, done: int, bars: int) -> None:
        if self.progress:
            self.progress(done, bars)

    @property
    def _is_dask(self) -> bool:
        return hasattr(self.executor, "get_executor")

    @contextmanager
    def _pool(self) -> Iterator[Executor | None]:
        if self._is_dask:
            yield self.executor.get_executor(pure=False)
        elif self.executor is not None:
            yield self.executor
        elif (workers := self.workers or cores()) == 1:
            yield None
        else:
            with ThreadPoolExecutor(workers) as pool:
                yield pool


def check(plan: Plan, market: Market) -> None:
    """Refuse now whatever would otherwise fail after long work."""
    if not isinstance(plan, Plan):
        raise OptionError(f"The plan is a {type(plan).__name__}. Give a lw.Plan(strategy).")
    assets = len(market.assets)
    bars = len(market) - (len(market) > 0 and bool(pd.isna(market.values[0]).all()))
    if not len(market):
        raise DataError("The market has no bars. Check its dates.")
    plan = _suited(plan, market)
    for study in plan.studies:
        if bars < study.warm_up:
            raise DataError(
                f"The window is {study.warm_up:,} bars, but the data has returns for {bars:,}. "
                "Give more data, or shorten strategy.window."
            )
        if assets < min_assets(study.method):
            raise DataError(
                f"{name_of(study.method)} needs at least {min_assets(study.method)} assets with "
                f"these options, but the data has {assets}. Give more assets, or ask for fewer "
                "clusters."
            )
    _require_data(plan, market)
    if (needed := bytes_needed(plan, assets, len(market))) > MAX_BOOK_BYTES:
        raise OptionError(
            f"The books of this plan would need about {needed / 1e9:,.0f} GB; the limit is "
            f"{MAX_BOOK_BYTES / 1e9:.0f} GB. Lower placebo, sizing.hold or execution.delay."
        )
    if hasattr(plan.strategy, "check_market"):
        plan.strategy.check_market(market.columns, market.times)


def _risk_free_rates(market: Market) -> Floats | None:
    """The market's own risk-free rate, as the return of each bar."""
    if market.risk_free is None:
        return None
    rates: Floats = (1 + market.risk_free) ** (1 / market.bars.arrays["periods_per_year"]) - 1
    return rates


def too_few_to_shuffle(plan: Plan, market: Market) -> str:
    """Why a placebo would say nothing here, if it would: its draws would often be the truth."""
    if not plan.placebo or len(market.assets) >= SHUFFLED_ASSETS:
        return ""
    return f"fewer than {SHUFFLED_ASSETS} assets can be ordered in too few ways to test anything"


def _suited(plan: Plan, market: Market) -> Plan:
    plan = replace(plan, placebo=0) if too_few_to_shuffle(plan, market) else plan
    return plan.suited(market.bars.length, market.bars.arrays["periods_per_year"].item(0))


def _require_data(plan: Plan, market: Market) -> None:
    """Refuse options that need columns which the market lacks."""
    execution = plan.execution
    spreads = execution.spread_bps
    if isinstance(spreads, Mapping) and (unknown := sorted(set(spreads) - set(market.columns))):
        raise OptionError(f"execution.spread_bps names {some(unknown)}, which the market lacks.")
    for option in ("impact", "max_participation"):
        if getattr(execution, option) and market.volume is None:
            raise OptionError(
                f"execution.{option} is {getattr(execution, option)}, but the data has no volume. "
                "Give files with a volume column, or leave it out."
            )
    ranges = (market.open, market.high, market.low, market.prices)
    if spreads == "estimate" and market.spread is None and any(a is None for a in ranges):
        raise OptionError(
            'execution.spread_bps is "estimate", but the data has neither bids and asks nor opens, '
            "highs and lows. Give files with those columns, or state the spread in basis points."
        )
    if plan.risk_free and market.risk_free is not None:
        raise OptionError(
            f"risk_free is {plan.risk_free}, and data.risk_free gives a rate too. Keep one of them."
        )
    if execution.cash_rate == "risk-free" and market.risk_free is None:
        raise OptionError(
            'execution.cash_rate is "risk-free", but the data has no such rate. Name its column or '
            "file in data.risk_free, or give a number."
        )
    if execution.fill == "open":
        _require_opens(market)
    _about_groups(plan, market)


def _about_groups(plan: Plan, market: Market) -> list[str]:
    groups = groups_of(plan.sizing.neutral)
    return groups.check(market.assets) if isinstance(groups, StatedGroups) else []


def _require_opens(market: Market) -> None:
    """Some vendors fill in each open with the close before it."""
    if market.open is None or market.prices is None:
        raise OptionError(
            'execution.fill is "open", but the data has no opens. Give files with an open column, '
            'or fill at the "close".'
        )
    opens, closes = market.open[1:], market.prices[1:]
    moved = (opens > 0) & (np.abs(closes - market.prices[:-1]) > 0)
    copied = ~(moved & (opens != market.prices[:-1])).any(axis=0)
    if len(fake := np.flatnonzero(copied & (moved.sum(axis=0) >= FAKE_OPENS))):
        raise DataError(
            f"Every open of {some(market.columns[i] for i in fake)} equals the close before it, so "
            'these are not prices that traded. Give real opens, or fill at the "close".'
        )


def _in_market(recorder: Recorder, plan: Plan, market: Market, trouble: tuple[str, ...]) -> Record:
    """Yearly figures follow the calendar of the bars that they cover, if those are enough."""
    invested = market.times[recorder.start or 0 : recorder.bars]
    is_long = not market.stated_periods and len(invested) > max(len(opening_of(invested)), 20)
    record = recorder.record(bars_per_year(invested) if is_long else market.periods_per_year)
    record = replace(record, warnings=(*_about_groups(plan, market), *record.warnings, *trouble))
    record = replace(record, no_placebo=too_few_to_shuffle(plan, market) or record.no_placebo)
    if (rates := _risk_free_rates(market)) is not None:
        frame = pd.DataFrame({"risk_free": rates}, market.times)
        record = replace(record, risk_free=frame.iloc[: recorder.bars])
    if (index := market.index_returns) is not None:
        return replace(record, index=_in_step(index, record, market).to_frame())
    if any(study.excess for study in _suited(plan, market).studies):
        bare = "There is no index, so signals use raw returns and nothing is hedged."
        return replace(record, warnings=(bare, *record.warnings))
    return record


def _in_step(index: "pd.Series[float]", record: Record, market: Market) -> "pd.Series[float]":
    """While nothing held has a price, the index's moves wait for the book's."""
    index, held = index.iloc[: len(record.ledger)], record.exposure.to_numpy()[:-2, 0] > 0
    still = 1 + np.flatnonzero(held & (record.ledger["gross"].to_numpy()[1:-1] == 0))
    still = still[~market.priced[still].all(axis=1)]
    if not len(still):
        return index
    known = index.notna().to_numpy().copy()
    known[still] = False
    ends = np.flatnonzero(known)
    moved = (1 + index).groupby(ends.searchsorted(np.arange(len(index)))).transform("prod") - 1
    return moved.where(known)
