"""The first screen: what did this earn, and should I believe it?"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from lagwise.core.paths import without_folders
from lagwise.core.results.record import Appraisal, Provenance, Record
from lagwise.metrics.estimate import LEVEL, MIN_BARS
from lagwise.reports import draw, series
from lagwise.reports.blocks import Chart, Spec, Tile, Tiles, Tone, Verdict, Width, counted
from lagwise.reports.text import show

LOG_FROM = 10  # equity that spans this ratio is drawn on a log scale, which then has three ticks
MOSTLY = 0.5  # a run that is invested on fewer of its bars says so beside its figures
_TESTED = (
    *("sharpe", "annual_return", "volatility", "max_drawdown"),
    *("p_value", "placebo_p_value", "sharpe_gap", "gap_p_value", "cagr"),
)
_UNTESTED = ("total_return", "max_drawdown", "volatility")
_NET = {
    *("sharpe", "annual_return", "volatility", "max_drawdown", "cagr", "total_return"),
    *("unranked_sharpe", "best_sharpe"),
}
_DETAILS = {
    "max_drawdown": "from peak to trough",
    "p_value": "against no edge",
    "placebo_p_value": "against random rankings",
    "gap_p_value": "against no difference",
    "best_gap_p_value": "against no difference",
    "time_invested": "of all bars",
    "cagr": "compounded",
    "total_return": "compounded",
    "beta": "to the benchmark",
    "turnover": "times equity",
    "annual_cost": "of equity",
    "break_even_bps": "of the value traded",
    "naive_p_value": "ignoring the search",
    "spa_p_value": "allowing for the search",
    "best_placebo_p_value": "against random rankings",
    "deflated_sharpe": "above 0.95 is strong",
    "overfitting": "0.5 is chance",
}


def facts(provenance: Provenance, swept: Collection[str] = ()) -> list[str]:
    """The methods, less any that were swept, and the data that they ran on."""
    strategy, data = provenance.scenario.get("strategy", {}), provenance.data
    parts = {"strategy": strategy} | {f"strategy.{key}": part for key, part in strategy.items()}
    fixed = [part for key, part in parts.items() if not {key, f"{key}.name"} & set(swept)]
    names = [
        without_folders(part["name"]) for part in fixed if isinstance(part, dict) and "name" in part
    ]
    assets = [counted(data["assets"], "asset")] if strategy else []
    return [*names, *assets, counted(data["bars"], "bar"), f"{data['first']} to {data['last']}"]


def warnings(met: Iterable[str], provenance: Provenance) -> list[str]:
    """What the run met and what looks wrong in the data, in turn, so the worst of each shows."""
    ranked = [*enumerate(met), *enumerate(provenance.findings)]
    return [line for _, line in sorted(ranked, key=lambda pair: pair[0])]


def verdict(record: Record, appraisal: Appraisal) -> Verdict:
    figures = appraisal.metrics
    tone: Tone = "plain"
    tested = len(record.invested(record.ledger)) >= MIN_BARS and not math.isnan(figures["p_value"])
    if record.ruined or "look-ahead" in appraisal.doubts or (tested and figures["sharpe"] <= 0):
        tone = "bad"
    elif tested:
        doubted = figures["p_value"] > LEVEL or figures.get("placebo_p_value", 0) > LEVEL
        tone = "unsure" if doubted or appraisal.doubts else "good"
    return Verdict(appraisal.verdict, tone)


def earnings(record: Record, appraisal: Appraisal) -> Tiles:
    """After a ruin or a few bars, a fine Sharpe ratio in large type would belie the verdict."""
    idle = ("time_invested",) if appraisal.metrics.get("time_invested", 1.0) < MOSTLY else ()
    untested = record.ruined or len(record.invested(record.ledger)) < MIN_BARS
    keys = (*_UNTESTED, *idle) if untested else (*_TESTED[:4], *idle, *_TESTED[4:])
    return tiles(appraisal, keys, 6 + len(idle), traded="turnover" in appraisal.metrics)


def tiles(appraisal: Appraisal, keys: Iterable[str], most: int = 6, traded: bool = True) -> Tiles:
    """The first few of these metrics that are defined. Only what was `traded` has known costs."""
    known = [key for key in keys if math.isfinite(appraisal.metrics.get(key, math.nan))]
    return Tiles([_tile(appraisal, key, traded) for key in known[:most]])


def _tile(appraisal: Appraisal, key: str, traded: bool) -> Tile:
    label, style, text = appraisal.definitions[key]
    ends = " to ".join(show(end, style) for end in appraisal.intervals.get(key, ()))
    unbroken = ends.replace(" ", "\N{NO-BREAK SPACE}")
    detail = f"95% interval {unbroken}" if ends else _DETAILS.get(key, "")
    if traded and key in _NET:
        detail = ", ".join(filter(None, ("after costs", detail)))
    return Tile(label, show(appraisal.metrics[key], style), detail, text, key)


def equity(record: Record, series_name: str | None = None) -> Iterator[Chart]:
    """A series from elsewhere goes by its name, and has no costs to tell net from gross."""
    books = series.equity(record, record.ledger[["net", "gross"]])
    if books.empty:
        return
    traces, note = [], ""
    if not record.placebo.empty:
        draws = series.equity(record, record.placebo)  # on a long run, with fewer rows
        low, high = (
            pd.Series(end, draws.index) for end in np.quantile(draws, [0.05, 0.95], axis=1)
        )
        traces += draw.band(low, high, "Placebo", draw.GREY)
        note = (
            "The band holds the middle 90% of random rankings, before costs: set it against gross."
        )
    for name, index in index_equity(record, books["net"]):
        traces.append(draw.line(index, name, draw.ORANGE, 1.1))
    if series_name is None:
        traces.append(draw.line(books["gross"], "Gross", draw.SKY, 1.2, legendrank=2))
    traces.append(draw.line(books["net"], series_name or "Net", width=2, legendrank=1))
    yield growth_chart("equity", "Equity", note, traces, "wide")


def index_equity(
    record: Record, net: "pd.Series[float]"
) -> Iterator[tuple[str, "pd.Series[float]"]]:
    """The index, if there is one, starting level with `net` on the first date that they share."""
    for name in record.index.columns:
        returns = record.index[[name]].reindex(record.ledger.index)
        first, last = returns[name].first_valid_index(), returns[name].last_valid_index()
        returns[returns.index <= record.start] = 0.0
        growth = series.equity(record, returns)[name]
        if last is not None:  # a flat line where it has no values would be an invention
            start = max(0, int(growth.index.searchsorted(first)) - 1)
            yield name, (net.iloc[start] * growth.iloc[start:]).loc[:last]


def growth_chart(name: str, title: str, note: str, traces: Sequence[Spec], width: Width) -> Chart:
    values = np.concatenate([trace["y"] for trace in traces])
    low, high = np.nanmin(values), np.nanmax(values)
    y = draw.axis("Growth of 1")
    if low > 0 and high / low > LOG_FROM:
        ticks = {"tickformat": ",.4~g", "dtick": "D2"} if high / low < 1e3 else {"nticks": 8}
        y = draw.axis("Growth of 1, log scale", type="log", exponentformat="power", **ticks)
    return Chart(name, title, note, traces, draw.layout(draw.date_axis(), y), width, 340)


def placebo(draws: Sequence[float], real: float, note: str) -> Iterator[Chart]:
    """Where the real Sharpe ratio before costs falls among those of the placebo."""
    ratios = [ratio for ratio in draws if math.isfinite(ratio)]
    if not ratios or not math.isfinite(real):
        return
    low, high = min(*ratios, real), max(*ratios, real)
    margin = 0.08 * (high - low) + 0.01
    bins = int(
        np.clip(25 * np.ptp(ratios) / (high - low + margin), 5, 5 + min(15, len(ratios) // 6))
    )
    x = draw.axis("Sharpe ratio before costs", range=[low - margin, high + margin], showgrid=False)
    mark = draw.rule("x", real, f"Real: {show(real)}", draw.BLUE)
    mark["line"] |= {"width": 2.5, "dash": "solid"}
    layout = draw.layout(
        x | {"zeroline": False}, draw.axis("Draws"), shapes=[mark], showlegend=True
    )
    traces = [draw.histogram(ratios, bins, "Placebo", draw.GREY)]
    yield Chart("placebo", "Against the placebo", note, traces, layout, "third", 340)
