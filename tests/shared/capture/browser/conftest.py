import os

import pytest

from hirsel.shared.capture.browser.executable import find_chromium
from hirsel.shared.runtime.settings import Settings
from tests.support.in_process import hirsel, laptop  # noqa: F401


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    if not (program := find_chromium(Settings(dir=tmp_path_factory.getbasetemp()))):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not installed")
    return program
