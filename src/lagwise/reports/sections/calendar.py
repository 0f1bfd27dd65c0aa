"""Returns by the calendar: months and years, or hours and days."""

import calendar
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from lagwise.core.clock import is_intraday
from lagwise.reports import draw, series
from lagwise.reports.blocks import Chart, Spec, Width
from lagwise.reports.text import show

MOST_DAYS = 62  # that each get a row
_YEAR, _DAY = "%Y", "%Y-%m-%d"


def charts(net: "pd.Series[float]", index: "pd.Series[float] | None") -> Iterator[Chart]:
    """`index` has the same bars as `net`."""
    times = pd.DatetimeIndex(net.index)
    if by_day(times):
        days = series.periods(times, _DAY)
        table = series.compounded(net, [days, times.hour]).unstack()
        yield _grid("hourly", "Hourly returns", table, "Hour", "Day")
    else:
        table = series.compounded(net, [times.year, times.month]).unstack()
        table = table.reindex(columns=range(1, 13)).set_axis(calendar.month_abbr[1:], axis=1)
        yield _grid("monthly", "Monthly returns", table, "Month", "Year")
    yield _beside_index(net, index, by_day(times))
    if is_intraday(times) and not by_day(times):
        yield from _day_and_hour(net, times)


def by_day(times: pd.DatetimeIndex) -> bool:
    """Whether a run is better told in days and hours than in years and months."""
    return is_intraday(times) and times.tz_localize(None).normalize().nunique() <= MOST_DAYS


def totals(returns: "pd.Series[float]", daily: bool) -> "pd.Series[float]":
    """Of each day, or of each year."""
    times = pd.DatetimeIndex(returns.index)
    return series.compounded(returns, [series.periods(times, _DAY if daily else _YEAR)])


def bars(
    table: pd.DataFrame, colours: Sequence[str], daily: bool, note: str, width: Width
) -> Chart:
    """A bar for each column of `totals`, with its figure."""
    name, period = ("daily", "Day") if daily else ("yearly", "Year")
    traces = []
    for (label, values), colour in zip(table.items(), colours, strict=True):
        figures = [show(value, "percent") if np.isfinite(value) else "" for value in values]
        written: Spec = {"text": figures, "textposition": "outside", "textfont": {"size": 9}}
        written |= {"constraintext": "none", "cliponaxis": False, "hovertemplate": "%{x}"}
        places = np.arange(len(table))
        traces.append(draw.bars(values, places, label, colour, orientation="h", **written))
    y = draw.named_axis(period, list(table.index), range=[len(table) - 0.5, -0.5])
    low, high = (float(pick(table.fillna(0).to_numpy(), initial=0)) for pick in (np.min, np.max))
    room = 0.24 * (high - low) or 0.01  # for the figures
    x = draw.axis("Return", percent=True, range=[low - room * (low < 0), high + room])
    layout = draw.layout(x, y, hovermode="y unified", showlegend=len(traces) > 1)
    height = max(_height(len(table)), 70 + 12 * table.size)
    return Chart(name, f"{name.capitalize()} returns", note, traces, layout, width, height)


def _beside_index(net: "pd.Series[float]", index: "pd.Series[float] | None", daily: bool) -> Chart:
    table, note = totals(net, daily).to_frame(), "The first and last may be partial."
    if index is not None and index.notna().any():
        shared = slice(index.first_valid_index(), index.last_valid_index())
        own, other = (totals(returns.loc[shared], daily) for returns in (net, index))
        table.loc[own.index] = own.to_frame()
        table = pd.concat([table, other], axis=1)
        if len(net.loc[shared]) < len(net):
            span = f"{show(shared.start)} to {show(shared.stop)}"
            note += f" Where there are two bars, both cover only what {index.name} does: {span}."
    return bars(table, (draw.BLUE, draw.ORANGE)[: table.shape[1]], daily, note, "third")


def _day_and_hour(net: "pd.Series[float]", times: pd.DatetimeIndex) -> Iterator[Chart]:
    """Of an intraday run with too many days for a row each."""
    days = series.compounded(net, [times.tz_localize(None).normalize()])
    traces = [draw.line(days, net.name, width=0.8)]
    layout = draw.over_time("Return of one day", percent=True)
    yield Chart("daily", "Daily returns", "Compounded.", traces, layout, "third", 290)
    table = net.groupby([times.day_of_week, times.hour]).sum().unstack()
    table.index = pd.Index([calendar.day_abbr[day] for day in table.index])
    note = "Summed over the whole run, in percent."
    yield _grid("hourly", "Returns by weekday and hour", table, "Hour", "Weekday", note)


def _grid(
    name: str,
    title: str,
    table: pd.DataFrame,
    x: str,
    y: str,
    note: str = "Compounded, in percent.",
) -> Chart:
    sizes = 100 * table.abs()
    limit = float(np.nanquantile(sizes, 0.98))  # one wild month must not bleach the rest
    digits = 0 if np.nanmax(sizes) >= 100 else 1 if limit >= 1 else 2

    def hover(row: object, column: object, value: float) -> str:
        return f"{f'{row}, {column:02}:00' if x == 'Hour' else f'{column} {row}'}: {value:z,.2f}%"

    traces, layout = draw.grid(100 * table, x, y, digits, limit, hover)
    traces[0]["textfont"] = {"size": 10}
    note += " An hour holds the bars that are stamped in it." * (x == "Hour")
    return Chart(name, title, note, traces, layout, "wide", _height(len(table)))


def _height(rows: int) -> int:
    return 70 + max(24 * rows, min(34 * rows, 240), 80)
