"""Photograph the charts that the README and the manual show. Every market is simulated.

    python -m scripts.pictures [NAME...]

It needs the `test` extra, and `chromium` on the PATH.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import lagwise as lw
from lagwise.scenario.shipped import shipped
from scripts.refresh_outputs import EXAMPLE

DOCS = Path(__file__).resolve().parents[1] / "docs"
WIDTH, MARGIN = 1140, 16


def scenario(name, settings=None):
    return lw.load_scenario(shipped()[name], settings).run()


def follow(page):
    """Write the files that the first example of a tutorial writes."""
    exec(EXAMPLE.search((DOCS / page).read_text("utf-8"))[2], {})


def minute_bars():
    follow("minute-bars.md")
    return scenario("partial-leads", {"data": {"path": "bars.parquet"}})


def ticks():
    follow("from-ticks.md")
    return lw.pair(lw.read_ticks("trades.parquet"), "A", "H")


def leaders():
    return lw.leaders(lw.PartialLeads(n_assets=12, n_bars=5_000).market())


def tree():
    return lw.cluster(lw.LaggedFactors(24, 1_000, n_factors=4, max_lag=0).market(), "linkage")


def recovery():
    detectors = ["dtw-kmedoids", "aligned-factors"]
    return lw.recovery(detectors, sweep={"model.noise": [0.5, 1, 1.5, 2, 2.5, 3]}, seeds=10)


# By file: the result, and the chart of its page. None is the page's whole first screen.
PICTURES = {
    "tearsheet": (lambda: scenario("demo"), None),
    "no-lead": (lambda: scenario("demo-no-lead"), None),
    "skill": (minute_bars, "skill_by_horizon"),
    "capacity": (minute_bars, "by_capital"),
    "tick-lags": (ticks, "correlations"),
    "lead-matrix": (leaders, "matrix"),
    "dendrogram": (tree, "dendrogram"),
    "recovery": (recovery, "exact"),
}


def photograph(tab, chart, path):
    target = tab.locator(f"#chart-{chart or 'placebo'}")
    target.scroll_into_view_if_needed()  # a chart is drawn when it comes into sight
    tab.wait_for_selector(f"#chart-{chart or 'placebo'}[data-drawn]")
    if chart:
        target.screenshot(path=path)
    else:
        box = target.bounding_box()
        height = box["y"] + box["height"] + MARGIN
        tab.screenshot(path=path, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


def main(names):
    chromium = shutil.which("chromium") or sys.exit("Install chromium, and put it on the PATH.")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), sync_playwright() as p:
        browser = p.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        for name in names:
            result, chart = PICTURES[name]
            path = DOCS / "images" / f"{name}.png"
            with browser.new_page(viewport={"width": WIDTH, "height": 1200}) as tab:
                tab.set_content(result().tearsheet().html)
                photograph(tab, chart, path)
            print(f"{path.name}: {path.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main(sys.argv[1:] or PICTURES)
