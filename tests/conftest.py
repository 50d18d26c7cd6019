"""Fixtures that every test folder can use."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from hirsel.shared.runtime.settings import Settings
from tests.support import services
from tests.support.running import Hirsel
from tests.support.web import Web

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SERVICES = pytest.StashKey[Path]()


def pytest_addoption(parser):
    parser.addoption("--on-rabbitmq", metavar="MAJOR", help="only the tests that use it, and on that version")


def pytest_collection_modifyitems(config, items):
    def uses_rabbitmq(item):
        chosen = item.callspec.params if hasattr(item, "callspec") else {}
        return "rabbitmq" in item.fixturenames or chosen.get("settings") == "cluster"

    if config.getoption("--on-rabbitmq"):
        items[:] = filter(uses_rabbitmq, items)


def pytest_configure(config):
    """Whichever xdist worker first needs a server starts it; the main process stops it."""
    if hasattr(config, "workerinput"):
        config.stash[SERVICES] = Path(config.workerinput["services"])
    else:
        folder = config.stash[SERVICES] = services.new_folder()
        config.add_cleanup(lambda: services.stop_all(folder))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["services"] = str(node.config.stash[SERVICES])


def give_up(reason):
    """Skips the test, except in CI, where a skip would go unnoticed."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def started(kind, folder):
    if not kind.program():
        give_up(f"{kind.package} is not installed")
    return kind(folder).start()


@pytest.fixture(scope="session")
def data():
    """The folder of real-world samples, which is kept beside the repository."""
    if not DATA.is_dir():
        give_up("the sample data is not at ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def rabbitmq(pytestconfig):
    """Shared by all tests. For an outage, put a Relay in front of it."""
    server = started(services.RabbitMQ, pytestconfig.stash[SERVICES])
    if major := pytestconfig.getoption("--on-rabbitmq"):
        assert server.api("GET", "overview")["rabbitmq_version"].startswith(f"{major}.")
    return server


@pytest.fixture(scope="session")
def postgresql(pytestconfig):
    """Shared by all tests. For an outage, put a Relay in front of it."""
    return started(services.PostgreSQL, pytestconfig.stash[SERVICES])


@pytest.fixture
def amqp_url(rabbitmq):
    with rabbitmq.fresh() as url:
        yield url


@pytest.fixture
def database_url(postgresql):
    with postgresql.fresh() as url:
        yield url


@pytest.fixture
def embedded_settings(tmp_path):
    folder = tmp_path / "embedded"
    folder.mkdir()
    return Settings(dir=folder)


@pytest.fixture
def cluster_settings(tmp_path, amqp_url, database_url):
    folder = tmp_path / "cluster"
    folder.mkdir()
    return Settings(dir=folder, amqp_url=amqp_url, database_url=database_url)


@pytest.fixture(params=["embedded", "cluster"])
def settings(request):
    return request.getfixturevalue(f"{request.param}_settings")


@pytest.fixture
def web():
    with closing(Web()) as sites:
        yield sites


@pytest.fixture
def hirsel(settings, tmp_path):
    """The command, on each back end in turn."""
    return Hirsel(settings, tmp_path)


@pytest.fixture
def laptop(embedded_settings, tmp_path):
    """The command, for what does not depend on the back end."""
    return Hirsel(embedded_settings, tmp_path)
