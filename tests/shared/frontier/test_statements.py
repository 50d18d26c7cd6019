"""Statements mean the same on both back ends, and PostgreSQL plans them well."""

from typing import NamedTuple

import psycopg
import pytest

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.services import open_services

NAMES = ["a.test", 'quo"te', "back\\slash", "com,ma {}", "NULL", "per%cent :name", "wöl"]


class Lent(NamedTuple):
    lent: int


@pytest.fixture
def db(frontier):
    with frontier.db.write() as tx:
        tx.insert_new("tokens", [{"name": name, "lent": at} for at, name in enumerate(NAMES)])
    return frontier.db


def test_lists_hold_any_text_or_number_or_nothing(db):
    among, beyond = (
        f"SELECT name FROM tokens WHERE {test} ORDER BY lent" for test in ("{} IN :l", "{} NOT IN :l")
    )
    with db.read() as tx:
        assert tx.column(among.format("name"), l=NAMES[1:]) == NAMES[1:]
        assert tx.column(among.format("lent"), l={0, 2**62, -(2**63)}) == NAMES[:1]
        assert tx.column(beyond.format("lent"), l=[0]) == NAMES[1:]
        assert (tx.column(among.format("lent"), l=()), tx.column(beyond.format("name"), l=())) == ([], NAMES)


def test_a_query_for_each_row_keeps_its_own_order_and_limit(db):
    sql = "SELECT lent FROM tokens WHERE lent <= :most AND name <> :but ORDER BY lent DESC LIMIT 2"
    with db.read() as tx:
        rows = tx.rows_for_each(
            Lent, sql, [{"most": 5, "but": NAMES[4]}, {"most": -1, "but": ""}, {"most": 0, "but": ""}]
        )
    assert [row.lent for row in rows] == [5, 3, 0]


@pytest.mark.parametrize("text", ["http://a.test:80/", "12:30", "it's :lent", "IN :names, LEAST(1)"])
def test_a_literal_is_not_read_for_parameters(db, text):
    literal = "'" + text.replace("'", "''") + "'"
    with db.write() as tx:
        tx.update("tokens", f"name = {literal}, lent = :lent", [{"name": NAMES[0], "lent": 9}], key="name")
        assert tx.column("SELECT name FROM tokens WHERE lent = 9") == [text]
        sql = f"SELECT lent FROM tokens WHERE name = {literal} AND lent > :least"
        assert tx.rows(Lent, sql, least=0) == tx.rows_for_each(Lent, sql, [{"least": 0}]) == [Lent(9)]


def test_a_row_type_must_match_its_query(db):
    with pytest.raises(TypeError, match="Lent has the fields"), db.read() as tx:
        tx.rows(Lent, "SELECT name FROM tokens")


def test_bytes_survive_a_bulk_write(db):
    key = {"launch_id": 1, "seed_id": 1, "family": "f"}
    replace = "(launch_id, seed_id, family) DO UPDATE SET state = excluded.state"
    with db.write() as tx:
        for state in (b"old", bytes(range(256))):
            tx.insert_new("families", [key | {"state": state}], replace)
        assert tx.column("SELECT state FROM families") == [bytes(range(256))]


def test_one_bad_row_among_many_undoes_them_all(db):
    insert, rows = "INSERT INTO tokens (name) VALUES (:name)", [{"name": f"{n}.test"} for n in range(1200)]
    with pytest.raises(Exception, match=r"(?i)unique"), db.write() as tx:
        tx.each(insert, [*rows[:700], {"name": NAMES[0]}, *rows[700:]])
    with db.write() as tx:
        tx.each(insert, rows)
        assert tx.value("SELECT count(*) FROM tokens") == len(NAMES) + len(rows)


def test_a_connection_keeps_working_past_the_statements_that_it_can_prepare(db):
    with db.write() as tx:
        assert [tx.value(f"SELECT {n} + :one", one=1) for n in range(450)] == list(range(1, 451))
        tx.each("UPDATE tokens SET lent = 99 WHERE name = :name", [{"name": name} for name in NAMES])
        assert tx.column("SELECT DISTINCT lent FROM tokens") == [99]


@pytest.mark.parametrize("many", [False, True])
def test_a_lost_connection_is_an_outage(cluster_settings, many):
    with open_services(cluster_settings) as services, psycopg.connect(cluster_settings.database_url) as other:
        with pytest.raises(TransientError, match="Cannot use PostgreSQL"), services.db.write() as tx:
            delete = "DELETE FROM tokens WHERE name = :name"
            tx.run(delete, name="a")
            other.execute("SELECT pg_terminate_backend(%s, 10000)", [tx.value("SELECT pg_backend_pid()")])
            tx.each(delete, [{"name": "a"}] * 3) if many else tx.run(delete, name="a")
        with services.db.read() as tx:
            assert tx.value("SELECT 1") == 1


def test_an_earlier_launchs_statistics_do_not_make_a_lookup_read_all_of_a_new_one(cluster_settings):
    with open_services(cluster_settings) as services, services.db.write() as tx:
        tx.run(
            """INSERT INTO urls (launch_id, seed_id, origin_id, key, url, state, tier, priority, rank, cost,
                                 hops, hops_off, path)
               SELECT 1, 1, 1, n, '', 'fetched', 1, 50, 1, 1, 0, 0, '' FROM generate_series(1, 5000) AS n"""
        )
        tx.run("ANALYZE urls")
        plan = tx.column("EXPLAIN SELECT url FROM urls WHERE launch_id = 2 AND key IN :keys", keys=["1", "2"])
    assert any("Index Cond" in line and "key" in line for line in plan)
