"""Tables, the keyboard and paper, in a real browser."""

import re
import subprocess
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import lagwise as lw
from tests.reports import samples
from tests.reports.browsing import program

pytestmark = pytest.mark.browser


def printed(tab, tmp_path):
    """The text of each page of paper."""
    tab.pdf(path=tmp_path / "page.pdf", format="A4")
    command = [program("pdftotext"), "-layout", tmp_path / "page.pdf", "-"]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout.split("\f")


def test_settings_sort_as_numbers_and_names_from_a(visit):
    grid = {"sizing.vol_target": [0.1, 0.05, 0.125]}
    table = visit(lw.sweep(samples.plan(placebo=0), samples.market(), grid).tearsheet()).locator(
        "#table-runs"
    )
    table.get_by_role("button", name="vol_target").click()
    assert table.locator("td:first-child").all_text_contents() == ["0.125", "0.1", "0.05"]
    table = visit(samples.page("comparison")).locator("#table-runs")
    table.get_by_role("button", name="Run", exact=True).click()
    assert table.locator("td:first-child").all_text_contents() == ["flat", "hrp", "leads"]


@pytest.mark.parametrize("width", [360, 1280])
def test_the_columns_that_name_a_row_stay_in_sight(visit, width):
    table = visit(samples.page("walk-forward"), width).locator("#table-runs")
    cells = table.locator("tbody tr").first.locator("td").all()[:3]
    before = [cell.bounding_box()["x"] for cell in cells]
    table.locator(".scroll").evaluate("box => box.scrollLeft = 200")
    moved = [x - cell.bounding_box()["x"] for x, cell in zip(before, cells, strict=True)]
    assert moved == pytest.approx([0, 0, 200], abs=1)


def test_and_so_many_more_opens(visit):
    frame = samples.crowd().copy()
    frame.iloc[:100, 120:] = None
    tab = visit(lw.cluster(lw.Market.from_returns(frame), "linkage", n_clusters=2).tearsheet())
    expect(tab.locator(".notes")).not_to_contain_text("S149", use_inner_text=True)
    tab.locator(".notes").get_by_role("button", name="and 25 more").click()
    expect(tab.locator(".notes")).to_contain_text("S148, S149", use_inner_text=True)
    for button in tab.locator("#table-clusters .more").all():
        button.click()
    assert len(set(re.findall(r"S\d{3}", tab.locator("#table-clusters").inner_text()))) == 120


def test_paper_has_every_row_under_its_headings(visit, tmp_path):
    page = lw.cluster(samples.crowd(300), "linkage").tearsheet()
    page = replace(page, sections=page.sections[-1:])
    sheets = [text for text in printed(visit(page), tmp_path) if re.search(r"S\d{3}", text)]
    assert len(sheets) > 1
    assert all(re.search(r"Asset +Cluster +Silhouette", text) for text in sheets)
    assert len(set(re.findall(r"S\d{3}", "".join(sheets)))) == 300


def test_paper_has_every_column_and_the_yearly_figures(visit, tmp_path):
    page = samples.page("long names")
    tab = visit(page)
    text = "".join(printed(tab, tmp_path))
    figures = [cell for row in samples.table(page, "runs") for cell in row[1:]]
    yearly = [figure for bars in page.figures["yearly"].data for figure in bars.text]
    assert len(yearly) == 12
    assert {*figures, *yearly} <= set(text.split())
    expect(tab.locator("#table-runs table")).to_have_count(1)  # the screen is as it was


def test_a_page_can_be_printed_the_moment_it_has_loaded(visit):
    tab = visit(samples.page("series"))
    tab.add_init_script("addEventListener('load', () => (window.ready = 'Plotly' in window))")
    tab.reload()
    assert tab.evaluate("window.ready")


def test_the_keyboard_follows_a_link_and_escapes_a_definition(visit):
    tab = visit(samples.page("backtest"))
    tab.get_by_role("link", name="Trading").press("Enter")
    tab.keyboard.press("Tab")
    expect(tab.locator("section:has(h2:text-is('Trading')) .term").first).to_be_focused()
    expect(tab.locator("#tip")).to_be_visible()
    tab.keyboard.press("Escape")
    expect(tab.locator("#tip")).to_be_hidden()
