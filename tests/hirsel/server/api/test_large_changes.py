"""Changes that a request leaves to the rate-limiter, whose batches the test runs itself."""

import pytest
from more_itertools import consume

import hirsel
from hirsel.server.api import jobs
from hirsel.shared.runtime.db import batches
from tests.hirsel.server.api.conftest import api_on
from tests.hirsel.server.archive.support import TOKEN
from tests.shared.frontier.launch.kills import turns

SITES = [f"https://site{number}.test/" for number in range(15)]


@pytest.fixture
def api(settings, monkeypatch):
    """A request does one batch, of three rows."""
    monkeypatch.setattr(batches, "AT_ONCE", 3)
    monkeypatch.setattr(jobs, "REQUEST_SHARE", 0)
    with api_on(settings) as owner:
        yield owner


def test_a_launch_a_cancel_and_a_deletion_are_handed_over_and_the_job_starts_again_at_once(api):
    def outcomes(launch):
        return [(seed["url"], seed["outcome"]) for seed in client.report("job", launch=launch)["seeds"]]

    def trouble():
        return client.request("GET", "/api/jobs/job")["trouble"]

    with hirsel.Client(str(api.base_url), TOKEN) as client:
        assert client.start(SITES, id="job").state == "running"
        assert trouble() == "9 seeds still to be queued"
        consume(turns(api.services))
        assert (trouble(), outcomes(1)) == (None, [(url, "running") for url in SITES])

        cancelled = client.cancel("job")
        assert (cancelled.state, cancelled.ended) == ("cancelled", None)
        assert client.start(SITES, id="job").launch == 2
        consume(turns(api.services))
        assert client.request("GET", "/api/jobs/job/launches")["items"][1]["ended"]
        assert outcomes(1) == [(url, "cancelled") for url in SITES]
        assert outcomes(2) == [(url, "running") for url in SITES]

        client.cancel("job")
        client.delete("job")
        assert list(client.jobs()) == []
        with api.services.db.read() as tx:
            assert tx.value("SELECT count(*) FROM urls") > len(SITES)
        assert client.start(SITES, id="job").launch == 1
        consume(turns(api.services))
        assert outcomes(1) == [(url, "running") for url in SITES]
    with api.services.db.read() as tx:
        assert tx.column("SELECT state FROM urls WHERE tier > 0") == ["queued"] * len(SITES)
