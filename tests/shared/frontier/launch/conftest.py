import pytest

from hirsel.shared.frontier.launch import backlog
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.services import open_services


@pytest.fixture
def services(settings, monkeypatch):
    """With batches of three rows. A command that is cut short is taken over at once."""
    monkeypatch.setattr(batches, "AT_ONCE", 3)
    monkeypatch.setattr(backlog, "_BATCHES_READ_AHEAD", 4)
    monkeypatch.setattr(batches, "HOLD", 0.0)
    with open_services(settings) as opened:
        yield opened
