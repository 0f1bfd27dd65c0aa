"""The declared kind is checked against the values, and never guessed from them."""

from dataclasses import replace

import numpy as np

from lagwise.core.arrays import Bools, Floats
from lagwise.core.clock import bars_per_year, stamp
from lagwise.core.errors import DataError, some
from lagwise.data.options import Kind, setting
from lagwise.data.panel import Panel

_CODES = (-99.99, -999.0, -9999.0)
_CRSP_CODES = (-44.0, -55.0, -66.0, -77.0, -88.0, -99.0)  # possible as percentages
_ENOUGH = 30  # values, before their typical size says anything
_CALLS = {"prices": "Market.from_prices", "returns": "Market.from_returns"}


def without_codes(panel: Panel, kind: Kind) -> Panel:
    """With NaN for the numbers that vendors write for a missing value."""
    if not np.fmin.reduce(panel.values, axis=None) <= max(_CRSP_CODES):
        return panel
    coded = np.isin(panel.values, _CODES + _CRSP_CODES * (kind in ("returns", "log-returns")))
    if not coded.any():
        return panel
    codes = some(f"{code:g}" for code in np.unique(panel.values[coded]))
    note = f"{coded.sum():,} values of {codes} are read as missing."
    return replace(panel, values=np.where(coded, np.nan, panel.values)).noting(note)


def checked_kind(panel: Panel, kind: Kind, option: str = "kind") -> Panel:
    """The panel as prices, or as simple returns in decimals; refused if it is not of `kind`."""
    values = panel.values
    if not len(values):
        return panel
    if (
        kind == "prices"
        and np.fmin.reduce(values, None) >= 0
        and np.fmax.reduce(values, None) < np.inf
    ):
        return panel
    lowest = np.fmin.reduce(values, axis=0)
    if np.isinf(lowest).any() or np.isinf(np.fmax.reduce(values, axis=None)):
        raise _at(panel, np.isinf(values), "it must be finite. Correct it or leave it empty.")

    def instead(other: Kind) -> str:
        call = f", or use {_CALLS[other]}" if other in _CALLS and option == "kind" else ""
        return f"set {setting(option, other)}{call}."

    if kind == "prices":
        if not (lowest < 0).any():  # there are no values at all
            return panel
        wrong = values[:, lowest < 0]
        if not _like_returns(wrong):
            raise _at(
                panel,
                values < 0,
                "a price cannot be negative here, since no return can be computed across it. Leave "
                f"the cell empty, which makes it missing, or begin later with {setting('start')}.",
            )
        percent = (lowest < -1).any() or _too_wild(wrong, panel)
        fix = instead("percent-returns" if percent else "returns")
        raise _at(panel, values < 0, f"these look like returns, not prices. If so, {fix}")
    if (priced := _price_like(values, lowest, kind)).any():
        raise _at(
            panel,
            priced & ~np.isnan(values),
            f"it is never negative, and looks like prices, not {kind}. If so, {instead('prices')}",
        )
    if kind == "percent-returns":
        if _too_quiet(values, panel):
            reason = (
                f"as percentages, these hardly move. If they are decimals, {instead('returns')}"
            )
            raise _at(panel, np.abs(values) > 0, reason)
        values = values / 100
    else:
        percent_fix = f"If these are percentages, {instead('percent-returns')}"
        if kind == "returns" and (lowest < -1).any():
            raise _at(panel, values < -1, f"a return cannot be below -1. {percent_fix}")
        if _too_wild(values, panel):
            reason = f"moves of this size are usual here, which is too large. {percent_fix}"
            raise _at(panel, np.abs(values) > 0.15, reason)
    if kind == "log-returns":
        if (values > 50).any():
            raise _at(panel, values > 50, "that is no log return. Correct it or leave it empty.")
        values = np.expm1(values)
    if kind == "percent-returns" and (lowest < -100).any():
        raise _at(
            panel, values < -1, "a return cannot be below -100%. Correct it or leave it empty."
        )
    return replace(panel, values=values)


def _like_returns(columns: Floats) -> bool:
    """Returns are often negative, and small or of quickly changing sign. A price seldom is."""
    series = columns.T[~np.isnan(columns.T)]
    size, flips = np.median(np.abs(series)), np.count_nonzero(np.diff(series < 0))
    changing = flips >= 0.2 * len(series) and (len(series) >= 20 or size < 5)
    return bool((series < 0).mean() >= 0.1 and (size < 1 or changing))


def _price_like(values: Floats, lowest: Floats, kind: Kind) -> Bools:
    """Columns that never fall below zero, and are too high or too smooth to be returns.

    A bill's yield is also positive and smooth, but it is small, and alone among its neighbours.
    """
    unit = 100 if kind == "percent-returns" else 1
    high, smooth = np.zeros((2, len(lowest)), bool)
    for column in np.flatnonzero(lowest >= 0):
        series = values[:, column]
        series = series[series > 0]
        if len(series) >= _ENOUGH:
            steady = np.abs(np.diff(series)).mean() < 0.5 * series.std()
            noisy = np.median(np.abs(np.diff(series, 2))) > 1e-9 * series.max()  # no ramp or steps
            smooth[column] = steady and noisy and series.max() > 1.01 * series.min()
            high[column] = np.median(series) > (0.05 if steady else 0.5) * unit
        elif len(series) >= 3:
            high[column] = series.min() > 0.5 * unit and np.ptp(series) < 0.5 * series.max()
    mostly = (high | smooth).sum() > 0.5 * (~np.isnan(lowest)).sum()
    return np.asarray(high | smooth if mostly else high)


def _moves(values: Floats) -> Floats:
    """The sizes of up to some thousand moves."""
    sample = np.abs(values[:: 1 + len(values) // 200, :: 1 + values.shape[1] // 200])
    return sample[sample > 0]


def _too_wild(values: Floats, panel: Panel) -> bool:
    """No market's median move is 15% a day, 20% a week or 30% a month."""
    moves, periods = _moves(values), bars_per_year(panel.times)
    limit = 0.15 if periods > 52 else 0.2 if periods > 12 else 0.3 * (12 / periods) ** 0.5
    return len(moves) >= _ENOUGH and bool(np.median(moves) > limit)


def _too_quiet(percent: Floats, panel: Panel) -> bool:
    """Whether even the larger moves would make a volatility under 1% a year."""
    moves = _moves(percent)
    if len(moves) < _ENOUGH or moves.max() > 1:
        return False
    return bool(np.quantile(moves, 0.68) * bars_per_year(panel.times) ** 0.5 < 1)


def _at(panel: Panel, wrong: Bools, reason: str) -> DataError:
    row, column = np.unravel_index(wrong.argmax(), wrong.shape)
    value, when = panel.values[row, column], stamp(panel.times[int(row)])
    return DataError(f'"{panel.names[column]}" is {value:g} on {when}; {reason}')
