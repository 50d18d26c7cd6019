"""What lies between an agent and PostgreSQL: a host that may vanish, and perhaps a pooler."""

import os
import shutil
import socket
from contextlib import ExitStack, closing
from dataclasses import replace

import psycopg
import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.db.database import open_database
from hirsel.shared.runtime.db.postgres.driver import Postgres
from hirsel.shared.runtime.queues.amqp import BrokerConnection, parse_url
from tests.support import services
from tests.support.pgbouncer import POOLS, PgBouncer
from tests.support.running import Hirsel


def limits_of(descriptor):
    """Seconds before the first keepalive, and before data that is not acknowledged ends the connection."""
    with socket.socket(fileno=os.dup(descriptor)) as copy:
        assert copy.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        idle = copy.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE)
        return idle, copy.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) / 1000


def test_every_connection_to_the_database_gives_up_on_a_vanished_host(database_url):
    cases = {"": (10, 25), "?tcp_user_timeout=7000": (10, 7), "?keepalives_idle=60": (60, 75)}
    for query, expected in cases.items():
        driver = Postgres(database_url + query)
        engine = driver.engine()
        with closing(driver.connect()) as working, closing(driver.listen("news")) as listener:
            listener.wait(0)
            migrating = engine.raw_connection()
            for each in (working._connection, listener._connection, migrating.driver_connection):
                assert limits_of(each.fileno()) == expected
            migrating.close()
        engine.dispose()


def test_a_connection_to_the_broker_does_so_without_heartbeats(amqp_url):
    for query, expected in {"?heartbeat=0": (10, 25), "?blocked_connection_timeout=300": (10, 305)}.items():
        with closing(BrokerConnection(parse_url(amqp_url + query))) as link:
            assert limits_of(link.connection._transport._sock.fileno()) == expected


@pytest.fixture
def pooler(database_url):
    if not PgBouncer.program():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("pgbouncer is not installed")
    with ExitStack() as stack:

        def start(**options):
            folder = services.new_folder()
            stack.callback(shutil.rmtree, folder)
            started = PgBouncer(folder, database_url, **options).start()
            stack.callback(started.stop)
            return started

        yield start


@pytest.mark.parametrize("round_robin", [False, True])
def test_a_pooler_that_shares_sessions_is_refused(pooler, embedded_settings, round_robin):
    bouncer = pooler(round_robin=round_robin)
    url = bouncer.url("transaction")
    with psycopg.connect(url) as one, psycopg.connect(url) as other:  # so that it has two server processes
        one.execute("SELECT 1"), other.execute("SELECT 1")
    for pool in POOLS.keys() - {"session"}:
        with pytest.raises(InputError, match="pool_mode = session"):
            open_database(replace(embedded_settings, database_url=bouncer.url(pool)))


def test_a_crawl_works_through_a_session_pooler(pooler, cluster_settings, tmp_path, web):
    site = web.site()
    site.page("/")
    hirsel = Hirsel(replace(cluster_settings, database_url=pooler().url("session")), tmp_path)
    hirsel.run("crawl", "--strict", hirsel.job([site.url()]))
    assert site.asked("/") == 1
