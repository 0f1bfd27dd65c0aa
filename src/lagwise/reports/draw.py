"""The one visual language: colours, axes and traces, as Plotly's plain dicts."""

import html
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from lagwise.reports.blocks import ASSET, Spec
from lagwise.reports.text import spelt
from lagwise.reports.thinning import MOST_POINTS, block_means, kept_rows

# Okabe and Ito's colours, which stay apart under every common colour blindness.
BLUE, ORANGE, GREEN, RED, SKY, PINK = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7"
)  # fmt: skip
INK, MUTED, GREY, RULE = "#1c2733", "#566370", "#aab3bc", "#e8ebee"
COLOURS = (BLUE, ORANGE, GREEN, RED, SKY, PINK, INK, "#b8a900")
PALETTE = 3 * len(COLOURS)  # those, and a lighter and a darker shade of each
DIVERGING = [[0, "#c4540a"], [0.25, "#f0b183"], [0.5, "#f7f7f5"], [0.75, "#8dbfe0"], [1, "#0b66a3"]]
FONT = '-apple-system, "Segoe UI", "Helvetica Neue", Arial, "Liberation Sans", sans-serif'
MOST_CELLS = 500  # along the side of a matrix

# Plotly loses a category that is named after a property of every JavaScript object.
_RESERVED = re.compile(r"^(__\w+__|constructor|(to|value|has|is|property)[A-Z]\w+)$")


def text(value: object, most: int = 200) -> str:
    """Users' text for a chart, where Plotly would read tags as markup and dollars as TeX."""
    shown = spelt(value)
    if len(shown) > most:  # names often differ only at one end
        shown = f"{shown[: most // 2]}…{shown[1 - most // 2 :]}"
    return html.escape(shown, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def texts(values: Iterable[object], most: int = 200) -> list[str]:
    return [text(value, most) for value in values]


def faded(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)


def tint(colour: str) -> str:
    """Pale but opaque, so that dense lines do not darken where they cross."""
    return "#" + bytes(190 + part // 4 for part in bytes.fromhex(colour[1:])).hex()


def colour(number: int) -> str:
    """Of a series or a cluster; grey for -1, which is none."""
    if number < 0:
        return GREY
    shade, hue = divmod(number % PALETTE, len(COLOURS))
    parts = np.array(list(bytes.fromhex(COLOURS[hue][1:])))
    darker = 0.55 * parts if COLOURS[hue] != INK else parts + 60
    return "#" + bytes(map(int, (parts, 135 + 0.45 * parts, darker)[shade])).hex()


def symbol(number: int) -> str:
    return ("circle", "square", "diamond", "triangle-up", "cross")[number % 5]


def axis(title: str, percent: bool = False, **more: Any) -> Spec:
    """`title` gives the unit."""
    formats = {"tickformat": ",.3~%", "hoverformat": ",.2%"} if percent else {}
    return {
        "title": {"text": text(title), "standoff": 8, "font": {"size": 11}},
        "automargin": True,
        "ticks": "",
        "ticklabelstandoff": 3,
        "gridcolor": RULE,
        "zerolinecolor": GREY,
        "hoverformat": ",.3~f",
        **formats,
        **more,
    }


def date_axis() -> Spec:
    return axis(
        "Date", type="date", hoverformat="", showgrid=False, ticks="outside", tickcolor=GREY
    )


def named_axis(title: str, names: Sequence[object], **more: Any) -> Spec:
    """Names at 0, 1, 2 and so on. Plotly's own categories would merge names that look alike."""
    ticks: Spec = {"tickvals": list(range(len(names))), "ticktext": texts(names, 22)}
    return axis(title, showgrid=False, zeroline=False, **ticks, **more)


def layout(x: Spec, y: Spec, **more: Any) -> Spec:
    return {
        "xaxis": x,
        "yaxis": y,
        "font": {"family": FONT, "size": 11, "color": MUTED},
        "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
        "paper_bgcolor": "#fff",
        "plot_bgcolor": "#fff",
        "hovermode": "x unified" if x.get("type") == "date" else "closest",
        "hoverlabel": {"bgcolor": "#fff", "font": {"color": INK}, "namelength": -1},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"}
        | {"traceorder": "normal", "font": {"color": INK}},
        **more,
    }


def over_time(title: str, percent: bool = False, **more: Any) -> Spec:
    return layout(date_axis(), axis(title, percent), **more)


def rule(along: str, at: float, label: str, colour: str = INK) -> Spec:
    """A dashed line at `x` or `y` = `at`, named in the legend, where no label can collide."""
    across = "y" if along == "x" else "x"
    ends = {f"{along}0": at, f"{along}1": at, f"{across}0": 0, f"{across}1": 1}
    style = {"line": {"color": colour, "width": 1.4, "dash": "dot"}, f"{across}ref": "paper"}
    return {"type": "line", "name": text(label), "showlegend": True, **ends, **style}


def findable(
    names: Iterable[object], x: ArrayLike | None, y: ArrayLike | None, points: bool = False
) -> Spec:
    """A layout's `meta`, telling the search box each asset's column and row, or its point."""
    given = {key: np.asarray(at, float) for key, at in {"x": x, "y": y}.items() if at is not None}
    return {"assets": {"names": list(map(spelt, names)), "points": points, **given}}


def outline(x: tuple[float, float], y: tuple[float, float], colour: str = INK) -> Spec:
    """A frame round the cells of a heat map, from the first column and row to the last."""
    corners = {"x0": x[0] - 0.5, "x1": x[1] + 0.5, "y0": y[0] - 0.5, "y1": y[1] + 0.5}
    return {"type": "rect", **corners, "line": {"color": colour, "width": 2}}


def positions(index: "pd.Index[Any]") -> NDArray[Any]:
    """Times are drawn as the market's own clock showed them."""
    return (index.tz_localize(None) if isinstance(index, pd.DatetimeIndex) else index).to_numpy()


def line(
    series: "pd.Series[Any]",
    name: object,
    colour: str = BLUE,
    width: float = 1.4,
    most: int = MOST_POINTS,
    **more: Any,
) -> Spec:
    values = series.to_numpy(dtype=float)
    rows = kept_rows(values, most)
    return {
        "type": "scatter",
        "mode": "lines" if len(rows) > 1 else "markers",
        "x": positions(series.index)[rows],
        "y": values[rows],
        "name": text(name),
        **more,
        "line": {"color": colour, "width": width, **more.get("line", {})},
    }


def area(series: "pd.Series[Any]", name: object, colour: str = BLUE) -> Spec:
    return line(series, name, colour, 1, fill="tozeroy", fillcolor=faded(colour, 0.16))


def band(low: "pd.Series[Any]", high: "pd.Series[Any]", name: str, colour: str) -> list[Spec]:
    quiet: Spec = {"most": 1_500, "hoverinfo": "skip", "legendgroup": text(name)}
    return [
        line(low, name, colour, 0, showlegend=False, **quiet),
        line(high, name, colour, 0, fill="tonexty", fillcolor=faded(colour, 0.3), **quiet),
    ]


def dots(x: ArrayLike, y: ArrayLike, name: object, colour: str = BLUE, **more: Any) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": np.asarray(x, dtype=float),
        "y": np.asarray(y, dtype=float),
        "name": text(name),
        "line": {"color": colour, "width": 1.6},
        **more,
        "marker": {"color": colour, "size": 7, **more.get("marker", {})},
    }


def whiskers(middle: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str = BLUE) -> Spec:
    """A trace's `error_x` or `error_y`."""
    ends = {"array": np.subtract(high, middle), "arrayminus": np.subtract(middle, low)}
    style = {"color": colour, "thickness": 1.2, "width": 3}
    return {key: np.asarray(end, dtype=float) for key, end in ends.items()} | style


def bars(x: ArrayLike, y: ArrayLike, name: object, colour: Any = BLUE, **more: Any) -> Spec:
    places = {"x": np.asarray(x), "y": np.asarray(y)}
    return {"type": "bar", **places, "name": text(name), "marker": {"color": colour}, **more}


def histogram(values: ArrayLike, bins: int, name: str, colour: str = BLUE) -> Spec:
    """Counted here, so that the page holds the counts and not every value."""
    numbers = np.asarray(values, dtype=float)
    low, high = numbers.min(), numbers.max()
    margin = 0.0 if high - low > 1e-9 else 1e-4  # values that differ only by rounding
    counts, edges = np.histogram(numbers, bins, (low - margin, high + margin))
    return bars((edges[1:] + edges[:-1]) / 2, counts, name, colour, width=0.92 * np.diff(edges))


def ranked_bars(
    values: "pd.Series[float]", colours: Sequence[str], x: Spec, what: str = ASSET
) -> tuple[list[Spec], Spec]:
    """A bar for each name, from the top down: the traces and their layout."""
    hover = {"hovertext": texts(values.index), "hovertemplate": "%{hovertext}: %{x}<extra></extra>"}
    trace = bars(values, np.arange(len(values)), "", list(colours), orientation="h", **hover)
    y = named_axis(what, list(values.index), range=[len(values) - 0.5, -0.5])
    meta = findable(values.index, None, trace["y"]) if what == ASSET else {}
    return [trace], layout(x, y, meta=meta)


def ends(ranked: "pd.Series[float]", each: int) -> "pd.Series[float]":
    return ranked if len(ranked) <= 2 * each else pd.concat([ranked.head(each), ranked.tail(each)])


def heat(values: ArrayLike, unit: str, limit: float | None = None, **more: Any) -> Spec:
    """Blue above zero and orange below, at full strength from `limit` on."""
    z = np.asarray(values, dtype=np.float32)
    limit = limit or float(np.abs(z[np.isfinite(z)]).max(initial=0)) or 1.0
    title = {"text": text(unit), "side": "right", "font": {"size": 11}}
    return {
        "type": "heatmap",
        "z": z,
        "zmin": -limit,
        "zmax": limit,
        "colorscale": DIVERGING,
        "colorbar": {"title": title, "thickness": 8, "outlinewidth": 0, "xpad": 4},
        "hoverongaps": False,
        "hovertemplate": "%{y}, %{x}: %{z:,.3~f}<extra></extra>",
        **more,
    }


def grid(
    frame: pd.DataFrame,
    x: str,
    y: str,
    digits: int = 2,
    limit: float | None = None,
    hover: Callable[[Any, Any, float], str] | None = None,
) -> tuple[list[Spec], Spec]:
    """A small heat map with each value written in its cell: the traces and their layout.

    `hover` puts a row's label, a column's and their value in words.
    """
    say = hover or (lambda row, column, value: f"{y} = {row}, {x} = {column}: {value:z,.3f}")
    told = [
        [text(say(row, column, value)) for column, value in zip(frame.columns, cells, strict=True)]
        for row, *cells in frame.itertuples(name=None)
    ]
    written = frame.map(lambda value: "" if math.isnan(value) else f"{value:z,.{digits}f}")
    trace = heat(frame, "", limit, text=written.to_numpy().tolist(), texttemplate="%{text}")
    trace |= {"hovertext": told, "hovertemplate": "%{hovertext}<extra></extra>"}
    pale = {end: 1.6 * trace[end] for end in ("zmin", "zmax")}  # so that the figures can be read
    trace |= {"showscale": False, "xgap": 1, "ygap": 1, **pale}
    across, down = named_axis(x, list(frame.columns)), named_axis(y, list(frame.index))
    return [trace], layout(across, down | {"autorange": "reversed"})


def matrix(
    frame: pd.DataFrame,
    unit: str,
    x: str,
    y: str,
    limit: float | None = None,
    most: int = MOST_CELLS,
) -> tuple[list[Spec], Spec]:
    """Assets by assets. Beyond `most` of them, a cell is the mean of a block of neighbours."""
    values, names = frame.to_numpy(dtype=float), list(frame.index)
    if (size := math.ceil(len(names) / most)) > 1:
        values = block_means(block_means(values, size).T, size).T
        names = [f"{name} +{size - 1}" for name in names[::size]]
        unit = f"{unit}, mean of {size} by {size} assets"
    labels = categories(names)
    side: Spec = {"type": "category", "showgrid": False, "tickfont": {"size": 9}}
    axes = axis(x, tickangle=-90, **side), axis(y, autorange="reversed", **side)
    places = np.arange(len(frame)) // size
    meta = findable(frame.index, places, places)
    return [heat(values, unit, limit, x=labels, y=labels)], layout(*axes, meta=meta)


def categories(names: Sequence[object]) -> list[str]:
    """For an axis whose ticks Plotly thins out. They stay distinct, even when shortened."""
    short = [_RESERVED.sub(r"\g<0> ", name) for name in texts(names, 22)]
    return short if len(set(short)) == len(short) else [f"{n}. {s}" for n, s in enumerate(short, 1)]
