"""A real `hirsel serve` with its reading room, and the staff's side of it."""

import time
from contextlib import closing, contextmanager

from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.curation.collections import edits, publication
from hirsel.shared.curation.search.finder import search
from hirsel.shared.curation.search.model import SearchQuery
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.launch import memberships
from hirsel.shared.runtime.services import open_services
from tests.hirsel.console.installation import installed, running
from tests.hirsel.server.api.conftest import ok
from tests.hirsel.server.archive.support import client_of
from tests.support.running import QUICK
from tests.support.waiting import eventually
from tests.support.web import Web

PATIENCE = 60_000


class Library:
    def __init__(self, server, services, web):
        self.server, self.services, self.web = server, services, web
        self.url = server.said["Room"].removesuffix("/")
        self.reader = client_of(self.url)

    def start(self, job, seeds, **settings):
        ok(self.server.api.post("/api/jobs", json={"id": job, "seeds": seeds, **QUICK, **settings}), 201)

    def wait(self):
        """Until every crawl is over, and a later capture would have another timestamp."""
        eventually(lambda: not self.value("SELECT 1 FROM launches WHERE ended_at IS NULL"), 180)
        latest = timestamp_of(self.value("SELECT max(date) FROM captures"))
        eventually(lambda: time.strftime("%Y%m%d%H%M%S", time.gmtime()) > latest)

    def value(self, sql, **parameters):
        with self.services.db.read() as tx:
            return tx.value(sql, **parameters)

    def times_of(self, url):
        with self.services.db.read() as tx:
            return tx.column("SELECT timestamp FROM cdx WHERE url = :url ORDER BY timestamp", url=url)

    def staff_find(self, words):
        return search(self.services, SearchQuery(words, limit=100)).hits

    def collect(self, title, *members, **description):
        """A member is a job's id, or that and a seed's URL. Returns the collection's id."""
        with self.services.db.write() as tx:
            collection = edits.create(tx, {"title": [title], **description})
            for member in members:
                job, *urls = [member] if isinstance(member, str) else member
                memberships.add(tx, collection.id, job, map(seeds.key_for, urls) if urls else [0])
        return collection.id

    def publish(self, collection):
        self.services.db.apply(publication.publish, collection)

    def unpublish(self, collection):
        self.services.db.apply(publication.unpublish, collection)


@contextmanager
def open_library(request, tmp_path_factory, **environment):
    """For a fixture with `BACK_ENDS` as its params."""
    with installed(request, tmp_path_factory) as hirsel, closing(Web()) as web:
        hirsel.env |= environment
        with running(hirsel) as server, open_services(hirsel.settings) as services:
            library = Library(server, services, web)
            with library.reader:
                yield library
