"""Fixtures: one browser for all tests, on the daemons of the API's tests."""

import pytest

# Its name is this file's too, so it is loaded by its folder's.
from api.conftest import folder, launch, postgres, server, template_token  # noqa: F401
from browser import Page, start_chromium


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(chromium, launch, tmp_path):  # noqa: F811
    """Takes `launch` so as to leave the page before its daemons stop."""
    opened = Page(chromium, tmp_path)
    yield opened
    faults = opened.faults()
    opened.run("sessionStorage.clear(); localStorage.clear()")
    chromium.get("about:blank")
    opened.faults()
    assert not faults
