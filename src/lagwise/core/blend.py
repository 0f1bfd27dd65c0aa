"""Several strategies in one account."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from lagwise.core.decision import Context
from lagwise.core.errors import OptionError, PluginError
from lagwise.core.options import Options, Positive
from lagwise.core.plan import Plan, Setting, Sizing
from lagwise.core.protocols import Strategy
from lagwise.core.study import Study

REST = "sizing and timing"  # what the parts of a blend leave unexplained


@dataclass(frozen=True)
class Part(Options):
    """One strategy of a blend.

    Attributes:
        sizing: its own, as if it had the whole account.
        share: its weight in the blend, relative to the others'.
    """

    strategy: Strategy
    sizing: Sizing = field(default_factory=Sizing)
    share: Positive = 1.0


def _as_parts(given: Any) -> Any:
    def part(one: Any) -> Any:
        if isinstance(one, Plan):
            return Part(one.strategy, one.sizing)
        return one if isinstance(one, Part | Mapping) else Part(one)

    return {name: part(one) for name, one in given.items()} if isinstance(given, Mapping) else given


@dataclass(frozen=True)
class Blend(Options):
    """Hold the weighted mean of several strategies' books, so that opposite trades cancel.

    Each part keeps a book on paper. Whenever one places an order, the account is told to hold the
    mean of what all the parts mean to hold. The plan's own sizing and limits then apply to that.

    Attributes:
        parts: by name, a strategy, or a `Part` or a `Plan` that gives it its own sizing.
        equal_risk: also divide each share by its part's trailing volatility.
    """

    parts: Annotated[Mapping[str, Part], BeforeValidator(_as_parts), Field(min_length=1)] = field(
        hash=False
    )
    equal_risk: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, part in self.parts.items():
            if isinstance(part.strategy, Blend) or name == REST:
                raise OptionError(
                    f'The part "{name}" is a blend itself, or has a reserved name. List each '
                    "strategy as a part under a name of its own."
                )

    @cached_property
    def studies(self) -> tuple[Study, ...]:
        return tuple(study for plan in self._plans() for study in plan.studies)

    @property
    def lookback(self) -> int:
        return max(int(getattr(part.strategy, "lookback", 0)) for part in self.parts.values())

    def suited(self, setting: Setting) -> Self:
        parts = {}
        for name, part in self.parts.items():
            plan = Plan(part.strategy, part.sizing, setting.execution)
            suited = plan.suited(setting.length, setting.periods_per_year)
            parts[name] = replace(part, strategy=suited.strategy)
        return replace(self, parts=parts)

    def check_market(self, assets: Any, times: Any) -> None:
        for part in self.parts.values():
            if check := getattr(part.strategy, "check_market", None):
                check(assets, times)

    def decide(self, context: Context) -> None:
        raise PluginError("a blend cannot be asked by another strategy. Give it to lw.Plan itself.")

    def _plans(self) -> list[Plan]:
        return [Plan(part.strategy, part.sizing) for part in self.parts.values()]
