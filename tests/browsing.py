"""Real Chromium, and axe-core in it. `.ci/run` installs both; elsewhere a test skips without them."""

import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

PHONE, DESKTOP = {"width": 375, "height": 740}, {"width": 1200, "height": 800}
AXE = Path(sys.prefix, "node_modules/axe-core/axe.min.js")
QUIET = ["--disable-gpu", "--disable-quic"]


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("RETICENT_TEST_BROWSER") else pytest.skip)(f"{what} is not installed")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    names = filter(
        None, [os.environ.get("RETICENT_TEST_BROWSER"), "chromium", "chromium-browser", "google-chrome"]
    )
    require(program := next(filter(None, map(shutil.which, names)), None), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def faults(page):
    """What axe-core finds at either width, light or dark, and where the page scrolls sideways."""
    require(AXE.exists(), "axe-core")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    found = []
    for size, scheme in ((PHONE, "dark"), (DESKTOP, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        for fault in page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]:
            found.append((scheme, fault["impact"], fault["id"], fault["nodes"][0]["html"][:200]))
        if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
            found.append(("too wide for", size["width"]))
    return found
