import pytest
from argon2 import PasswordHasher
from argon2.profiles import CHEAPEST

from hirsel.server.accounts import passwords
from tests.hirsel.server.api.conftest import api, names  # noqa: F401


@pytest.fixture(autouse=True)
def quick_hashes(monkeypatch):
    """Argon2 at its lowest cost. The tests of `hirsel user` run in processes of their own, at the real one."""
    monkeypatch.setattr(passwords, "_hasher", PasswordHasher.from_parameters(CHEAPEST))
