from tests.hirsel.replay.conftest import pywb  # noqa: F401
from tests.support.in_process import hirsel, laptop  # noqa: F401
