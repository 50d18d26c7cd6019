from tests.shared.capture.browser.conftest import chromium, hirsel, laptop  # noqa: F401
