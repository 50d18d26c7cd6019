import pytest
from playwright.sync_api import expect

from tests.hirsel.console.support import PATIENCE, Curator
from tests.hirsel.replay.conftest import chromium, pywb  # noqa: F401
from tests.hirsel.server.api.conftest import api_on, names  # noqa: F401


@pytest.fixture
def curator(chromium):  # noqa: F811
    """The test fails if a page threw, showed jargon, broke its security policy or asked another host for anything."""
    expect.set_options(timeout=PATIENCE)
    with chromium.new_context(timezone_id="Europe/London", reduced_motion="reduce") as context:
        curator = Curator(context)
        yield curator
    assert not curator.mishaps


@pytest.fixture(params=["embedded", pytest.param("cluster", marks=pytest.mark.peers)])
def settings(request):
    """`make test` has time for one back end, so `make test-peers` runs the console on the other."""
    return request.getfixturevalue(f"{request.param}_settings")


@pytest.fixture
def api(settings):
    with api_on(settings) as client:
        yield client
