"""Run plans over a market: the checks beforehand, the workers, the cache and the records."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import pandas as pd

from lagwise.core.errors import DataError, OptionError, some
from lagwise.core.events import Event, Observer, Settled, Studied, Warned
from lagwise.core.options import Count, Options
from lagwise.core.plan import Plan
from lagwise.core.results.record import Record
from lagwise.core.study import min_assets, name_of
from lagwise.core.threads import cores
from lagwise.data.market import Market
from lagwise.engine.books import bytes_needed
from lagwise.engine.recorder import Recorder
from lagwise.engine.replay import replay
from lagwise.engine.studies.disk import DiskCache

MAX_BOOK_BYTES = 8_000_000_000

Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class Runner(Options):
    """How to do the work. None of it changes a number.

    Attributes:
        workers: threads that compute studies ahead of the loop. Default: one per core, started
            only if the studies prove slow enough to gain from them.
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
        self, plans: Sequence[Plan], market: Market, on_step: Callable[[list[Event]], object]
    ) -> tuple[str, ...]:
        """One pass for all the plans, which `check` has passed. Returns notes on how it went."""
        done = count(1)

        def report(events: list[Event]) -> None:
            on_step(events)
            if self.progress:
                self.progress(next(done), len(market))

        disk = DiskCache() if self.cache and any(plan.studies for plan in plans) else None
        by_default = self.workers is None and self.executor is None
        with self._pool() as executor:
            return replay(plans, market, executor, disk, report, only_if_slow=by_default)

    def records(
        self,
        plans: Sequence[Plan],
        market: Market,
        detailed: bool = True,
        observers: Sequence[Observer] = (),
    ) -> list[Record]:
        """A record of each plan's `run`."""
        recorders = [Recorder(plan, market.times, market.columns, detailed) for plan in plans]
        first_study = plans[0].studies[:1] if detailed else ()

        def on_step(events: list[Event]) -> None:
            for event in events:
                if type(event) is Settled:
                    recorders[event.plan].settled(event)
                elif type(event) is Warned:
                    recorders[event.plan].warned(event)
                elif type(event) is Studied and first_study and event.study is first_study[0]:
                    recorders[0].studied(event.time, event.answer)
            for observer in observers:
                for event in events:
                    observer(event)

        trouble = self.run(plans, market, on_step)
        records = [recorder.record(market.periods_per_year, market.index) for recorder in recorders]
        return [
            _in_market(record, plan, market, trouble)
            for record, plan in zip(records, plans, strict=True)
        ]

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
    if not isinstance(plan, Plan) or not isinstance(market, Market):
        raise OptionError(
            f"Got a {type(plan).__name__} and a {type(market).__name__}; give a lw.Plan(strategy) "
            "and a market, such as lw.Market.from_prices(frame)."
        )
    assets, execution = len(market.assets), plan.execution
    bars = len(market) - (len(market) > 0 and bool(pd.isna(market.values[0]).all()))
    if not len(market):
        raise DataError("The market has no bars. Check its dates.")
    for study in plan.studies:
        if bars < study.length:
            raise DataError(
                f"The window is {study.length:,} bars, but the data has returns for {bars:,}. "
                "Give more data, or shorten strategy.window."
            )
        if assets < min_assets(study.method):
            raise DataError(
                f"{name_of(study.method)} needs at least {min_assets(study.method)} assets with "
                f"these options, but the data has {assets}. Give more assets, or ask for fewer "
                "clusters."
            )
    if unknown := sorted(set(execution.spread_bps) - set(market.columns)):
        raise OptionError(f"execution.spread_bps names {some(unknown)}, which the market lacks.")
    if execution.impact and market.volume is None:
        raise OptionError(
            f"execution.impact is {execution.impact}, but the data has no volume. Give files with "
            "a volume column, or set it to 0."
        )
    if (needed := bytes_needed(plan, assets, len(market))) > MAX_BOOK_BYTES:
        raise OptionError(
            f"The books of this plan would need about {needed / 1e9:,.0f} GB; the limit is "
            f"{MAX_BOOK_BYTES / 1e9:.0f} GB. Lower placebo, sizing.hold or execution.delay."
        )
    if hasattr(plan.strategy, "check_market"):
        plan.strategy.check_market(market.columns, market.times)


def _in_market(record: Record, plan: Plan, market: Market, trouble: tuple[str, ...]) -> Record:
    record = replace(record, warnings=record.warnings + trouble)
    if (index := market.index_returns) is not None:
        return replace(record, index=index.iloc[: len(record.ledger)].to_frame())
    if any(study.excess for study in plan.studies):
        bare = "There is no index, so signals use raw returns and nothing is hedged."
        return replace(record, warnings=(bare, *record.warnings))
    return record
