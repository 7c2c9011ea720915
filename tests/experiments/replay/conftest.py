"""Browsers for the tests of pages. BROWSERS names the engines, with spaces between."""

import os

import pytest

from tests.experiments.replay.browsers import DESKTOP, ENGINES, Page


@pytest.fixture(scope="session", params=os.environ.get("BROWSERS", "chromium").split())
def browser(request):
    """From whether it is a phone's to a browser, which starts when it is first asked for."""
    started = {}

    def start(phone):
        if phone not in started:
            started[phone] = ENGINES[request.param](phone)
        return started[phone]

    yield start
    for each in started.values():
        each.quit()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. The test fails if a page asks for anything, or reports an error."""
    pages = []

    def check():
        assert not pages or pages[-1].js("window.faults ?? []") == []

    def open_page(text, size=DESKTOP):
        check()
        phone = size != DESKTOP
        pages.append(Page(browser(phone), text, tmp_path / f"{len(pages)}.html", size, touch=phone))
        return pages[-1]

    yield open_page
    check()
