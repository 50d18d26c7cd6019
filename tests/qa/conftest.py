from tests.replay.conftest import pywb  # noqa: F401
