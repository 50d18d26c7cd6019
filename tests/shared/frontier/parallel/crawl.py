"""The agents' own transactions on one database, which a test calls one by one. Only the requests are made up."""

import threading
import time

from hirsel.agents.extractor.extraction import Extraction
from hirsel.agents.rate_limiter import RateLimiter
from hirsel.shared.capture.fetcher.open_warcs import OpenWarcs
from hirsel.shared.capture.fetcher.recorder import PendingRecord, Recorder
from hirsel.shared.frontier.launch import new_launches
from hirsel.shared.frontier.lease import claims
from hirsel.shared.frontier.lease.releases import Release
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.frontier.record.robots_files import RobotsFile
from hirsel.shared.jobs.load import job_from_data
from tests.support.exchanges import exchange_of
from tests.support.web import response


class Crawl:
    def __init__(self, services):
        self.services, self.db = services, services.db
        self._files = []

    def launch(self, *urls, **settings):
        """Starts a job, and gets its hosts' robots.txt out of the way."""
        job = {"id": "job", "seeds": list(urls), "delay": 0, "render": "never", "guess": False, **settings}
        self.job = self.db.apply(new_launches.start_or_join, job_from_data(job, "job").job)[0]
        self.read_robots()

    def read_robots(self):
        while self.rows("SELECT 1 FROM origins WHERE robots_at IS NULL"):
            for lease in self.leases():
                if lease.tasks[0].extra.robots_for:
                    self.commit(lease, robots=RobotsFile())()
                else:
                    self.commit(lease, state="queued", tried=False)()

    def lend(self):
        RateLimiter(self.services).step()

    def leases(self):
        """Lends what can be lent, and claims it. They come in the order of their hosts."""
        self.lend()
        offered = [row[0] for row in self.rows("SELECT id FROM leases WHERE worker IS NULL")]
        won = self.db.in_parallel(claims.claim, offered, "ewe", time.monotonic())
        return sorted(won, key=lambda lease: lease.origin.host)

    def commit(self, lease, page=None, *, ends=True, **details):
        """A fetcher's commit of the whole lease, to be called. With `page`, each URL is archived with that markup."""
        files = OpenWarcs(self.services)
        self._files.append(files)
        recorder = Recorder(self.services, files, threading.Event())
        recorder.spool.mkdir(exist_ok=True)
        details = {"state": "fetched", "status": 200, "tried": True, "to_extract": bool(page), **details}
        pending = [PendingRecord(lease, Outcome(lease_id=lease.id, task=t, **details)) for t in lease.tasks]
        if page:
            files.warc_for(lease.launch, None)  # now, since opening one is exclusive
            for each in pending:
                url, request = each.outcome.task.url, b"GET / HTTP/1.1\r\n\r\n"
                each.exchange = exchange_of(url, response(page), request, time.time(), recorder.spool)[0]
        ended = [Release(lease.id, time.monotonic(), time.monotonic(), lease.origin.id)] if ends else []
        return lambda: recorder.record(pending, ended)

    def extraction(self, *urls):
        """An extractor's batch of these pages, to be called."""
        ids = [self.capture_of(url) for url in urls]
        return lambda: Extraction(self.services).extract(ids)

    def capture_of(self, url):
        return self.rows(f"SELECT id FROM captures WHERE url = '{url}'")[-1][0]

    def rows(self, sql):
        return [tuple(row) for row in self.db.query(lambda tx: tx.all(sql))]

    def close(self):
        for files in self._files:
            files.abandon()
