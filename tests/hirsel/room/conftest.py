from tests.hirsel.replay.conftest import chromium, pywb  # noqa: F401
