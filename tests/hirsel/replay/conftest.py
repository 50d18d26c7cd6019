import os
import shutil

import pytest

from hirsel.replay.executable import find_pywb
from hirsel.shared.runtime.settings import load_settings


def missing(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


@pytest.fixture(scope="session")
def pywb():
    return find_pywb(load_settings()) or missing("pywb")


@pytest.fixture(scope="module")  # no wider: while Playwright is open, no other event loop can run here
def chromium():
    """It can reach nothing but loopback."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium")
    flags = [
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()
