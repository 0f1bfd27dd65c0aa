"""The pages in a real browser."""

import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import lagwise as lw
from tests.reports import samples
from tests.reports.browsing import DRAW_ALL, EMPTY_CHARTS, drawn

pytestmark = pytest.mark.browser

# Toolbars on captions, legends that are cut, and figures that run into their neighbours.
OVERLAPS = """[...document.querySelectorAll('.drawn')].flatMap((figure) => {
  const box = (node) => node.getBoundingClientRect(), chart = figure.querySelector('.chart');
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const words = all('h3, figcaption p', figure).flatMap((node) => {
    const range = document.createRange();
    range.selectNodeContents(node);
    return [...range.getClientRects()];
  });
  const legend = chart.querySelector('.legend .bg'), cells = all('.heatmap-label', chart).map(box);
  const cut = (b) => b.right > box(chart).right || b.bottom > box(legend).bottom + 1;
  return [
    words.some((line) => meet(line, box(chart.querySelector('.modebar')))) && 'toolbar',
    all('.legendtext', chart).map(box).some(cut) && 'legend',
    cells.some((cell, n) => n && meet(cell, cells[n - 1])) && 'figures',
  ].filter(Boolean).map((fault) => `${chart.id}: ${fault}`);
})"""


@pytest.mark.parametrize("name", samples.PAGES)
def test_every_chart_renders_and_fits_a_phone(visit, name):
    page = samples.page(name)
    tab = visit(page, width=360)
    tab.evaluate(DRAW_ALL)
    expect(tab.locator(".chart[data-drawn]")).to_have_count(len(page.figures))
    assert tab.evaluate(EMPTY_CHARTS) == []
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.evaluate(OVERLAPS) == []


def test_charts_wait_until_they_are_near_or_printed(visit):
    page = samples.page("backtest")
    tab = visit(page)
    equity = drawn(tab, "equity").bounding_box()
    assert equity["y"] + equity["height"] <= 800  # on the first screen
    assert tab.locator("#chart-lags svg, #chart-turnover svg").count() == 0
    drawn(tab, "turnover")
    assert tab.pdf().startswith(b"%PDF")
    expect(tab.locator(".chart[data-drawn]")).to_have_count(len(page.figures))


def test_a_chart_follows_the_window(visit):
    tab = visit(samples.page("series"))
    svg = drawn(tab, "equity").locator("svg").first
    tab.set_viewport_size({"width": 400, "height": 800})
    expect(svg).to_have_attribute("width", "372")


def test_dragging_zooms_and_the_reset_button_returns(visit):
    tab = visit(samples.page("backtest"))
    chart = drawn(tab, "equity")
    box, span = chart.bounding_box(), "chart => [...chart._fullLayout.xaxis.range]"
    whole, middle = chart.evaluate(span), box["y"] + box["height"] / 2
    tab.mouse.move(box["x"] + 200, middle)
    tab.mouse.down()
    tab.mouse.move(box["x"] + 400, middle, steps=4)
    tab.mouse.up()
    start, end = chart.evaluate(span)
    assert whole[0] < start < end < whole[1]
    chart.locator("[data-title='Reset axes']").click()
    assert chart.evaluate(span) == whole


def test_dates_do_not_move_with_the_readers_time_zone(visit):
    tab = visit(samples.page("series"), timezone_id="America/Los_Angeles")
    last = drawn(tab, "equity").evaluate("chart => chart.calcdata.at(-1).at(-1).x")
    assert last == samples.returns().index[-1].timestamp() * 1_000


def test_tables_sort_by_value_and_keep_undefined_figures_last(visit):
    tab = visit(samples.page("walk-forward"))
    table = tab.locator("#table-runs")

    def column(number):
        return table.locator(f"td:nth-child({number})").all_text_contents()

    table.get_by_role("button", name="span").click()
    assert column(1) == ["10"] * 3 + ["3"] * 3 + ["1"] * 3
    for _ in range(2):
        table.get_by_role("button", name="Maximum drawdown").click()
    depths = samples.walked().sweep.table.sort_values("max_drawdown")
    assert column(1) == [str(span) for span in depths["strategy.span"]]

    table = visit(samples.page("comparison")).locator("#table-runs")
    for first in ("leads", "hrp"):
        table.get_by_role("button", name="Sharpe ratio", exact=False).first.click()
        assert column(1)[::2] == [first, "flat"]


def test_the_figures_on_the_page_are_those_of_the_run_folder(visit, tmp_path):
    lw.save_run(samples.run(), tmp_path / "run")
    stored = json.loads((tmp_path / "run" / "metrics.json").read_text())
    tab = visit(tmp_path / "run" / "tearsheet.html")
    tiles = tab.locator("[data-metric]").all()
    shown = [(tile.get_attribute("data-metric"), tile.text_content()) for tile in tiles]
    shown += zip(
        stored, tab.locator("#table-metrics td:nth-child(2)").all_text_contents(), strict=True
    )
    assert len(tiles) >= 12
    for key, text in shown:
        digits, scale = re.sub("[,%<]", "", text), 100 if "%" in text else 1
        error = 0.5 * 10 ** -len(digits.partition(".")[2])
        if text.startswith("<"):
            assert stored[key] < float(digits)
        else:
            assert float(digits) == pytest.approx(scale * stored[key], abs=error + 1e-9), key
    end = drawn(tab, "equity").evaluate("chart => chart.calcdata.at(-1).at(-1).y")
    assert end == pytest.approx(1 + stored["total_return"], rel=1e-12)

    tab.locator(".tiles .term").first.hover()
    expect(tab.locator("#tip")).to_have_text(samples.run().appraisal.definitions["sharpe"].text)


def _hostile_run():
    result, title = samples.run(samples.HOSTILE), samples.HOSTILE[0]
    scenario = {**result.provenance.scenario, title: samples.HOSTILE[1]}
    provenance = replace(
        result.provenance, title=title, scenario=scenario, findings=samples.HOSTILE
    )
    return lw.Result(result.record, lambda: result.appraisal, lambda: provenance).tearsheet()


def _hostile():
    return samples.returns(names=samples.HOSTILE)


@pytest.mark.parametrize(
    "make",
    [
        _hostile_run,
        lambda: lw.compare(dict(_hostile().iloc[:, 2:10].items())),
        lambda: lw.leaders(samples.market(names=samples.HOSTILE)).tearsheet(),
        lambda: lw.cluster(_hostile(), "dbht").tearsheet(),
    ],
)
def test_hostile_names_stay_text(visit, make):
    tab = visit(make())
    tab.evaluate(DRAW_ALL)
    expect(tab.locator(".chart:not([data-drawn])")).to_have_count(0)
    assert tab.evaluate("window.hacked") is None
    assert tab.locator("main :is(img, script, b), .main-svg a").count() == 0
    in_charts = {text.strip() for text in tab.locator(".main-svg text").all_text_contents()}
    assert in_charts >= set(samples.HOSTILE[3:10])
    assert samples.HOSTILE[2] in tab.locator("main").text_content()
    script = "charts => charts.flatMap(c => c._fullLayout.yaxis._categories ?? [])"
    assert len(tab.locator("#chart-matrix").evaluate_all(script)) in (0, len(samples.HOSTILE))


def test_a_notebook_shows_the_page_in_a_frame(visit, tmp_path):
    notebook = tmp_path / "notebook.html"
    cell = samples.page("series")._repr_html_()
    notebook.write_text(f'<meta charset="utf-8">{cell}', encoding="utf-8")
    frame = visit(notebook).frame_locator("iframe")
    expect(frame.locator("#chart-equity .scatterlayer .js-line")).to_have_count(2)
    frame.get_by_role("link", name="The record").click()
    expect(frame.locator("#table-metrics")).to_be_in_viewport()
