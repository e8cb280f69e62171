import pytest

from tests.playground.browser import chromium, visit


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def tab(browser):
    """A blank page that must throw no exception, break no policy and call no other host."""
    faults, urls = [], []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda request: urls.append(request.url))
        yield tab
        assert faults == []
        own = "/".join(tab.url.split("/")[:3]) + "/"
        assert [url for url in urls if not url.startswith(own)] == []


@pytest.fixture
def page(tab, server):
    return visit(tab, server)
