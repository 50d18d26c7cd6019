"""Fetchers' commits beside each other, and beside the rate-limiter and the indexer."""

import hashlib
import time
from functools import partial

import pytest

from hirsel.agents.indexer.agent import index_captures
from hirsel.shared.curation.reports import fetch_counts
from hirsel.shared.curation.search.index_updates import newest_capture
from hirsel.shared.curation.takedowns import surveys
from hirsel.shared.frontier import crawl_log, seeds
from hirsel.shared.frontier.lease import claims, history, releases
from hirsel.shared.frontier.lease.allowance import LeaseAllowance
from hirsel.shared.frontier.lease.offers import Lender
from hirsel.shared.frontier.record import outcomes
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.messages import Captures
from hirsel.shared.web.http import Cookie
from hirsel.shared.web.http.exchange import sha1_label
from tests.shared.frontier.parallel.writers import COMMITTING, WORK_DONE

A, B, C = "http://a.test/", "http://b.test/", "http://c.test/"
PAGES = "SELECT url FROM captures WHERE path = '' ORDER BY id"
STATES = "SELECT state FROM urls WHERE tier > 0 ORDER BY url"


def test_every_kind_of_writer_works_on_one_launch_at_the_same_time(crawl, writers):
    crawl.launch(A, B, C, "http://d.test/", "http://e.test/", "http://f.test/")
    a, b, c, d, e, f = crawl.leases()
    for lease in (c, d):
        crawl.commit(lease, "<a href=next>")()
    crawl.commit(e, "<p>")()
    crawl.commit(f, state="queued", tried=False)()
    work = [
        crawl.commit(a, "<p>"),
        crawl.commit(b, "<p>"),
        crawl.extraction(C),
        crawl.extraction("http://d.test/"),
        partial(index_captures, crawl.services, [Captures(1, [crawl.capture_of("http://e.test/")])]),
        crawl.lend,
    ]
    running = [writers.start(each, WORK_DONE) for each in work]
    assert [each.state for each in running] == ["held"] * 6
    for each in running:
        each.result()
    assert [each.exclusive_turns for each in running] == [0] * 6
    assert crawl.rows("SELECT items FROM launches") == [(5,)]
    assert crawl.rows("SELECT token FROM leases") == [("f.test",)]
    assert crawl.rows("SELECT count(*) FROM urls WHERE path = 'L'") == [(2,)]
    assert crawl.rows("SELECT url FROM cdx") == [("http://e.test/",)]


def test_no_cursor_passes_a_capture_that_is_still_being_written(crawl, writers):
    """Every reader that follows captures by id rests on this: none becomes visible before one with a lower id."""
    crawl.launch(A, B)
    slow, quick = [crawl.commit(lease, "<p>") for lease in crawl.leases()]

    def follow():
        fetch_counts.catch_up(crawl.db)
        crawl_log.catch_up(crawl.services, crawl.job)
        return crawl.db.query(newest_capture), crawl.db.query(surveys._settled_through)

    before = follow()
    first, second = writers.start(slow, WORK_DONE), writers.start(quick)
    assert (second.state, crawl.rows(PAGES), follow()) == ("waiting", [], before)
    first.result(), second.result()
    assert crawl.rows(PAGES) == [(A,), (B,)]
    assert follow() == (crawl.capture_of(B), crawl.capture_of(A) - 1)
    log = (crawl.services.settings.dir / crawl.job.folder / "crawl.log").read_text()
    assert [line.split()[3] for line in log.splitlines()][2:] == [A, B]
    assert crawl.rows("SELECT items FROM fetch_totals") == [(4,)]


def test_the_order_holds_when_a_writer_in_the_middle_rolls_back(crawl, writers):
    crawl.launch(A, B, C)
    a, b, c = crawl.leases()
    first = writers.start(crawl.commit(a), WORK_DONE)

    def fail(tx):
        tx.lock(tokens=["b.test"], seeds=[b.tasks[0].seed.id])
        outcomes.commit(tx, [outcomes.Outcome(lease_id=b.id, task=b.tasks[0], state="fetched", status=200)])
        raise KeyError

    with pytest.raises(KeyError):
        crawl.db.in_parallel(fail)
    last = writers.start(crawl.commit(c))
    assert last.state == "waiting"
    first.result(), last.result()
    assert crawl.rows(PAGES) == [(A,), (C,)]


def test_a_commit_that_is_sent_twice_at_once_counts_once(crawl, writers):
    crawl.launch(A)
    (lease,) = crawl.leases()
    first = writers.start(crawl.commit(lease, ends=False), WORK_DONE)
    again = writers.start(crawl.commit(lease, ends=False))
    first.result(), again.result()
    assert (crawl.rows(PAGES), crawl.rows("SELECT items FROM launches")) == ([(A,)], [(1,)])


def overdue_lease(crawl):
    """A lease that is past its time, and a rate-limiter's round that would end it."""

    def expire(tx):
        tx.lock(tokens=["a.test"])
        releases.expire(tx, 8)

    crawl.launch(A)
    (lease,) = crawl.leases()
    crawl.db.apply(Tx.run, "UPDATE leases SET expires_at = 0")
    return lease, partial(crawl.db.in_parallel, expire)


def test_a_lease_cannot_expire_between_its_holders_check_and_its_commit(crawl, writers):
    lease, expire = overdue_lease(crawl)
    holder = writers.start(crawl.commit(lease, ends=False), (outcomes, "_close_urls"))
    expiry = writers.start(expire)
    assert expiry.state == "waiting"
    holder.result(), expiry.result()
    assert crawl.rows("SELECT state, expiries FROM urls WHERE tier > 0") == [("fetched", 0)]


def test_a_lease_that_is_renewed_at_the_last_moment_does_not_expire(crawl, writers):
    lease, expire = overdue_lease(crawl)
    holder = writers.start(
        partial(crawl.db.in_parallel, claims.renew, [lease], "ewe", time.monotonic()), WORK_DONE
    )
    expiry = writers.start(expire)
    assert (list(holder.result()), expiry.result()) == ([lease.id], None)
    assert crawl.rows("SELECT id FROM leases") == [(lease.id,)]


def test_a_lease_that_has_expired_meanwhile_changes_no_url(crawl, writers):
    crawl.launch(A)
    (stale,) = crawl.leases()
    late = crawl.commit(stale, "<p>")
    expiry = writers.start(partial(crawl.db.apply, releases.expire, 8, everyone_gone=True), WORK_DONE)
    holder = writers.start(late)
    expiry.result(), holder.result()
    assert crawl.rows(STATES) == [("queued",)]
    assert crawl.rows("SELECT to_extract, to_index FROM captures WHERE path = ''") == [(False, True)]


def test_an_offer_is_claimed_once_and_a_seeds_clock_starts_once(crawl, writers):
    crawl.launch(A, time_limit=600)
    crawl.commit(*crawl.leases(), f"<img src={B}i><img src={C}i>")()
    crawl.extraction(A)()
    crawl.read_robots()
    crawl.lend()
    crawl.db.apply(Tx.run, "UPDATE seeds SET started_at = NULL, deadline = NULL")
    *others, last = [row[0] for row in crawl.rows("SELECT id FROM leases ORDER BY id")]

    def claiming(ids):
        return partial(crawl.db.in_parallel, claims.claim, ids, "ewe", time.monotonic())

    started = [
        writers.start(claiming([last]), WORK_DONE),
        *map(writers.start, map(claiming, ([last], others))),
    ]
    won = [lease for each in started for lease in each.result()]
    assert sorted(lease.id for lease in won) == [*others, last]
    assert {(lease.tasks[0].seed.deadline,) for lease in won} == set(crawl.rows("SELECT deadline FROM seeds"))


def test_a_budget_counts_a_url_that_is_committed_while_the_next_is_being_lent(crawl, writers):
    crawl.launch(A, B, C, job_limits={"max_items": 2})
    a, b = crawl.leases()
    crawl.db.apply(Tx.run, "UPDATE origins SET snoozed_until = 0")
    lender = writers.start(crawl.lend, (LeaseAllowance, "_room_under"))
    assert writers.start(crawl.commit(a)).state == "done"
    lender.result()
    assert crawl.rows("SELECT id FROM leases") == [(b.id,)]


@pytest.mark.parametrize("bound", ["max_items", "max_claimed_sites", "address"])
def test_two_rate_limiters_do_not_both_take_the_last_place(crawl, writers, bound):
    crawl.launch(A, B)
    changes = {
        "max_items": """UPDATE launches SET settings = '{"job_limits": {"max_items": 1}}'""",
        "max_claimed_sites": """UPDATE launches SET settings = '{"max_claimed_sites": 1}'""",
        "address": "UPDATE origins SET address = '192.0.2.1'",
    }
    crawl.db.apply(Tx.run, changes[bound])

    def lend(tx):
        Lender(tx, 1).lend(2)

    busy = writers.start(partial(crawl.db.in_parallel, Tx.lock, tokens=["b.test"]), WORK_DONE)
    first = writers.start(partial(crawl.db.in_parallel, lend), WORK_DONE)
    assert first.state == "held"  # it has passed over the host that is locked
    busy.result()
    second = writers.start(partial(crawl.db.in_parallel, lend))
    first.result(), second.result()
    assert crawl.rows("SELECT token FROM leases") == [("a.test",)]


def test_a_token_that_is_lent_while_a_rate_limiter_waits_for_it_is_not_lent_again(crawl, writers):
    crawl.launch(A, "http://a.test:8000/")
    first, second = writers.start(crawl.lend, WORK_DONE), writers.start(crawl.lend)
    assert second.state == "waiting"
    first.result(), second.result()
    assert crawl.rows("SELECT token FROM leases") == [("a.test",)]


def test_two_commits_that_reach_a_limit_together_stop_the_launch(crawl, writers):
    crawl.launch(A, B, C, job_limits={"max_items": 2})
    both = [writers.start(crawl.commit(lease), WORK_DONE) for lease in crawl.leases()]
    assert [each.result() or each.exclusive_turns for each in both] == [0, 1]
    assert crawl.rows("SELECT items, stopped_by FROM launches") == [(2, "job_limits.max_items")]
    assert sorted(crawl.rows(STATES)) == [("fetched",), ("fetched",), ("left",)]


def test_only_the_response_that_crosses_a_byte_limit_is_kept(crawl, writers):
    crawl.launch(A, B, job_limits={"max_bytes": 1000})
    one, other = [crawl.commit(lease, "<p>", unpaid_bytes=5000) for lease in crawl.leases()]
    both = [writers.start(each, (seeds, "load")) for each in (one, other)]
    for each in both:
        each.let_go()
    for each in both:
        each.result()
    assert crawl.rows("SELECT bytes FROM launches") == [(5000,)]
    assert len(crawl.rows(PAGES)) == 1


def test_hosts_of_one_domain_may_set_and_delete_the_same_cookies(crawl, writers):
    crawl.launch("http://a.fold.test/", "http://b.fold.test/")
    a, b = crawl.leases()

    def cookie(name, value, expires=None):
        return Cookie("fold.test", "/", name, value, False, False, expires)

    first = writers.start(
        crawl.commit(a, cookies=[cookie("x", "old"), cookie("y", "old")]), (outcomes, "_close_urls")
    )
    second = writers.start(crawl.commit(b, cookies=[cookie("y", "", 1.0), cookie("x", "new")]))
    first.result(), second.result()
    ((stored,),) = crawl.rows("SELECT cookie FROM cookies")
    assert ('"new"' in stored, first.exclusive_turns, second.exclusive_turns) == (True, 0, 0)


def test_a_response_is_no_original_until_it_is_committed(crawl, writers):
    crawl.launch(A)
    writer = writers.start(crawl.commit(*crawl.leases(), "<p>"), COMMITTING)
    payload = A, sha1_label(hashlib.sha1(b"<p>").digest())
    assert crawl.db.query(history.originals, [payload]) == {}
    writer.result()
    assert crawl.db.query(history.originals, [payload])[payload].capture_id == crawl.capture_of(A)


def test_a_commit_that_waits_does_not_keep_its_fetchers_other_leases_from_being_renewed(crawl, writers):
    crawl.launch(A, B)
    ending, going = crawl.leases()
    writers.start(partial(crawl.db.in_parallel, Tx.lock, tokens=["a.test"]), WORK_DONE)
    assert writers.start(crawl.commit(ending)).state == "waiting"
    renewing = writers.start(
        partial(crawl.db.in_parallel, claims.renew, [ending, going], "ewe", time.monotonic())
    )
    assert renewing.state == "done"
    renewals = renewing.result()
    assert renewals[ending.id].good_until == ending.good_until
    assert renewals[going.id].good_until > going.good_until
