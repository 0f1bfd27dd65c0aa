"""A risk-free rate that varies, from a column or from a file of its own."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lagwise.core.clock import bars_per_year, is_intraday, stamp
from lagwise.core.errors import DataError, OptionError, some
from lagwise.data.calendars.joining import aligned
from lagwise.data.calendars.merging import merged
from lagwise.data.calendars.part import Part
from lagwise.data.calendars.periods import DAY, local_days
from lagwise.data.market import Market
from lagwise.data.options import DataOptions, Kind, setting
from lagwise.data.panel import Panel
from lagwise.data.rates import bar_rates
from lagwise.data.reading.kinds import without_codes
from lagwise.data.sources import Source, is_file, panels_in

_UNCOVERED = 93 * DAY  # at either end of the market
_PLAUSIBLE = (-0.1, 0.5)  # a year


def with_risk_free(
    market: Market, first: int, source: Source, name: str, options: DataOptions
) -> Market:
    """Each bar gets the last rate known before it began. Bars from `first` on must be covered."""
    rates, times = _yearly_rates(source, name, options), market.times
    days = local_days(times)
    uncovered = {"start": rates.index[0] - days[first], "end": days[-1] - rates.index[-1]}
    for end, length in uncovered.items():
        if length > _UNCOVERED:
            raise DataError(
                f"The risk-free rate runs from {stamp(rates.index[0])} to "
                f"{stamp(rates.index[-1])}, and the market from {stamp(days[first])} to "
                f"{stamp(days[-1])}. Give more of the rate, or set {setting(end)}."
            )
    if is_intraday(times):  # a day's rate is known once that day is over
        rates = rates.shift(1, freq=DAY)
    nothing = pd.Series([0.0], [min(days[0], rates.index[0]) - DAY])  # until the first is known
    known = bar_rates(pd.concat([nothing, rates]), times, periods=1)
    note = (
        f"The risk-free rate is from {Path(name).name if is_file(name) else name}: "
        f"{known[first:].min():.2%} to {known[first:].max():.2%} a year."
    )
    return replace(market, risk_free=known, notes=(*market.notes, note))


def _yearly_rates(source: Source, name: str, options: DataOptions) -> "pd.Series[float]":
    """As decimals, by the day on which each was known."""
    unit = options.risk_free_unit or ""
    kind: Kind = "percent-returns" if unit.endswith("percent") else "returns"
    panel = without_codes(_column(source, name, replace(options, kind=kind)), "prices")
    panel = panel.rows(~np.isnan(panel.values[:, 0]))
    if not len(panel.times):
        raise DataError(f'The risk-free rate, "{name}", has no numbers. Give another.')
    given = panel.values[:, 0]
    if not unit:
        raise OptionError(
            f"The risk-free rate runs from {given.min():g} to {given.max():g}, which could be in "
            f"several units. Say which, as in {setting('risk_free_unit', 'yearly-percent')}; or "
            '"yearly-decimal"; or, for the return over each bar, "bar-percent" or "bar-decimal".'
        )
    panel = replace(panel, values=panel.values / (100 if kind == "percent-returns" else 1))
    if unit.startswith("bar"):
        with np.errstate(all="ignore"):
            panel = replace(panel, values=(1 + panel.values) ** bars_per_year(panel.times) - 1)
    if (wrong := ~((panel.values > _PLAUSIBLE[0]) & (panel.values < _PLAUSIBLE[1]))).any():
        row = int(wrong.argmax())
        raise DataError(
            f'The risk-free rate is {given[row]:g} on {stamp(panel.times[row])}. As "{unit}" that '
            f"is not between -10% and 50% a year. Correct it, or {setting('risk_free_unit')}."
        )
    part = Part.of(panel, name, prices=True)
    (panel,) = aligned([part], "daily" if part.intraday else None, "start")
    return pd.Series(panel.values[:, 0], panel.times)


def _column(source: Source, name: str, options: DataOptions) -> Panel:
    """A file's only series; or the source's, which may be an asset or a field of every asset."""
    if is_file(name):
        shared = ("kind", "decimal", "day_first", "encoding", "timezone")
        own = DataOptions(**{key: getattr(options, key) for key in shared})
        panel = merged(panels_in(name, own)[0], own)
        if "RF" in panel.names:  # as among Kenneth French's factors
            return panel.columns(np.array(panel.names) == "RF")
        if len(panel.names) > 1:
            raise DataError(f"The risk-free file holds {some(panel.names)}. Give the rate alone.")
        return panel
    panels = panels_in(source, options)[0]
    if named := [p.columns(np.array(p.names) == name) for p in panels if name in p.names]:
        return merged(named, options)
    try:
        panel = merged(panels_in(source, replace(options, column=name))[0], options)
    except (DataError, OptionError):
        raise OptionError(
            f'data.risk_free is "{name}", which is neither a column nor a file. Check its spelling.'
        ) from None
    return Panel(panel.times, (name,), np.fmax.reduce(panel.values, axis=1, keepdims=True))
