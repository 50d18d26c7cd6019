from contextlib import contextmanager
from dataclasses import replace

import pytest

from hirsel.shared.jobs import private_ranges
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import ServerSettings
from tests.hirsel.server.archive.support import serving


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stands in for DNS, so that no name is ever looked up. A test may add to it."""
    known = {}
    monkeypatch.setattr(private_ranges, "look_up", lambda hosts: {h: known[h] for h in hosts if h in known})
    return known


@contextmanager
def api_on(settings, **server):
    """A server with no agents, so nothing is fetched. Gives a client with the full token."""
    settings = replace(settings, server=ServerSettings(**server))
    with open_services(settings) as services, serving(services) as served:
        served.owner.services, served.owner.stranger = services, served.stranger
        yield served.owner


@pytest.fixture
def api(embedded_settings):
    with api_on(embedded_settings) as client:
        yield client


def ok(answer, status=200):
    assert answer.status_code == status, answer.text
    return answer.json()


def refused(answer, status=422):
    """The fields that were named."""
    return [each["field"] for each in ok(answer, status)["errors"]]


def everything(client, path, **query):
    items, after = [], {}
    while True:
        page = ok(client.get(path, params=query | after))
        items += page["items"]
        if page["next"] is None:
            return items
        after = {"after": page["next"]}
