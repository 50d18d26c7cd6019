import logging
from contextlib import closing

import pytest

from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings
from tests.shared.frontier.parallel.crawl import Crawl
from tests.shared.frontier.parallel.writers import Writers

_TALLIED = (
    "SELECT origin_id, state, sum(urls) FROM url_tallies GROUP BY 1, 2 HAVING sum(urls) <> 0 ORDER BY 1, 2"
)
_COUNTED = """SELECT origin_id, replace(state, 'leased', 'queued'), count(*) FROM urls WHERE tier > 0
              GROUP BY 1, 2 ORDER BY 1, 2"""
_MISLENT = "SELECT name FROM tokens WHERE lent <> (SELECT count(*) FROM leases WHERE token = name)"
_ASLEEP = """SELECT url FROM urls u JOIN origins o ON o.id = origin_id JOIN tokens ON name = token
             WHERE u.state = 'queued' AND (o.state = 'idle' OR o.state = 'ready' AND wanted IS NULL)"""


@pytest.fixture(scope="package")
def shared_database(postgresql):
    with postgresql.fresh() as url:
        yield url


@pytest.fixture
def crawl(shared_database, tmp_path, caplog):
    """After every test, the sums and the queues must agree with the rows, and no two writers may have collided."""
    caplog.set_level(logging.INFO, "hirsel.shared.runtime.db")
    with open_services(Settings(dir=tmp_path, database_url=shared_database)) as services:
        with services.db.write() as tx:
            tables = tx.column("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1 DESC")
            deletes = " ".join(
                f"DELETE FROM {name};" for name in tables if name not in ("alembic_version", "tallied")
            )
            tx.run(f"DO $$ BEGIN {deletes} END $$")
        with closing(Crawl(services)) as crawl:
            yield crawl
            assert crawl.rows(_TALLIED) == crawl.rows(_COUNTED)
            assert crawl.rows(_MISLENT) == crawl.rows(_ASLEEP) == []
    assert [each.message for each in caplog.get_records("call") if "collided" in each.message] == []


@pytest.fixture
def writers(crawl, shared_database, monkeypatch):
    with closing(Writers(shared_database, monkeypatch)) as writers:
        yield writers
