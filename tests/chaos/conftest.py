from tests.browser.conftest import chromium, hirsel, laptop  # noqa: F401
