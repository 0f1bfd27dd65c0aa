"""Run an engine through bars that are all known, with studies computed ahead on workers."""

from collections import deque
from collections.abc import Iterator, Sequence

from lagwise.core.bar import Bars
from lagwise.core.blend import Blend
from lagwise.core.plan import Plan
from lagwise.core.protocols import Detector
from lagwise.engine.loop import Engine
from lagwise.engine.studies.timetable import Scene

BLOCK_CELLS = 1 << 17  # bars times assets, so that a block's arrays stay in the processor's cache
BLOCK_BYTES = 32 << 20  # of a block's windows and answers
BLOCK_WINDOWS = 512
AHEAD_BLOCKS = 8


def block_length(plans: Sequence[Plan], assets: int) -> int:
    """How many bars to take at a time. It changes no number."""
    bars = BLOCK_CELLS // max(assets, 16)
    for plan in (plan for plan in plans if isinstance(plan.strategy, Blend)):
        bars = min(bars, BLOCK_BYTES // (8 * max(assets, 16) * (plan.placebo + 20)))
    for study in (study for plan in plans for study in plan.studies):
        size = 8 * assets * (study.length + assets * isinstance(study.method, Detector))
        every = study.every if isinstance(study.every, int) else 1
        bars = min(bars, every * min(BLOCK_WINDOWS, BLOCK_BYTES // max(size, 1)))
    return max(bars, 1)


def scenes_of(engine: Engine, bars: Bars, length: int) -> Iterator[Scene]:
    """Blocks to trade in turn, up to the last bar or until every plan is ruined."""
    blocks = (bars[first : first + length] for first in range(0, len(bars), length))
    for scene in _ahead((scene for block in blocks for scene in engine.prepare(block)), length):
        yield scene
        if engine.ruined:
            return
    engine.timetable.require_answers()


def _ahead(scenes: Iterator[Scene], length: int) -> Iterator[Scene]:
    """The same scenes. While workers owe answers, later ones are prepared to keep them busy."""
    queue: deque[Scene] = deque()
    bars = 0
    for scene in scenes:
        queue.append(scene)
        bars += len(scene.block)
        while queue and (
            bars > AHEAD_BLOCKS * length or queue[-1].is_ready() & queue[0].is_ready()
        ):
            bars -= len(queue[0].block)
            yield queue.popleft()
    yield from queue
