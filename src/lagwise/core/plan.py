"""A plan: what to trade, how much of it, and at what price in delay and costs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import pandas as pd
from pydantic import BeforeValidator, Field

from lagwise.core.errors import OptionError, PluginError
from lagwise.core.options import File, Fraction, NonNegative, Options, Positive, Whole
from lagwise.core.protocols import Clusterer, Strategy
from lagwise.core.study import Study, name_of

Bars = Annotated[int, Field(ge=1, le=1_000)]
BasisPoints = Annotated[float, Field(ge=0, lt=10_000)]
Spreads = Mapping[str, BasisPoints] | BasisPoints | Literal["estimate"]
YearlyRate = Annotated[float, Field(gt=-1, le=1)]


def _as_text(groups: Any) -> Any:
    named = isinstance(groups, Mapping | pd.Series)
    return {str(k): str(v) for k, v in groups.items() if not pd.isna(v)} if named else groups


Groups = Annotated[Mapping[str, str], BeforeValidator(_as_text)]


@dataclass(frozen=True)
class Sizing(Options):
    """How targets become orders. The defaults take targets as they are.

    Attributes:
        hold: hold each target this many bars, as overlapping tranches of equal size.
        vol_target: yearly volatility to aim for, such as 0.15. The scale comes from the unscaled
            book's past returns, and the book stays flat until there are `vol_warmup` of them.
            For expected returns it is the volatility if trading were free, and 0.1 if not given.
        vol_span: span, in bars, of the exponential average of those squared returns.
        vol_floor: the least yearly volatility that the estimate may take.
        max_leverage: the most gross exposure that an order may ask for.
        no_trade_band: leave a position alone while it is within this fraction of its target.
        max_weight: the most of equity in any one asset, long or short, after any fill. The index
            is exempt.
        neutral: "dollar" keeps longs and shorts equal, "beta" keeps the book's trailing beta at
            zero, and groups keep longs and shorts equal in each: a mapping from asset to group, a
            file of them, or a clusterer, which is run on the last 252 bars every 21.
        long_only: hold nothing short.
    """

    hold: Bars = 1
    vol_target: Annotated[float, Field(gt=0, le=2)] | None = None
    vol_span: Annotated[int, Field(ge=2)] = 63
    vol_warmup: Annotated[int, Field(ge=2)] = 21
    vol_floor: Positive = 0.01
    max_leverage: Positive = 10.0
    no_trade_band: Annotated[float, Field(ge=0, lt=1)] = 0.0
    max_weight: Positive | None = None
    neutral: Literal["dollar", "beta"] | Groups | File | Clusterer | None = field(
        default=None, hash=False
    )
    long_only: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.long_only and self.neutral:
            raise OptionError(
                "sizing.long_only and sizing.neutral are both set, but a neutral book needs short "
                "positions. Leave one out."
            )


@dataclass(frozen=True)
class Execution(Options):
    """When orders fill, and what trading and holding cost.

    Attributes:
        delay: bars from a decision to its fill. At 0 it fills at the close that gave the signal.
        cost_bps: basis points of the value traded.
        spread_bps: the bid-ask spread, of which a trade pays half: one figure, one by asset, or
            "estimate" for the quoted spread, or else one estimated from past bars.
        impact: a trade pays `impact * volatility * sqrt(value / usual value traded)` of its value.
        capital: starting equity, in the currency of the prices. Impact and
            `max_participation` depend on it.
        borrow_rate: yearly fee on short positions, such as 0.005.
        financing_rate: yearly interest on borrowed cash, when net exposure is above 1.
        cash_rate: yearly interest earned on idle cash, from the first position on. With
            "risk-free" it is the market's own rate, and borrowing costs that plus `financing_rate`.
        fill: at the "close" or the "open" of the bar `delay` bars on.
        max_participation: the most of a bar's traded value that a fill may take. The rest of the
            order is left unfilled.
    """

    delay: Annotated[int, Field(ge=0, le=1_000)] = 1
    cost_bps: BasisPoints = 2.0
    spread_bps: Spreads = field(default_factory=dict, hash=False)
    impact: NonNegative = 0.0
    capital: Positive = 1_000_000.0
    borrow_rate: Annotated[float, Field(ge=0, le=1)] = 0.0
    financing_rate: YearlyRate = 0.0
    cash_rate: YearlyRate | Literal["risk-free"] = 0.0
    fill: Literal["close", "open"] = "close"
    max_participation: Fraction | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fill == "open" and not self.delay:
            raise OptionError(
                'execution.fill is "open" and execution.delay is 0, but a bar\'s open comes before '
                "the close that gives the signal. Set execution.delay to 1 for the next open."
            )


class Setting(NamedTuple):
    """What a strategy may know before the first bar, to choose its defaults.

    Attributes:
        length: of a bar; None if a stream does not say.
        periods_per_year: at the start; None if a stream does not say.
    """

    length: pd.Timedelta | None
    periods_per_year: float | None
    sizing: Sizing
    execution: Execution


@dataclass(frozen=True)
class Plan(Options):
    """Everything about a run except the market.

    Attributes:
        placebo: draws in which a study's answer, or the strategy's scores, go to the wrong assets;
            0 turns it off.
        seed: of those draws.
        ladders: also run the plan at other delays, costs and capitals, and run its control.
        risk_free: the yearly rate that the Sharpe and Sortino ratios are measured against.
    """

    strategy: Strategy
    sizing: Sizing = field(default_factory=Sizing)
    execution: Execution = field(default_factory=Execution)
    placebo: Annotated[int, Field(ge=0, le=9_999)] = 99
    seed: Whole = 0
    ladders: bool = True
    risk_free: YearlyRate = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.optimises and self.sizing.hold > 1:
            raise OptionError(
                f"sizing.hold is {self.sizing.hold}, but {name_of(self.strategy)} gives expected "
                "returns, and costs decide how long those are held. Set sizing.hold to 1."
            )

    @property
    def optimises(self) -> bool:
        """Whether the strategy answers with expected returns."""
        return bool(getattr(self.strategy, "expects_returns", False))

    @cached_property
    def studies(self) -> tuple[Study, ...]:
        studies = getattr(self.strategy, "studies", ())
        if not isinstance(studies, tuple | list) or not all(isinstance(s, Study) for s in studies):
            raise PluginError(
                f"{name_of(self.strategy)}.studies is a {type(studies).__name__}; "
                "it must be a tuple of lw.Study objects."
            )
        return tuple(studies)

    def suited(self, length: pd.Timedelta | None, periods_per_year: float | None) -> Self:
        """With the strategy's defaults chosen for these bars."""
        if (suited := getattr(self.strategy, "suited", None)) is None:
            return self
        setting = Setting(length, periods_per_year, self.sizing, self.execution)
        return replace(self, strategy=suited(setting))
