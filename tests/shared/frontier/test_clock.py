"""Dates follow the database's clock. tests/peers/test_nodes.py tries it on machines whose clocks differ."""

import time

import pytest

from hirsel.shared.base import clock
from hirsel.shared.runtime.db.database import open_database


@pytest.fixture(autouse=True)
def _unset(monkeypatch):
    monkeypatch.setattr(clock, "_behind", 0.0)


def test_only_a_proven_error_is_mended(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000.0)
    clock.set_by(950, asked_at=900, answered_at=990)  # a slow answer proves nothing
    assert clock.now() == 1000
    clock.set_by(1300, asked_at=998, answered_at=999)
    assert clock.now() == 1301
    clock.set_by(700, asked_at=998, answered_at=999)
    assert clock.moment().timestamp() == 702


def test_any_transaction_on_postgresql_sets_it(cluster_settings, monkeypatch):
    database = open_database(cluster_settings)
    monkeypatch.setattr(clock, "_behind", 5000.0)
    with database.read():
        assert abs(clock.now() - time.time()) < 100
    database.close()
