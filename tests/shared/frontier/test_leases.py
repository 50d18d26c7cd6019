"""Leases are exclusive and fenced, on the database's clock."""

import time

from hirsel.shared.frontier import origins
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.stops import stop_what_is_overdue
from hirsel.shared.frontier.lease import claims, releases
from hirsel.shared.frontier.lease.offers import ROBOTS_LIFETIME
from hirsel.shared.frontier.record.failures import HostFailure
from hirsel.shared.rules.order import LINKED_TIER, SITEMAP_TIER
from hirsel.shared.runtime.db.database import Tx

PAGES = ["http://127.0.0.9/1", "http://127.0.0.9/2"]
STATES = "SELECT state FROM urls WHERE tier > 0 ORDER BY id"


def test_a_token_is_lent_once_across_jobs_and_an_offer_is_claimed_once(frontier):
    frontier.launch(PAGES[0], job="one")
    frontier.launch("https://127.0.0.9:8443/", job="other")
    offered = frontier.offers()
    assert (len(offered), frontier.offers()) == (1, [])
    assert len(frontier.claim(offered, "ewe")) == 1
    assert frontier.claim(offered, "tup") == []


def test_an_expired_lease_changes_nothing_and_its_token_rests(frontier):
    frontier.launch(*PAGES, delay=2.5)
    frontier.read_robots()
    (stale,) = frontier.claim()
    frontier.later = claims.LEASE_SECONDS + 1
    frontier.do(releases.expire, 8)
    assert frontier.offers() == []
    frontier.later += 1
    (fresh,) = frontier.claim(worker="tup")
    assert frontier.do(claims.renew, [stale], "ewe", time.monotonic()) == {}
    frontier.finish(stale)
    assert frontier.rows(STATES) == [("leased",)] * 2
    assert frontier.rows("SELECT lent FROM tokens") == [(1,)]
    frontier.finish(fresh)
    frontier.finish(fresh)
    assert frontier.rows(STATES) == [("fetched",)] * 2
    assert frontier.rows("SELECT items FROM launches") == [(2,)]


def test_a_url_that_kills_its_fetchers_fails_alone(frontier):
    frontier.launch(*PAGES)
    frontier.read_robots()
    for _ in range(releases.MAX_EXPIRIES + 1):
        (lease,) = frontier.claim()
        if PAGES[0] in [task.url for task in lease.tasks]:
            frontier.later += claims.LEASE_SECONDS + 1
            frontier.do(releases.expire, 8)
        else:
            frontier.finish(lease)
    assert frontier.rows(STATES) == [("failed",), ("fetched",)]


def test_robots_txt_is_asked_for_again_after_a_day(frontier):
    frontier.launch(*PAGES)
    frontier.read_robots()
    frontier.later = ROBOTS_LIFETIME + 1
    frontier.read_robots()
    assert [task.url for task in frontier.claim()[0].tasks] == PAGES


def test_a_seeds_clock_stops_during_a_pause(frontier):
    launch = frontier.launch(*PAGES, time_limit=60.0)
    frontier.read_robots()
    frontier.do(launches.pause, launch.id)
    frontier.later = 1000
    frontier.do(stop_what_is_overdue)
    frontier.do(launches.resume, launch.id)
    frontier.do(stop_what_is_overdue)
    assert frontier.rows(STATES) == [("queued",)] * 2
    frontier.later += 61
    frontier.do(stop_what_is_overdue)
    assert frontier.rows(STATES)[0] == ("left",)


def test_a_launch_is_over_only_when_nothing_is_leased(frontier):
    frontier.launch(*PAGES)
    frontier.read_robots()
    (lease,) = frontier.claim()
    frontier.do(launches.finish_those_done)
    assert frontier.rows("SELECT state FROM launches") == [("running",)]
    frontier.finish(lease)
    frontier.do(launches.finish_those_done)
    assert frontier.rows("SELECT state FROM launches") == [("finished",)]


def test_retry_after_binds_even_if_the_lease_has_expired(frontier):
    frontier.launch(*PAGES)
    frontier.read_robots()
    (lease,) = frontier.claim()
    frontier.later = claims.LEASE_SECONDS + 1
    frontier.do(releases.expire, 8)
    now = time.monotonic()
    late = releases.Release(
        lease.id, now, now + 600, lease.origin.id, trouble=HostFailure("too_many_requests", "429", 600, 5)
    )
    frontier.do(releases.release, [late], now, 8)
    assert frontier.offers() == []
    frontier.later += 600
    assert len(frontier.offers()) == 1


def test_a_lease_is_recalled_for_better_work_and_not_for_its_own_sitemaps(frontier):
    frontier.launch(*PAGES, delay=100.0)
    frontier.read_robots()
    (lease,) = frontier.claim()
    for tier, recalled in ((SITEMAP_TIER, False), (LINKED_TIER, True)):
        frontier.do(Tx.run, "UPDATE urls SET tier = :tier, priority = 90 WHERE state = 'queued'", tier=tier)
        frontier.do(origins.wake, [lease.origin.id])
        assert frontier.do(claims.renew, [lease], "ewe", time.monotonic())[lease.id].give_back is recalled


def test_a_reopened_launch_keeps_its_time_limit(frontier):
    launch = frontier.launch(*PAGES, time_limit=60.0)
    frontier.read_robots()
    frontier.finish(*frontier.claim())
    frontier.do(launches.finish_those_done)
    frontier.later = 1000
    frontier.do(launches.reopen, launch.id)
    frontier.do(Tx.run, "UPDATE urls SET state = 'queued' WHERE tier > 0")
    frontier.do(origins.wake, [1])
    (lease,) = frontier.claim()
    assert 30 < lease.seconds_left(lease.tasks[0].seed) <= 60


def test_a_url_is_queued_again_if_the_capture_that_made_it_fresh_was_deleted(frontier):
    frontier.launch("http://a.test/")
    frontier.read_robots()
    (lease,) = frontier.claim()
    frontier.finish(lease, state="skipped", tried=False, fresh_id=10**6, to_extract=True)
    assert frontier.rows("SELECT state FROM urls WHERE tier > 0") == [("queued",)]
    assert not frontier.rows("SELECT id FROM captures WHERE to_extract")
