"""A browser in which to open pages."""

import pytest
from playwright.sync_api import sync_playwright

from tests.reports.browsing import program


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page or a file. The test fails if it logs an error or asks for anything else."""
    trouble, contexts = [], []

    def open_(page, width=1280, **options):
        path = page
        if hasattr(page, "save"):
            page.save(path := tmp_path / "page.html")
        size = {"width": width, "height": 800}
        contexts.append(browser.new_context(viewport=size, offline=True, **options))
        tab, own = contexts[-1].new_page(), (path.as_uri(), "data:", "blob:")
        tab.on("request", lambda r: r.url.startswith(own) or trouble.append(r.url))
        tab.on("console", lambda m: m.type in ("error", "warning") and trouble.append(m.text))
        tab.on("pageerror", lambda error: trouble.append(str(error)))
        tab.goto(path.as_uri())
        return tab

    yield open_
    for context in contexts:
        context.close()
    assert not trouble
