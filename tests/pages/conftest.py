import pytest
from browsing import DESKTOP, chromium


# Not for the whole run: Playwright keeps an event loop in this thread, and other tests start their own.
@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """A new browser profile. The test fails if a script does, or the page asks for anything outside."""
    problems = []
    with browser.new_context(viewport=DESKTOP) as context:
        context.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or problems.append(r.url))
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
        yield context.new_page()
    assert problems == []
