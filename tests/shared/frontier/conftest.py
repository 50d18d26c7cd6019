import time

import pytest

from hirsel.shared.frontier.launch import new_launches
from hirsel.shared.frontier.lease import claims, offers, releases
from hirsel.shared.frontier.record import outcomes
from hirsel.shared.frontier.record.robots_files import RobotsFile
from hirsel.shared.rules.job_model import JobSpec, Seed, SeedSettings
from hirsel.shared.runtime.services import open_services


class Frontier:
    """The database as the agents use it, with a clock that the test can move on."""

    def __init__(self, db):
        self.db = db
        self.later = 0.0

    def do(self, action, *arguments, **options):
        with self.db.write(durable=False) as tx:
            tx.now += self.later
            return action(tx, *arguments, **options)

    def launch(self, *urls, job="job", **settings):
        chosen = SeedSettings(**{"delay": 0.0, **settings})
        seeds = tuple(Seed(url=url, given=url, settings=chosen) for url in urls)
        return self.do(new_launches.start_or_join, JobSpec(id=job, name=job, seeds=seeds))[0]

    def offers(self):
        def lend(tx):
            lender = offers.Lender(tx, 8)
            lender.lend(100)
            return lender.leases

        return self.do(lend)

    def claim(self, offered=None, worker="ewe"):
        return self.do(claims.claim, offered or self.offers(), worker, time.monotonic())

    def finish(self, lease, **details):
        """Commits every URL of the lease as fetched, and gives the lease back."""
        fetched = {"state": "fetched", "status": 200, "tried": True, **details}
        self.do(
            outcomes.commit, [outcomes.Outcome(lease_id=lease.id, task=t, **fetched) for t in lease.tasks]
        )
        now = time.monotonic()
        self.do(releases.release, [releases.Release(lease.id, now, now)], now, 8)

    def read_robots(self):
        (lease,) = self.claim()
        assert [task.url.rpartition("/")[2] for task in lease.tasks] == ["robots.txt"]
        self.finish(lease, robots=RobotsFile())

    def rows(self, sql):
        return [tuple(row) for row in self.do(lambda tx: tx.all(sql))]


@pytest.fixture
def frontier(settings):
    with open_services(settings) as services:
        yield Frontier(services.db)
