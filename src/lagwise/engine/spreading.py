"""Run the books of many plans on workers. Their studies are still computed once, beforehand."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import chain

from lagwise.core.errors import LagwiseError
from lagwise.core.threads import single_threaded
from lagwise.engine.blending import BlendDesk
from lagwise.engine.desk import Desk
from lagwise.engine.loop import Engine
from lagwise.engine.recorder import Recorder
from lagwise.engine.roster import Block
from lagwise.engine.studies.cache import workers_failed
from lagwise.engine.studies.fingerprint import own_code
from lagwise.engine.studies.jobs import require_same_code
from lagwise.engine.studies.readings import Readings
from lagwise.engine.studies.timetable import Key, Scene

BATCH_BYTES = 256 << 20  # of the blocks that are sent out together
REMOTE_PLANS = 4  # in a job for another process, since each job carries the blocks again

Batch = list[tuple[Block, dict[Key, Readings]]]
Account = tuple[Desk | BlendDesk, list[Key], Recorder]


class Work:
    """One job. It is no tuple or dataclass, since Dask would search those item by item."""

    def __init__(self, accounts: list[Account], batch: Batch, code: bytes) -> None:
        self.accounts, self.batch, self.code = accounts, batch, code


def spread(
    engine: Engine, scenes: Iterator[Scene], recorders: list[Recorder], pool: Executor
) -> Iterator[tuple[int, int]]:
    """Put each plan's finished recorder in its place.

    Yields the progress: the bars studied, and the bars traded, summed over the plans.
    """
    batch, size, studied = Batch(), 0, 0
    for scene in chain(scenes, [None]):
        if scene is not None:
            read = engine.timetable.read(scene)
            batch.append((scene.block, read))
            size += 4 * scene.block.moves.nbytes + sum(own.nbytes for own in read.values())
            studied += len(scene.block)
            yield studied, sum(recorder.bars for recorder in recorders)
        if batch and (scene is None or size >= BATCH_BYTES):
            for number, (desk, _, recorder) in enumerate(_sent(engine, batch, recorders, pool)):
                engine.desks[number], recorders[number] = desk, recorder
                yield studied, sum(recorder.bars for recorder in recorders)
            batch, size = [], 0


def _sent(
    engine: Engine, batch: Batch, recorders: list[Recorder], pool: Executor
) -> Iterator[Account]:
    """Every plan's account, in order, once a worker has run it through the batch."""
    size = 1 if isinstance(pool, ThreadPoolExecutor) else REMOTE_PLANS
    accounts, futures = list(zip(engine.desks, engine.timetable.keys, recorders, strict=True)), []
    try:
        for first in range(0, len(accounts), size):
            own = accounts[first : first + size]
            needed = {key for _, keys, _ in own for key in keys}
            blocks = [(block, {key: read[key] for key in needed}) for block, read in batch]
            futures.append(pool.submit(_run, Work(own, blocks, own_code())))
        for future in futures:
            yield from future.result()
    except LagwiseError:
        raise
    except Exception as error:
        raise workers_failed(error) from error
    finally:
        for future in futures:
            future.cancel()


def _run(work: Work) -> list[Account]:
    require_same_code(work.code)
    with single_threaded():
        for desk, keys, recorder in work.accounts:
            for block, read in work.batch:
                if not desk.ruined:
                    recorder.add(desk.trade(block, tuple([read[key] for key in keys])))
    return work.accounts
