from tests.hirsel.replay.conftest import pywb  # noqa: F401
