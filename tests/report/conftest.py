import pytest
from support import browsers


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with getattr(browsers, request.param)(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def opened(browser, tmp_path):
    """Writes a model's report and opens it. A script error or a refused request fails the test."""

    def open_report(model, data=None, width=1200):
        model.report(tmp_path / "report.html", data)
        browser.open(tmp_path / "report.html", width)
        return browser

    browser.faults.clear()
    yield open_report
    assert browser.faults == []
