"""Fixtures that every test folder can use."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real-world samples, which is kept beside the repository."""
    if not DATA.is_dir():
        pytest.skip("the sample data is not at ../shared/data")
    return DATA
