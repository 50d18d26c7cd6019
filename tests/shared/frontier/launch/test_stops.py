"""Cancelling and stopping in batches. Nothing is fetched."""

import time

import pytest
from more_itertools import consume

from hirsel.shared.curation.reports.seed_reports import seed_reports
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.launch import backlog, launches, stops
from hirsel.shared.frontier.lease import claims, releases
from hirsel.shared.frontier.steer.restarts import all_seeds, restart, reweigh_launch
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db import batches
from tests.shared.frontier.launch.kills import killed_after, turns

SITES = [f"https://site{number}.test/" for number in range(10)]
STATES = "SELECT state, count(*) FROM urls WHERE tier > 0 GROUP BY state"


def launched(frontier, *urls):
    launch = frontier.launch(*urls)
    backlog.work_off(frontier.db, launch.id)
    return launch, sorted(frontier.do(all_seeds, launch.id))


def link(tx, seed_id, urls):
    seed = seeds.load(tx, [seed_id])[seed_id]
    admit(tx, seed.launch_id, [Candidate.of(seed, url, LinkPath(1, 0, 2.0, "L")) for url in urls])


def outcomes(tx, launch_id):
    return [report.outcome for report in seed_reports(tx, launches.get(tx, launch_id))]


@pytest.mark.parametrize("done", [0, 2, 6])
def test_a_cancel_holds_at_once_and_is_finished_after_a_kill(services, frontier, done):
    launch, ids = launched(frontier, *SITES)
    frontier.do(link, ids[0], [f"{SITES[0]}{number}" for number in range(10)])
    with killed_after(done):
        backlog.cancel_job(services.db, "job")
    left = dict(frontier.rows(STATES)).get("left", 0)
    assert left < 20
    for _ in turns(services):
        assert frontier.offers() == []
        frontier.do(launches.finish_those_done)
        states = dict(frontier.rows(STATES))
        assert states.get("left", 0) - left <= batches.AT_ONCE
        left, now = states.get("left", 0), frontier.do(launches.get, launch.id)
        assert now.state == "cancelled"
        assert left == 20 or not now.ended_at
        assert "complete" not in frontier.do(outcomes, launch.id)
    assert now.ended_at
    assert frontier.do(outcomes, launch.id) == ["cancelled"] * 10
    assert frontier.rows("SELECT id FROM sweeps") == []


def test_a_limit_recalls_leases_at_once_and_hands_no_url_to_a_seed_that_has_yet_to_stop(services, frontier):
    launch, ids = launched(frontier, *SITES)
    for seed_id in (ids[3], ids[-1]):
        frontier.do(link, seed_id, ["https://shared.test/"])
    offered = frontier.offers()
    (lease,) = [each for each in frontier.claim(offered) if each.origin.host == "site9.test"]
    now = time.monotonic()
    frontier.do(releases.release, [releases.Release(n, now, now) for n in offered if n != lease.id], now, 8)
    frontier.do(stops.stop_launch, launch.id, "job_limits.max_bytes")
    assert frontier.do(claims.renew, [lease], "ewe", now)[lease.id].give_back
    frontier.do(releases.release, [releases.Release(lease.id, now, now)], now, 8)
    for _ in turns(services):
        assert frontier.offers() == []
    assert frontier.do(launches.get, launch.id).state == "finished"
    assert frontier.do(outcomes, launch.id) == ["limit"] * 10
    assert frontier.rows("SELECT seed_id FROM urls WHERE url = 'https://shared.test/'") == [(ids[3],)]


def test_a_limit_that_is_raised_halfway_loses_no_url(services, frontier):
    launch, ids = launched(frontier, *SITES)
    frontier.do(stops.stop_launch, launch.id, "job_limits.max_bytes")
    assert frontier.offers() == []
    under_way = turns(services)
    consume(under_way, 6)  # four batches of seeds, and one of URLs
    assert dict(frontier.rows(STATES)) == {"left": 3, "queued": 7}
    frontier.do(reweigh_launch, launch.id)
    frontier.do(restart, frontier.do(launches.get, launch.id), ids)
    consume(under_way)
    assert dict(frontier.rows(STATES)) == {"queued": 10}
    assert len(frontier.offers()) == 10


def test_a_seed_with_a_long_queue_stops_while_others_go_on(services, frontier):
    _, (first, second) = launched(frontier, *SITES[:2])
    frontier.do(link, first, [f"{SITES[0]}{number}" for number in range(10)])
    frontier.do(link, second, [f"{SITES[0]}9"])
    frontier.do(stops.stop_seeds, [first], "time_limit")
    assert [lease.origin.host for lease in frontier.claim()] == ["site1.test"]
    consume(turns(services))
    assert dict(frontier.rows(STATES)) == {"left": 10, "queued": 2}
    assert [lease.origin.host for lease in frontier.claim()] == ["site0.test"]
