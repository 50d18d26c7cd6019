from contextlib import closing

import pytest

from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.archive.support import Shelf, serving


@pytest.fixture
def services(embedded_settings):
    with open_services(embedded_settings) as services:
        yield services


@pytest.fixture
def shelf(services):
    shelf = Shelf(services)
    with closing(shelf.writer):
        yield shelf


@pytest.fixture
def served(services):
    with serving(services) as served:
        yield served
