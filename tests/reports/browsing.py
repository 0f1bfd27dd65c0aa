"""What the tests do in a browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=20_000)

DRAW_ALL = "document.querySelectorAll('.chart').forEach(draw)"
EMPTY_CHARTS = """[...document.querySelectorAll('.chart')]
  .filter((chart) => !chart.querySelector('.cartesianlayer :is(.js-line, .point, image)'))
  .map((chart) => chart.id)"""


def program(name):
    if (found := shutil.which(name)) is None:
        stop = pytest.fail if os.environ.get("LAGWISE_REQUIRE_BROWSER") == "1" else pytest.skip
        stop(f"these tests need `{name}` on the PATH")
    return found


def drawn(tab, name):
    chart = tab.locator(f"#chart-{name}")
    chart.scroll_into_view_if_needed()
    expect(chart).to_have_attribute("data-drawn", "")
    return chart


def span(chart, axis):
    return chart.evaluate(f"chart => [...chart._fullLayout.{axis}axis.range]")


def pixel(chart, x, y):
    """Where a point of the data is on the screen."""
    script = """(chart, [x, y]) => {
      const {xaxis, yaxis} = chart._fullLayout, {left, top} = chart.getBoundingClientRect();
      return [left + xaxis._offset + xaxis.d2p(x), top + yaxis._offset + yaxis.d2p(y)];
    }"""
    return chart.evaluate(script, [x, y])


def hover(chart, x, y):
    """The label that shows at a point of the data."""
    chart.page.mouse.move(0, 0)
    expect(chart.locator(".hoverlayer text")).to_have_count(0)
    chart.page.mouse.move(*pixel(chart, x, y))
    chart.locator(".hoverlayer text").first.wait_for()
    return " ".join(chart.locator(".hoverlayer text").all_text_contents())


def drag(chart, start, stop):
    """Between two places, given as shares of the plot's width and height."""
    box, mouse = chart.locator(".nsewdrag").bounding_box(), chart.page.mouse
    for (x, y), then in ((start, mouse.down), (stop, mouse.up)):
        mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
        then()
