"""The fixtures `browser` and `page`: headless Chromium. ``conftest.py`` loads them as a plug-in."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

EXECUTABLE_NAMES = ["chromium", "chromium-browser", "google-chrome"]
TIMEOUT_MS = 120_000  # chosen; only a failing test reaches it


def find_chromium():
    """Return the executable in the variable CHROMIUM or on the PATH, or None."""
    candidates = [os.environ.get("CHROMIUM"), *map(shutil.which, EXECUTABLE_NAMES)]
    return next((path for path in candidates if path), None)


@pytest.fixture(scope="module")
def browser():
    """A Chromium process. If none is installed the test is skipped, or fails in CI."""
    executable_path = find_chromium()
    if executable_path is None:
        message = "Chromium was not found. Install it, or set CHROMIUM to its executable."
        if os.environ.get("CI"):
            pytest.fail(message)
        pytest.skip(message)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable_path, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """A page in a new browser context."""
    with browser.new_context(viewport={"width": 1280, "height": 1000}) as context:
        context.set_default_timeout(TIMEOUT_MS)
        yield context.new_page()
