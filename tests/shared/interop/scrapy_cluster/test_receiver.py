"""Requests, actions and expiry, with no fetcher running."""

import json

import msgspec
import pytest

from hirsel.agents.receiver import receive_messages
from hirsel.shared.base.errors import InputError
from hirsel.shared.frontier.launch.new_launches import start_or_join
from hirsel.shared.interop.scrapy_cluster.expiry import announce, stop_what_has_expired
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.scrapy_messages import decode_request
from hirsel.shared.runtime.services import open_services

LATER = 4_000_000_000


@pytest.fixture
def services(settings):
    with open_services(settings) as opened:
        yield opened


def send(services, *messages):
    outputs = receive_messages(services, [decode_request(json.dumps(each).encode()) for each in messages])
    return [timeless(msgspec.to_builtins(output.message)) for output in outputs]


def timeless(reply):
    assert reply.pop("server_time") > 1_700_000_000
    return reply


def crawl(url, crawlid="one", **fields):
    return {"url": url, "appid": "app", "crawlid": crawlid} | fields


def action(name, **fields):
    return {"action": name, "uuid": "u", "appid": "app", "spiderid": "link"} | fields


def states(services):
    with services.db.read() as tx:
        return [tuple(row) for row in tx.all("SELECT state, reason FROM urls ORDER BY id")]


def test_info_and_stop(services):
    first = crawl("http://www.example.org/", priority=70, expires=LATER)
    send(
        services, first, first, crawl("http://example.org/b"), crawl("http://example.com/", "two", priority=5)
    )
    send(services, crawl("http://example.net/", appid="another"))
    org = {"example.org": {"total": 2, "high_priority": 70, "low_priority": 1}}
    com = {"example.com": {"total": 1, "high_priority": 5, "low_priority": 5}}
    asker = {"uuid": "u", "appid": "app", "spiderid": "link"}

    one, whole, other = send(
        services, action("info", crawlid="one"), action("info"), action("info", spiderid="x")
    )
    assert one == asker | {
        "crawlid": "one",
        "total_pending": 2,
        "total_domains": 1,
        "domains": org,
        "expires": LATER,
    }
    assert whole == asker | {
        "total_pending": 3,
        "total_domains": 2,
        "total_crawlids": 2,
        "crawlids": {
            "one": {"total": 2, "distinct_domains": 1, "domains": org, "expires": LATER},
            "two": {"total": 1, "distinct_domains": 1, "domains": com},
        },
    }
    assert other["total_pending"] == 0

    stop = action("stop", crawlid="one")
    stopped, again, after = send(services, stop, stop, first, action("info", crawlid="one"))
    assert stopped == again == asker | {"action": "stop", "crawlid": "one", "total_purged": 2}
    assert after == asker | {"crawlid": "one", "total_pending": 0, "total_domains": 0, "domains": {}}
    assert states(services) == [("left", "cancelled")] * 2 + [("queued", None)] * 2
    assert send(services, action("stop", crawlid="unborn"))[0]["total_purged"] == 0
    for barred in ("one", "unborn"):
        with pytest.raises(InputError, match="has stopped"):
            send(services, crawl("http://example.org/c", barred))


def test_requests_and_jobs_expire(services):
    send(
        services,
        *(crawl(f"http://example.org/{n}", expires=LATER) for n in "ab"),
        crawl("http://example.org/c"),
    )
    send(services, crawl("http://example.org/late", "late", expires=1))
    with services.db.write() as tx:
        for name, expires in (("past", "2001-01-01"), ("future", LATER)):
            start_or_join(
                tx, job_from_data({"id": name, "seeds": ["http://a.test/"], "expires": expires}, name).job
            )
        stop_what_has_expired(tx)
    queued, expired = ("queued", None), ("left", "expires")
    assert states(services) == [queued, queued, queued, expired, expired, queued]

    with services.db.write() as tx:
        tx.now = LATER
        stop_what_has_expired(tx)
    announce(services)
    announce(services)

    assert states(services) == [expired, expired, queued, expired, expired, expired]
    replies = [timeless(json.loads(body)) for body in services.broker.peek("crawl-replies", 10)]
    assert sorted(replies, key=lambda reply: reply["crawlid"]) == [
        {"action": "expired", "appid": "app", "spiderid": "link", "crawlid": crawlid, "total_expired": total}
        for crawlid, total in (("late", 1), ("one", 2))
    ]
    with pytest.raises(InputError, match="no crawl request began"):
        send(services, crawl("http://example.org/", "future"))
