"""A declared, pure function of a window, which the engine may cache and compute ahead."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, TypeVar

from pydantic import Field

from lagwise.core.answers import Answer, Clustering, LeadLag, Ranking
from lagwise.core.arrays import Floats
from lagwise.core.clock import Schedule
from lagwise.core.errors import DataError, LagwiseError, OptionError, PluginError
from lagwise.core.history import Clip, Shape
from lagwise.core.options import Options
from lagwise.core.protocols import Clusterer, Detector, Ranker
from lagwise.core.threads import single_threaded
from lagwise.core.window import Window

T = TypeVar("T", bound=Answer)

Length = Annotated[int, Field(ge=2, le=100_000)]


@dataclass(frozen=True)
class RowSum:
    """Rank each asset by the sum of its row of the lead-lag matrix."""

    def rank(self, found: LeadLag) -> Floats:
        scores: Floats = found.matrix.sum(axis=1)
        return scores


@dataclass(frozen=True)
class Ranked:
    """A method that detects, then keeps only the ranking."""

    detector: Detector
    ranker: Ranker = RowSum()

    @property
    def min_assets(self) -> int:
        return min_assets(self.detector)

    @property
    def min_bars(self) -> int:
        return min_bars(self.detector)

    def __call__(self, window: Window) -> Ranking:
        found = window.shared(
            ("lead-lag", id(self.detector)), lambda: detect(self.detector, window)
        )
        return ranking_of(found, self.ranker)


@dataclass(frozen=True)
class Study(Options):
    """What to compute, on which bars, and how often.

    Attributes:
        method: a detector, a clusterer, a function of a window, or None for the window alone.
        length: bars in the window.
        every: bars between refreshes, or "weekly" or "monthly" (on a period's first bar).
        excess: subtract the index's return, where there is an index.
        clip: the largest size of a return, after that subtraction. "auto" is 0.15 for bars of up
            to a day, 0.45 for weeks and 1.16 for months.
        opens: also give the window its `gaps`. The market must have opens.
        shortest: start once there are this many bars, and let the window grow to `length`.
    """

    method: Detector | Clusterer | Callable[[Window], Any] | None
    length: Length
    every: Schedule = 1
    excess: bool = False
    clip: Clip = None
    opens: bool = False
    shortest: Length | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.warm_up < min_bars(self.method):
            raise OptionError(
                f"The window is {self.warm_up} bars, but {name_of(self.method)} needs at least "
                f"{min_bars(self.method)} with these options. Lengthen the window."
            )

    @property
    def warm_up(self) -> int:
        """The bars in its first window."""
        return min(self.shortest or self.length, self.length)

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.length, self.excess, self.clip, self.opens, self.length - self.warm_up)

    @cached_property
    def compute(self) -> Callable[[Window], Any]:
        """The function from a window to the method's answer."""
        if isinstance(self.method, Detector):
            return partial(detect, self.method)
        if isinstance(self.method, Clusterer):
            return partial(cluster, self.method)
        return _nothing if self.method is None else partial(guarded, self.method, self.method)


def _nothing(window: Window) -> None:
    return None


def min_assets(method: object) -> int:
    return int(getattr(method, "min_assets", 1 if method is None else 2))


def min_bars(method: object) -> int:
    return int(getattr(method, "min_bars", 2))


def name_of(method: object) -> str:
    """What to call a method in a message."""
    inner = method.detector if isinstance(method, Ranked) else method
    return str(getattr(inner, "__name__", type(inner).__name__))


def detect(detector: Detector, window: Window) -> LeadLag:
    """Run a detector, and hold it to its protocol."""
    return _answer(detector, detector.detect, window, LeadLag)


def cluster(clusterer: Clusterer, window: Window) -> Clustering:
    """Run a clusterer, and hold it to its protocol."""
    return _answer(clusterer, clusterer.cluster, window, Clustering)


def ranking_of(found: LeadLag, ranker: Ranker = RowSum()) -> Ranking:
    """Scores, labels and a histogram of the lags."""
    return found.ranking(guarded(ranker, ranker.rank, found))


def guarded(plugin: object, call: Callable[..., Any], *arguments: object) -> Any:
    """Call a plugin on one thread; if it raises, say which plugin it was."""
    try:
        with single_threaded():
            return call(*arguments)
    except PluginError:
        raise
    except LagwiseError as error:
        raise type(error)(f"{name_of(plugin)}: {error}") from error
    except Exception as error:
        raise PluginError(f"{name_of(plugin)} raised {type(error).__name__}: {error}") from error


def _answer(method: object, call: Callable[[Window], T], window: Window, kind: type[T]) -> T:
    bars, assets = window.returns.shape
    if bars < min_bars(method) or assets < min_assets(method):
        raise DataError(
            f"{name_of(method)} needs at least {min_assets(method)} assets and {min_bars(method)} "
            f"bars with these options, and got {assets} and {bars}. Give more data or ask for less."
        )
    answer = guarded(method, call, window)
    if not isinstance(answer, kind):
        raise PluginError(
            f"{name_of(method)} returned {type(answer).__name__}, not a lw.{kind.__name__}."
        )
    if answer.assets != window.assets:
        raise PluginError(f"{name_of(method)} answered for other assets. Pass on `window.assets`.")
    return answer
