"""The page of `lagwise pair`: does one series lead another?"""

import numpy as np
import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.results.pair import PairLead, lag_text
from lagwise.reports import draw
from lagwise.reports.blocks import Block, Chart, Notes, Section, Spec, Table, Tile, Tiles, Verdict
from lagwise.reports.page import Page
from lagwise.reports.text import show

_BETA = "The follower's move after a move of 1 in the leader, beyond what its own past says."
_P = "The chance of as strong a response where there is none, allowing for the lags tried."


def pair_page(found: PairLead) -> Page:
    level = f"{100 * (1 - found.alpha):g}%"
    low, high = (f"{end:z.{found.digits}f}" for end in found.interval)
    tiles = [
        Tile("Lag", lag_text(found.lag), "where the response is strongest"),
        Tile("Beta", f"{found.beta:z.{found.digits}f}", f"{level}: {low} to {high}", _BETA),
        Tile(
            "p-value", show(found.p_value, "p"), f"reverse: {show(found.reverse_p_value, 'p')}", _P
        ),
        Tile(
            "Catch-up",
            f"{show(found.reachable_bps)} bps",
            "after the open; " * (found.beta_after_open is not None)
            + f"a round trip costs {2 * found.cost_bps:,.3g}",
            "The follower's move after a typical move of the leader, in basis points. Where "
            "opens are known, only the part after its next open counts.",
        ),
    ]
    opening: list[Block] = [
        Verdict(found.verdict, "good" if found.leads else "unsure"),
        Tiles(tiles),
        Notes(found.notes),
        _correlations(found, level),
        _history(found, level),
    ]
    counted = "ticks" if isinstance(found.lag, pd.Timedelta) else "bars"
    facts = [found.title, f"{stamp(found.first)} to {stamp(found.last)}"]
    return Page(
        "A pair",
        f"Does {found.leader} lead {found.follower}?",
        [*facts, f"{found.observations:,} {counted}"],
        [Section("", opening), Section("Both directions", [_directions(found)])],
    )


def _correlations(found: PairLead, level: str) -> Chart:
    frame, unit = found.correlations, "bars"
    if isinstance(frame.index, pd.TimedeltaIndex):
        unit = lag_text(frame.index.max() / 4).split()[-1]
        frame = frame.set_axis(frame.index / pd.Timedelta(f"1{unit}"))
    values, name = frame["correlation"], f"{level} band without a lead"
    note = f"Right of zero, {found.leader} moves first. Outside the band is more than chance."
    if unit == "bars":
        # Series that move together would dwarf every other lag.
        note += f" At the same bar, left out here, it is {show(values[0])}."
        frame, values = frame.drop(index=0), values.drop(index=0)
        outside = (values < frame["low"]) | (values > frame["high"])
        colours = np.where(outside, draw.BLUE, draw.GREY).tolist()
        shown = draw.bars(values.index, values, "Correlation", colours, showlegend=False)
    else:
        shown = draw.line(values, "Correlation")
    traces = [*draw.band(frame["low"], frame["high"], name, draw.GREY), shown]
    axes = draw.layout(draw.axis(f"Lag, {unit}"), draw.axis("Correlation"))
    return Chart("correlations", "Correlation by lag", note, traces, axes, height=320)


def _history(found: PairLead, level: str) -> Chart:
    beta, low, high = (found.history[name] for name in ("beta", "low", "high"))
    style: Spec = {"mode": "lines+markers", "error_y": draw.whiskers(beta, low, high)}
    trace = draw.line(beta, "Each period", **style, showlegend=True)
    axes = draw.over_time("Beta", shapes=[draw.rule("y", found.beta, "All periods")])
    axes["yaxis"]["rangemode"] = "tozero"
    note = f"Beta in consecutive periods, drawn at each one's end, with {level} intervals."
    return Chart("history", "The lead over time", note, [trace], axes, height=320)


def _directions(found: PairLead) -> Table:
    frame = found.table.reset_index()
    for name in ("lag", "horizon"):
        frame[name] = frame[name].map(lag_text)
    frame = frame.rename(columns=lambda name: "p-value" if name == "p_value" else name.title())
    styles = dict.fromkeys(("Beta", "Low", "High"), f"z.{found.digits}f") | {"p-value": "p"}
    tips = {
        "Beta": _BETA,
        "p-value": _P,
        "Horizon": "How long the follower's move is added up for.",
    }
    return Table("directions", "Each as the leader", "", frame, styles, tips)
