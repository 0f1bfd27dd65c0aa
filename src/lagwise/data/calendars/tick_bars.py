"""Ticks become bars."""

from dataclasses import replace

from lagwise.data.calendars.merging import merged
from lagwise.data.calendars.resampling import resampled
from lagwise.data.options import DataOptions
from lagwise.data.panel import Panel
from lagwise.data.ticks import Ticks


def tick_bars(ticks: Ticks, period: str, options: DataOptions) -> Panel:
    """Each tick is taken for a bar of no length, and these are made longer."""
    panels = []
    for name, series in ticks.series.items():
        times, price = ticks.stamps(series.times), series.price[:, None]
        panel = Panel(times, (name,), price, open=price, high=price, low=price)
        if series.size is not None:
            size = series.size[:, None]
            panel = replace(panel, volume=size, traded=size * price if options.top else None)
        if series.bid is not None and series.ask is not None:
            spread = 2 * (series.ask - series.bid) / (series.ask + series.bid)
            panel = replace(panel, spread=spread[:, None])
        panels.append(resampled(panel, times, period, prices=True))
    return merged(panels, options).noting(
        *ticks.notes,
        f"The bars are made from {len(ticks):,} ticks. An asset with no tick in an interval has "
        "no price there, and an interval with no tick at all has no bar.",
    )
