"""Parallel transactions on PostgreSQL: how they wait, and what becomes of one that cannot."""

from functools import partial

import psycopg
import pytest

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.db.postgres import driver
from tests.shared.frontier.parallel.writers import WORK_DONE


@pytest.fixture
def locking(crawl):
    """A transaction that takes locks in steps, and returns whether it ran in parallel."""
    crawl.launch("http://a.test/", "http://b.test/")

    def take(steps, tx):
        for step in steps:
            tx.lock(**step)
        return tx.is_parallel

    return lambda *steps: partial(crawl.db.in_parallel, partial(take, steps))


def test_ids_belong_to_their_rows_while_others_draw_from_the_sequence(crawl, writers, shared_database):
    lease = {"launch_id": 1, "origin_id": 1, "token": "", "priority": 0, "offered_at": 0}
    with psycopg.connect(shared_database, autocommit=True) as other:
        other.execute(
            """CREATE FUNCTION draw() RETURNS trigger LANGUAGE plpgsql
               AS $$ BEGIN PERFORM nextval('leases_id_seq'); RETURN new; END $$;
               CREATE TRIGGER draw BEFORE INSERT ON leases FOR EACH ROW EXECUTE FUNCTION draw()"""
        )
        ids = crawl.db.in_parallel(Tx.insert, "leases", [lease | {"delay": n} for n in range(5)])
        other.execute("DROP FUNCTION draw CASCADE")
    assert crawl.rows("SELECT id, delay FROM leases ORDER BY id") == list(zip(ids, range(5), strict=True))


def test_locks_are_waited_for_in_one_order_however_they_are_asked_for(crawl, writers, locking):
    seeds = [row[0] for row in crawl.rows("SELECT id FROM seeds ORDER BY id")]
    first = writers.start(locking({"tokens": ["a.test"]}), WORK_DONE)
    second = writers.start(locking({"seeds": seeds, "tokens": ["b.test", "a.test"]}))
    third = writers.start(locking({"seeds": seeds, "tokens": ["b.test"]}))
    assert (second.state, third.state) == ("waiting", "done")
    assert [each.result() for each in (first, second, third)] == [True] * 3


def test_a_lock_out_of_order_is_taken_if_free_and_otherwise_the_work_is_done_alone(writers, locking):
    backwards = locking({"tokens": ["b.test"]}, {"tokens": ["a.test"]})
    assert backwards() is True
    holder = writers.start(locking({"tokens": ["a.test"]}), WORK_DONE)
    late = writers.start(backwards)
    assert (late.state, holder.result(), late.result()) == ("waiting", True, False)


def test_a_host_that_is_not_known_yet_can_be_locked_and_leaves_no_row(crawl, writers, locking):
    first = writers.start(locking({"tokens": ["new.test"]}), WORK_DONE)
    second = writers.start(locking({"tokens": ["new.test"]}))
    assert (second.state, first.result(), second.result()) == ("waiting", True, True)
    assert crawl.rows("SELECT name FROM tokens ORDER BY name") == [("a.test",), ("b.test",)]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM takedowns",
        "UPDATE launches SET sealing = TRUE",
        "INSERT INTO captures SELECT * FROM captures WHERE FALSE",
    ],
)
def test_a_write_that_no_lock_covers_is_done_alone(crawl, sql):
    def write(tx):
        tx.lock(tokens=["a.test"])
        tx.run(sql)
        return tx.is_parallel

    assert crawl.db.in_parallel(write) is False


def test_a_deadlock_that_happens_anyway_costs_only_time(crawl, writers, locking, caplog):
    def careless(own, other, tx):
        tx.value("SELECT set_config('deadlock_timeout', '20ms', TRUE)")
        tx.lock(tokens=[own])
        tx.ring("frontier")
        tx.run("UPDATE tokens SET slowed_at = slowed_at + 1 WHERE name = :name", name=other)

    hosts = "a.test", "b.test"
    both = [
        writers.start(partial(crawl.db.in_parallel, partial(careless, *order)), (Tx, "ring"))
        for order in (hosts, hosts[::-1])
    ]
    for each in both:
        each.let_go()
    assert sorted(each.result() or each.exclusive_turns for each in both) == [0, 1]
    assert crawl.rows("SELECT slowed_at FROM tokens") == [(1,), (1,)]
    assert "deadlock" in caplog.text
    caplog.clear()


def test_an_exclusive_writer_waits_only_for_those_that_began_before_it(crawl, writers, locking):
    earlier = writers.start(locking({"tokens": ["a.test"]}), WORK_DONE)
    exclusive = writers.start(lambda: crawl.db.apply(Tx.ring, "frontier"), WORK_DONE)
    later = writers.start(locking({"tokens": ["b.test"]}))
    assert (exclusive.state, later.state) == ("waiting", "waiting")
    earlier.result()
    writers.settle()
    assert (exclusive.state, later.state) == ("held", "waiting")


def test_a_frozen_writer_is_cut_off(crawl, writers, locking, monkeypatch):
    assert "timeout = '8s'" in driver._BEGIN_PARALLEL
    monkeypatch.setattr(driver, "_BEGIN_PARALLEL", driver._BEGIN_PARALLEL.replace("8s", "100ms"))
    frozen = writers.start(locking({"tokens": ["a.test"]}), WORK_DONE)
    assert crawl.db.apply(Tx.run, "UPDATE tokens SET slowed_at = 1") == 2
    with pytest.raises(TransientError):
        frozen.result()


def test_statements_that_wait_for_a_row_let_the_thread_that_holds_it_run(crawl, writers, locking):
    def touch(tx):
        tx.each("UPDATE warcs SET seen_at = :at", [{"at": 1.0}, {"at": 2.0}])

    crawl.commit(crawl.leases()[0], "<p>")()
    first = writers.start(partial(crawl.db.in_parallel, touch), WORK_DONE)
    second = writers.start(partial(crawl.db.in_parallel, touch))
    assert (second.state, first.result(), second.result()) == ("waiting", None, None)
