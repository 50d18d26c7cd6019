from tests.shared.capture.browser.conftest import chromium  # noqa: F401
from tests.support.in_process import hirsel, laptop  # noqa: F401
