"""One browser for all the report's tests, and the pages that they share."""

import shutil

import pytest

from ambang_pipelines.report.catalog import table_named
from ambang_pipelines_tests.report import odd_studies as odd
from ambang_pipelines_tests.report.reading import DESKTOP
from ambang_pipelines_tests.studies import published_results


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def tab(browser):
    """A new tab costs more than most tests do."""
    return browser.new_page(offline=True)


@pytest.fixture
def show(tab):
    """Opens a report, offline. It must fit the screen, ask for nothing else and raise no error."""
    asked, opened, errors = [], [], []
    listeners = {
        "request": lambda request: asked.append(request.url),
        "pageerror": lambda error: errors.append(error),
        "console": lambda message: errors.append(message.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def show(report, viewport=DESKTOP, *, unfolded=False):
        opened.append((report if report.is_file() else report / "build/report.html").as_uri())
        tab.emulate_media(media="screen")
        tab.set_viewport_size(viewport)
        tab.goto(opened[-1])
        if unfolded:
            tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert tab.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        missing = {"nan", "NaN", "NaT", "<NA>", "inf", "null", "undefined%"}
        assert not missing & set(tab.inner_text("main").split())
        return tab

    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (asked, errors) == (opened, [])


@pytest.fixture(scope="package")
def results(demo):
    return published_results(demo)


@pytest.fixture(scope="package")
def tables(results):
    """Returns one of the demo's tables by its name."""
    return lambda name: results.read(table_named(name))


@pytest.fixture(scope="package")
def coins(tmp_path_factory):
    """A draft of coins with no benchmark and no cost, whose log is full of markup."""
    return odd.coins().save_report(tmp_path_factory.mktemp("coins") / "report.html")
