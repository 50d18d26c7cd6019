"""A real server with its agents, which the tests of one file share. Each test makes jobs of its own."""

from contextlib import ExitStack, contextmanager
from itertools import count

import pytest

from hirsel.shared.runtime.settings import Settings
from tests.hirsel.console.test_journey import LOOPBACK, sign_in
from tests.hirsel.server.api.conftest import ok
from tests.hirsel.server.archive.support import client_of, serve_command
from tests.support.running import QUICK, Hirsel
from tests.support.waiting import eventually

BACK_ENDS = ["embedded", pytest.param("cluster", marks=pytest.mark.peers)]

_numbers = count(100)


class RunningServer:
    def __init__(self, hirsel, said, api):
        self.hirsel, self.said, self.api = hirsel, said, api

    def start(self, seed, **settings):
        """Returns the new job's id."""
        job = {"id": f"job{next(_numbers)}", "seeds": [seed], **QUICK, **settings}
        return ok(self.api.post("/api/jobs", json=job), 201)["id"]

    def crawl(self, seed, **settings):
        self.wait_for(job := self.start(seed, **settings))
        return job

    def wait_for(self, job):
        eventually(lambda: ok(self.api.get(f"/api/jobs/{job}"))["state"] == "finished", 120)

    def warcs_of(self, job):
        return sorted(self.hirsel.settings.dir.glob(f"jobs/{job}/*/*.warc.gz"))

    def show(self, curator, route):
        sign_in(curator, self.hirsel, self.said)
        curator.visit(route)


@contextmanager
def installed(request, tmp_path_factory):
    """For a fixture with `BACK_ENDS` as its params."""
    folder = tmp_path_factory.mktemp("console")
    (folder / "data").mkdir()
    servers = {"amqp_url": "rabbitmq", "database_url": "postgresql"} if request.param == "cluster" else {}
    with ExitStack() as stack:
        urls = {
            key: stack.enter_context(request.getfixturevalue(each).fresh()) for key, each in servers.items()
        }
        yield Hirsel(Settings(dir=folder / "data", **urls), folder)


@contextmanager
def running(hirsel, *options):
    with serve_command(hirsel, *LOOPBACK, *options) as (_, said):
        token = (hirsel.settings.dir / "token").read_text().strip()
        with client_of(said["Console"].partition("#")[0], token) as api:
            yield RunningServer(hirsel, said, api)
