"""Limits and groups at the level of tokens and leases."""

import json
import time

import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.frontier.launch import new_launches
from hirsel.shared.frontier.lease import claims, offers, rate_limits, releases
from hirsel.shared.frontier.lease.releases import Release
from hirsel.shared.frontier.lease.turns import EVERY_HOST
from hirsel.shared.frontier.record.failures import HostFailure
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.services import open_services

GROUP = rate_limits.group_token("press")


@pytest.fixture
def tx(settings):
    with open_services(settings) as services, services.db.write() as transaction:
        yield transaction


def launch(tx, name, *hosts, **settings):
    data = {"id": name, "seeds": [f"http://{host}/" for host in hosts], "delay": 0, **settings}
    new_launches.start_or_join(tx, job_from_data(data, name).job)


def lend(tx, cap=8):
    tx.now += 0.01
    lender = offers.Lender(tx, cap)
    lender.lend(100)
    tx.now += 0.01
    return lender.leases


def claim(tx, cap=8):
    return claims.claim(tx, lend(tx, cap), "worker", time.monotonic())


def answer(tx, lease, rest, trouble=None, cap=8):
    releases.release(tx, [Release(lease.id, tx.now, tx.now + rest, trouble=trouble)], tx.now, cap)


def recalled(tx, leases):
    renewals = claims.renew(tx, leases, "worker", time.monotonic())
    return [renewals[lease.id].give_back for lease in leases]


def test_a_new_group_waits_for_its_hosts_leases_and_then_rests(tx):
    launch(tx, "job", "a.test", "b.test.")
    held = claim(tx)
    launch(tx, "later", "c.test")
    offered = lend(tx)
    rate_limits.set_group(tx, GROUP, ["a.test", "b.test", "c.test"], 10, None)
    assert claims.claim(tx, offered, "worker", 0) == []
    assert recalled(tx, held) == [True, True]
    answer(tx, held[0], 0)
    assert lend(tx) == []
    answer(tx, held[1], 10)
    assert lend(tx) == []
    tx.now += 10
    (lease,) = claim(tx)
    assert lease.operator_delay == 10

    rate_limits.remove_limit(tx, GROUP)
    assert len(lend(tx)) == 2
    answer(tx, lease, 0)
    assert len(lend(tx)) == 1
    assert dict(tx.all("SELECT name, lent FROM tokens")) == {"a.test": 1, "b.test": 1, "c.test": 1, GROUP: 0}
    assert rate_limits.list_limits(tx) == []


def test_lifting_a_limit_ends_its_rest_but_not_one_that_the_host_asked_for(tx):
    rate_limits.set_limit(tx, EVERY_HOST, 3600, None)
    launch(tx, "job", "calm.test", "busy.test")
    for lease in claim(tx):
        answer(
            tx,
            lease,
            3600,
            HostFailure("too_many_requests", "429", 600, 5) if lease.origin.host == "busy.test" else None,
        )
    rate_limits.remove_limit(tx, EVERY_HOST)
    assert [lease.origin.host for lease in claim(tx)] == ["calm.test"]


def test_an_urgent_job_makes_room_on_a_full_address(tx):
    resolve = dict.fromkeys(("a.test", "b.test", "c.test", "d.test"), "127.0.0.1")
    launch(tx, "large", "a.test", "b.test", "c.test", resolve=resolve)
    held = claim(tx, cap=2)
    assert recalled(tx, held) == [False, False]
    launch(tx, "urgent", "d.test", resolve=resolve, priority=90)
    assert lend(tx, cap=2) == []
    assert recalled(tx, held) == [True, False]
    answer(tx, held[0], 0)
    assert [lease.origin.host for lease in claim(tx, cap=2)] == ["d.test"]


def test_a_host_with_many_connections_does_not_starve_its_neighbour(tx):
    resolve = dict.fromkeys(("cdn.test", "small.test"), "127.0.0.1")
    rate_limits.set_limit(tx, "cdn.test", None, 4)
    launch(tx, "wide", *(f"cdn.test/{number}" for number in range(8)), resolve=resolve)
    tx.run("UPDATE origins SET robots_at = :now", now=tx.now)
    held = claim(tx, cap=2)
    assert len(held) == 4
    launch(tx, "small", "small.test", resolve=resolve)
    for _ in range(4):
        held += claim(tx, cap=2)
        answer(tx, held.pop(0), 0, cap=2)
    assert "small.test" in [lease.origin.host for lease in held]


@pytest.mark.parametrize(
    ("written", "token"),
    [
        ("WWW.Example.org.", "www.example.org"),
        ("https://example.org:8443/path", "example.org"),
        ("bücher.test", "xn--bcher-kva.test"),
        ("0:0::1", "::1"),
        ("[::1]:8080", "::1"),
    ],
)
def test_hosts_are_spelt_as_the_frontier_spells_them(written, token):
    assert rate_limits.host_token(written) == token


@pytest.mark.parametrize("written", ["", "*.example.org", "@press", "a b", "ftp://a.test", "a..b", "a\x00b"])
def test_what_is_not_a_host_is_refused(written):
    with pytest.raises(InputError):
        rate_limits.host_token(written)


def test_the_command(laptop):
    laptop.run("limit", "set", "default", "a.test", "--delay", "500ms")
    laptop.run("limit", "set", "a.test", "--connections", "3")
    assert "not used" in laptop.run("limit", "set", "--group", "press", "a.test,b.test").stderr
    assert "shares the limit" in laptop.run("limit", "set", "b.test", "--delay", "1", status=2).stderr
    assert "from 1 to 64" in laptop.run("limit", "set", "c.test", "--connections", "0", status=2).stderr
    laptop.run("limit", "remove", "--group", "press", "a.test")
    limits = json.loads(laptop.run("limit", "list", "--json").stdout)["limits"]
    assert [(each["name"], each["delay"], each["connections"], each["hosts"]) for each in limits] == [
        ("default", 0.5, None, []),
        ("press", None, None, ["b.test"]),
        ("a.test", 0.5, 3, []),
    ]
