import pytest

from hirsel.shared.runtime.services import open_services


@pytest.fixture
def services(embedded_settings):
    with open_services(embedded_settings) as opened:
        yield opened


@pytest.fixture
def out(tmp_path):
    """An empty folder for exports."""
    folder = tmp_path / "out"
    folder.mkdir()
    return folder
