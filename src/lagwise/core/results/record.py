"""What a run did, and what is made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Record:
    """What a run did. Frames have a row per bar unless they say otherwise; absent ones are empty.

    Attributes:
        ledger: `gross`, `net` and `turnover`, as fractions of the equity before each bar.
        costs: a column per cost, in the same unit; `net` is `gross` less their sum.
        start: the close of the first fill; None if the plan never traded.
        control: a short name for the rule in `unranked`, such as "equal weight".
        no_placebo: why no placebo ran though draws were asked for, as a clause with no full stop.
        delay: bars from a decision to its fill; None if that is not known.
        weights: held after each close. A hedge is the index's column.
        exposure: one column: the sum of the sizes of those weights.
        pending: the orders that are still on their way at the last bar.
        contributions: one row, `pnl`: each asset's part of the sum of gross returns.
        index: the index's returns, as one column.
        risk_free: one column, the rate of each bar; empty if it is the plan's constant.
        placebo: gross returns, a column per draw. A long run has fewer rows, and a sweep none.
        draws: a row per placebo draw: the count (`bars`), `sum` and sum of `squares` of its gross
            returns above the risk-free rate, over the bars that `invested` gives.
        by_delay: net returns, a column per delay in bars.
        by_cost: net returns, a column per cost in basis points.
        by_capital: net returns, a column per starting capital.
        parts: gross returns, a column per part of a blend.
        unranked: `gross` and `net` of the control: the rule with no ranking, or equal weight.
        own_history: the same of the rule on each traded asset's own past, in place of its leaders'.
        skill_by_bar: forecasts against the first return that they earned, as the sums that
            `core.results.skill` names. `skill_by_asset` has a row per asset.
        skill_by_horizon: the same with a row per span of the forecast's horizon.
        calibration: the `count` of forecasts, and the sums of `forecast` and `realised` returns
            over the whole horizon, in rising bins of the forecast.
        scores: a row per refresh of the study; NaN where an asset was not eligible.
        labels: the same for clusters; -1 where an asset was in none.
        risk: the same for an allocator's shares of variance.
        lags: one row, `pairs`: how often each lag in bars (the columns) was found, either way.
        answers: a study's further values per asset, by name, each with a row per refresh.
        ranks: of given scores. `ic` by date and horizon, mean returns of `quantiles` by horizon,
            those `held` until the next row by date and quantile, and `turnover` by date.
    """

    ledger: pd.DataFrame
    costs: pd.DataFrame
    periods_per_year: float
    start: pd.Timestamp | None
    ruined: bool = False
    warnings: tuple[str, ...] = ()
    weights: pd.DataFrame = field(default_factory=pd.DataFrame)
    contributions: pd.DataFrame = field(default_factory=pd.DataFrame)
    index: pd.DataFrame = field(default_factory=pd.DataFrame)
    placebo: pd.DataFrame = field(default_factory=pd.DataFrame)
    by_delay: pd.DataFrame = field(default_factory=pd.DataFrame)
    by_cost: pd.DataFrame = field(default_factory=pd.DataFrame)
    unranked: pd.DataFrame = field(default_factory=pd.DataFrame)
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    risk: pd.DataFrame = field(default_factory=pd.DataFrame)
    lags: pd.DataFrame = field(default_factory=pd.DataFrame)
    control: str = ""
    no_placebo: str = ""
    delay: int | None = None
    exposure: pd.DataFrame = field(default_factory=pd.DataFrame)
    pending: pd.DataFrame = field(default_factory=pd.DataFrame)
    risk_free: pd.DataFrame = field(default_factory=pd.DataFrame)
    draws: pd.DataFrame = field(default_factory=pd.DataFrame)
    by_capital: pd.DataFrame = field(default_factory=pd.DataFrame)
    parts: pd.DataFrame = field(default_factory=pd.DataFrame)
    answers: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    ranks: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    own_history: pd.DataFrame = field(default_factory=pd.DataFrame)
    skill_by_bar: pd.DataFrame = field(default_factory=pd.DataFrame)
    skill_by_asset: pd.DataFrame = field(default_factory=pd.DataFrame)
    skill_by_horizon: pd.DataFrame = field(default_factory=pd.DataFrame)
    calibration: pd.DataFrame = field(default_factory=pd.DataFrame)

    def invested(self, returns: pd.DataFrame) -> pd.DataFrame:
        """The bars that metrics cover: those after the first fill, whose cost joins the first."""
        if self.start is None or returns.empty:
            return returns.iloc[:0]
        first = int(returns.index.searchsorted(self.start, side="right"))
        values = returns.to_numpy(dtype=float)
        live = values[first:].copy()
        entry = np.prod(1 + values[:first], axis=0) - 1
        live[:1] += entry * (1 + live[:1])
        return pd.DataFrame(live, index=returns.index[first:], columns=returns.columns, copy=False)


class Definition(NamedTuple):
    """How to show a metric."""

    label: str
    style: Literal["number", "percent", "p", "fine", "whole"]  # "fine" has three decimals
    text: str


@dataclass(frozen=True, eq=False)
class Appraisal:
    """What a run earned, and whether to believe it.

    Attributes:
        metrics: by key; NaN where undefined.
        definitions: by the same keys.
        verdict: the answer in plain words.
        intervals: 95% intervals of the headline metrics.
        paper: the paper's twelve figures, on gross returns rescaled after the fact to 15% a year.
        placebo_sharpes: the gross Sharpe ratio of each draw.
        sharpe_by_delay: net Sharpe ratio by delay in bars.
        sharpe_by_cost: net Sharpe ratio by cost in basis points.
        sharpe_by_capital: net Sharpe ratio by starting capital, within the volume traded.
        doubts: the verdict's sentences that speak against the result, by a fixed word such as
            "placebo", "borderline", "inverted", "uninvested", "fill", "untradable" or
            "look-ahead".
    """

    metrics: Mapping[str, float]
    definitions: Mapping[str, Definition]
    verdict: str
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    paper: Mapping[str, float] = field(default_factory=dict)
    placebo_sharpes: tuple[float, ...] = ()
    sharpe_by_delay: Mapping[int, float] = field(default_factory=dict)
    sharpe_by_cost: Mapping[float, float] = field(default_factory=dict)
    doubts: Mapping[str, str] = field(default_factory=dict)
    sharpe_by_capital: Mapping[float, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Provenance:
    """Where a result came from.

    Attributes:
        title: the scenario's or the market's name.
        scenario: every setting, resolved, as nested tables with a scenario file's keys.
        data: `hash`, `first`, `last`, `bars` and `assets` of the market.
        versions: of lagwise and the libraries that it computes with.
        notes: how the data was read.
        findings: what looks wrong in it, worst first.
    """

    title: str
    scenario: Mapping[str, Any]
    data: Mapping[str, Any]
    versions: Mapping[str, str]
    notes: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
