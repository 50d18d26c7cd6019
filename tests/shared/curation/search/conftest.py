import pytest

from hirsel.shared.runtime.services import open_services
from tests.support.in_process import hirsel, laptop

__all__ = ["hirsel", "laptop"]


@pytest.fixture
def services(settings):
    with open_services(settings) as opened:
        yield opened


@pytest.fixture
def embedded(embedded_settings):
    with open_services(embedded_settings) as opened:
        yield opened
