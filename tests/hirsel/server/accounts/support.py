from contextlib import contextmanager
from dataclasses import replace

from hirsel.shared.runtime.settings import AccountsSettings
from tests.hirsel.server.api.conftest import api_on, ok

PASSWORD = "twelve black ewes"


def add(api, name, role="curator"):
    return ok(api.post("/api/people", json={"name": name, "role": role, "password": PASSWORD}), 201)


def attempt(api, name, password=PASSWORD, address=None, **more):
    headers = {"X-Forwarded-For": address} if address else {}
    body = {"name": name, "password": password, **more}
    return api.stranger.post("/api/sign-in/password", json=body, headers=headers)


def bearing(answer, status=201):
    return {"Authorization": f"Bearer {ok(answer, status)['token']}"}


def signed_in(api, name, role):
    """Adds a person, and gives the headers of their session."""
    add(api, name, role)
    return bearing(attempt(api, name))


@contextmanager
def api_with(settings, **accounts):
    with api_on(replace(settings, accounts=AccountsSettings(**accounts))) as client:
        yield client
