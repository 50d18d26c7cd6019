from tests.support.in_process import hirsel, laptop  # noqa: F401
