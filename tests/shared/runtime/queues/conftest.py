import pytest

from hirsel.shared.runtime.queues import open_broker


@pytest.fixture
def broker(settings):
    with open_broker(settings) as opened:
        yield opened
