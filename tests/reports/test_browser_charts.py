"""Zooming, pointing and searching, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import lagwise as lw
from lagwise.reports.leadership import detection_page
from tests.reports import samples
from tests.reports.browsing import DRAW_ALL, drag, drawn, hover, pixel, span

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("event", ["resize", "print"])
def test_zoom_and_hidden_lines_last_and_can_be_reset(visit, event):
    tab = visit(samples.page("series"))
    chart = drawn(tab, "equity")
    whole = span(chart, "x"), span(chart, "y")
    chart.locator(".legendtoggle").last.click()
    expect(chart.locator(".scatterlayer .trace")).to_have_count(1)
    drag(chart, (0.3, 0.5), (0.5, 0.5))
    zoomed = span(chart, "x")
    if event == "print":
        tab.pdf()
    else:
        tab.set_viewport_size({"width": 900, "height": 800})
    tab.wait_for_function(
        "chart => chart.layout.width === chart.clientWidth", arg=chart.element_handle()
    )
    assert span(chart, "x") == zoomed != whole[0]
    expect(chart.locator(".scatterlayer .trace")).to_have_count(1)
    chart.locator(".legendtoggle").last.click()
    expect(chart.locator(".scatterlayer .trace")).to_have_count(2)
    chart.locator("[data-title='Reset axes']").click()
    assert span(chart, "x") == whole[0]
    assert span(chart, "y") == pytest.approx(whole[1])


@pytest.mark.parametrize("stretch", [(0.5, 0.53), (0.2, 0.6)])
def test_zooming_in_time_rescales_a_log_axis_and_keeps_its_labels(visit, stretch):
    chart = drawn(visit(samples.page("wild series")), "equity")
    assert chart.evaluate("chart => chart.layout.yaxis.type") == "log"
    drag(chart, (stretch[0], 0.5), (stretch[1], 0.5))
    growth = np.log10((1 + samples.wild()).cumprod()).loc[slice(*span(chart, "x"))]
    low, high = span(chart, "y")
    assert low < growth.min() < growth.max() < high
    assert high - low < 1.6 * np.ptp(growth)
    assert len(set(chart.locator(".ytick text").all_text_contents())) >= 3


def test_a_phone_scrolls_again_after_a_zoom(visit):
    tab = visit(samples.page("series"), width=360, has_touch=True, is_mobile=True)
    chart, screen = drawn(tab, "drawdown"), tab.context.new_cdp_session(tab)

    def swipe(across, down):
        """How far the page scrolls."""
        chart.evaluate("chart => chart.scrollIntoView({block: 'center'})")
        box, before = chart.bounding_box(), tab.evaluate("scrollY")
        x, y = box["x"] + 120, box["y"] + 130
        path = [[{"x": x + across * n / 6, "y": y + down * n / 6}] for n in range(7)]
        kinds = ["touchStart", *["touchMove"] * 6, "touchEnd"]
        for kind, points in zip(kinds, [*path, []], strict=True):
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            tab.evaluate("new Promise(requestAnimationFrame)")
        return tab.evaluate("scrollY") - before

    whole, zoom = span(chart, "x"), chart.locator("[data-title='Zoom']")
    zoom.tap()
    assert swipe(100, -40) == 0
    assert span(chart, "x") != whole
    assert swipe(0, -90) > 30
    for mode in ("zoom", False):  # a second tap lets go too
        zoom.tap()
        tab.wait_for_function(
            "([chart, mode]) => chart.layout.dragmode === mode", arg=[chart.element_handle(), mode]
        )
    assert swipe(0, -90) > 30


def test_a_lead_is_told_from_no_lead_and_from_no_measurement(visit):
    names = list("ABCD")
    leads = pd.DataFrame(0.0, names, names)
    leads.loc["A", "B"], leads.loc["B", "A"] = 2.0, -2.0
    groups = pd.Series([0, 0, 1, 1], names)
    measured = pd.DataFrame(groups.to_numpy()[:, None] == groups.to_numpy(), names, names)
    tab = visit(detection_page(leads, leads.sum(axis=1), groups, "bars", measured))
    chart = drawn(tab, "matrix")
    assert hover(chart, "B", "A") == hover(chart, "A", "B") == "A leads B by 2 bars"
    assert hover(chart, "D", "C") == "C, D: no lead either way"
    assert hover(chart, "C", "A") == "A, C: not measured"
    assert hover(drawn(tab, "flow"), 1, 0) == "Clusters 0 and 1: not measured"


def test_a_mean_dot_gives_the_mean(visit):
    page = samples.page("multifractal")
    chart, means = drawn(visit(page), "by_order"), samples.trace(page, "by_order", "Mean")
    for order, mean in zip(means.x, means.y, strict=True):
        words, _, value = hover(chart, order, mean).partition(": ")
        assert words == f"Mean of order {order:g}"
        assert float(value.split()[0].replace("\N{MINUS SIGN}", "-")) == pytest.approx(
            mean, abs=1e-3
        )


def test_hovers_name_their_lines_and_settings(visit):
    chart = drawn(visit(samples.page("walk-forward")), "sharpe_by_span_and_hold")
    sharpe = samples.walked().sweep.table["sharpe"].iloc[5]
    assert hover(chart, 2, 1) == f"span = 3, hold = 5: Sharpe ratio {sharpe:.2f}"
    weights = pd.DataFrame({"A": 0.5, "B": -0.3}, samples.returns(600).index)
    run = lw.backtest(lw.Plan(lw.strategies.GivenWeights(weights)), samples.market(bars=600))
    told = hover(drawn(visit(run.tearsheet()), "exposure"), "2020-06-01", 0.1)
    assert all(f"{side}, each bar" in told for side in ("Long", "Short", "Net"))


def test_the_search_box_marks_an_asset_everywhere(visit):
    tab = visit(samples.page("crowd"))
    tab.get_by_role("combobox", name="Find an asset").fill("s149")
    tab.evaluate(DRAW_ALL)
    for name in ("correlation", "components", "widths", "dendrogram", "graph"):
        expect(tab.locator(f"#chart-{name} .annotation-text")).to_have_text("S149")
    for name in ("clusters", "assets"):
        expect(tab.locator(f"#table-{name} .found")).to_have_text("S149")
        expect(tab.locator(f"#table-{name} .found")).to_be_visible()
    leaves = samples.page("crowd").figures["dendrogram"].layout.yaxis.ticktext
    marked = tab.locator("#chart-dendrogram").evaluate("chart => chart.layout.annotations[0].y")
    assert leaves[marked] == "S149"
    for _ in range(7):
        tab.keyboard.press("Enter")
    expect(tab.locator("#table-assets .found")).to_be_in_viewport()
    tab.get_by_role("combobox", name="Find an asset").fill("nothing")
    expect(tab.locator("output")).to_have_text("Not on this page")
    expect(tab.locator(".annotation, .found")).to_have_count(0)


def test_names_appear_once_a_zoom_makes_room(visit):
    tab = visit(samples.page("crowd"))
    tree = drawn(tab, "dendrogram")
    expect(tree.locator(".legendtext")).to_have_count(15)
    expect(tree.locator(".ytick")).to_have_count(0)
    drag(tree, (0.5, 0.4), (0.5, 0.6))
    assert 25 < tree.locator(".ytick").count() < 35
    graph = drawn(tab, "graph")

    def named():
        return set(graph.locator(".textpoint").all_text_contents()) - {""}

    before, cluster = named(), samples.trace(samples.page("crowd"), "graph", "Cluster 0")
    assert not before >= set(cluster.hovertext)
    ranges = {f"{a}axis.range": [cluster[a].min() - 0.1, cluster[a].max() + 0.1] for a in "xy"}
    graph.evaluate("(chart, ranges) => Plotly.relayout(chart, ranges).then(() => 0)", ranges)
    assert named() >= set(cluster.hovertext)


def test_a_click_on_a_level_shows_that_pair_across_scales(visit):
    found = lw.cluster(samples.returns(), "wavelet-partial", given="SPY")
    tab = visit(found.tearsheet())
    tab.mouse.move(*(place := pixel(drawn(tab, "level_1"), "B", "K")))
    tab.locator("#chart-level_1 .hovertext").wait_for()
    tab.mouse.click(*place)
    expect(tab.locator("#chart-pair .legendtext").first).to_have_text("K and B")
    shown = tab.locator("#chart-pair").evaluate("chart => [...chart.data.at(-1).y]")
    assert shown == pytest.approx(list(found.scales.pair("K", "B")["value"]), abs=0.006)
