"""No transaction grows with a job. Each change is made to 48 seeds or URLs, in batches of three. Nothing is fetched."""

from contextlib import contextmanager
from functools import partial

import pytest
from more_itertools import consume

from hirsel.shared.curation.collections import edits
from hirsel.shared.frontier import origins, renders, seeds
from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.launch import backlog, launches, new_launches, stops
from hirsel.shared.frontier.launch.deletion import delete_job
from hirsel.shared.frontier.lease import render_offers
from hirsel.shared.frontier.record import cookie_trails
from hirsel.shared.frontier.record.failures import HostFailure, count_against
from hirsel.shared.frontier.steer import budgets, new_seeds, retries
from hirsel.shared.frontier.steer.change_log import changes_of
from hirsel.shared.frontier.steer.changes import steer_by
from hirsel.shared.frontier.steer.closed_branches import reopen_branches
from hirsel.shared.frontier.steer.new_blocks import block_in_job, rule_from
from hirsel.shared.frontier.steer.removed_blocks import unblock_in_job
from hirsel.shared.frontier.steer.seed_settings import change_settings
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Tx
from tests.shared.frontier.launch.kills import killed_after, turns
from tests.shared.frontier.launch.row_counts import rows_changed
from tests.shared.frontier.launch.test_stops import STATES, link, outcomes

MANY = 48
SITES = [f"https://site{number}.test/" for number in range(MANY)]
PAGES = [f"{SITES[0]}{number}" for number in range(1, MANY)]
DOWN = HostFailure("no_answer", "it is down", 0, 0.001)


@contextmanager
def bounded():
    """No transaction in it may change more than a few batches of any kind of row."""
    with rows_changed() as counts:
        yield
    assert 0 < max(counts.values()) <= 3 * batches.AT_ONCE


def job_of(urls, **settings):
    return job_from_data({"id": "job", "seeds": urls, "delay": 0, **settings}, "job").job


def start(frontier, urls, **settings):
    """Made in one batch, which is quicker."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "AT_ONCE", 1000)
        return frontier.do(new_launches.start_or_join, job_of(urls, **settings))[0]


def one_site(frontier, **settings):
    launch = start(frontier, SITES[:1], **settings)
    frontier.do(link, 1, PAGES)
    return launch


def cut_short_and_carried_on(services, frontier, change):
    """Kills the change after two batches. Until an agent has done the rest, nothing may look finished."""
    with killed_after(2):
        change()
    launch = frontier.do(launches.latest, "job")
    assert frontier.do(changes_of, launch.id)[-1].detail.startswith("Began to")
    frontier.do(launches.finish_those_done)
    assert frontier.do(launches.get, launch.id).ended_at is None
    assert set(frontier.do(outcomes, launch.id)) == {"running"}
    consume(turns(services))
    return frontier.do(changes_of, launch.id)[-1].detail


def test_a_launch_from_start_to_deletion(services, frontier):
    listed = [{"url": url, "collections": ["Hills"], "delay": at / 1000} for at, url in enumerate(SITES)]
    with bounded():
        launch, _ = frontier.do(new_launches.start_or_join, job_of(listed[:4], time_limit=60))
        consume(turns(services))
        more = partial(new_seeds.add_seeds, addition=job_of(listed, time_limit=60))
        said = cut_short_and_carried_on(services, frontier, lambda: steer_by(services, "job", more))
    assert said.startswith("Added 44 seeds") and said.endswith("It had 4 of those given already.")
    assert frontier.rows("SELECT url FROM seeds ORDER BY id") == [(url,) for url in SITES]
    frontier.do(Tx.run, "UPDATE seeds SET started_at = :at, deadline = :at + 60", at=launch.started_at)
    frontier.do(launches.pause, launch.id)
    assert frontier.offers() == []
    frontier.later = 1000
    with bounded():
        frontier.do(launches.resume, launch.id)
        frontier.do(stops.stop_what_is_overdue)
        backlog.work_off(services.db, launch.id)
    assert frontier.rows("SELECT state FROM origins") == [("ready",)] * MANY
    frontier.later = 0
    with bounded():
        backlog.cancel_job(services.db, "job")
        assert frontier.do(outcomes, launch.id) == ["cancelled"] * MANY
        assert len(frontier.rows("SELECT id FROM collection_members")) == MANY
        delete_job(services, "job", with_warcs=False)
    assert frontier.rows("SELECT id FROM collection_members UNION SELECT id FROM profiles") == []


def test_a_job_made_while_its_namesake_is_being_deleted_has_only_its_own_collections(services, frontier):
    start(frontier, [{"url": url, "collections": ["Hills"]} for url in SITES[:9]])
    backlog.cancel_job(services.db, "job")
    delete_job(services, "job", with_warcs=False, seconds=0)
    start(frontier, [SITES[0], {"url": SITES[1], "collections": ["Hills"]}])
    consume(turns(services))
    assert frontier.rows("SELECT seed_key FROM collection_members") == [(seeds.key_for(SITES[1]),)]


def test_seeds_that_are_added_do_not_stop_a_launch_fetching(services, frontier):
    start(frontier, SITES[:1])
    frontier.do(Tx.run, "UPDATE launches SET items = 1")
    steer_by(services, "job", partial(new_seeds.add_seeds, addition=job_of(SITES[1:10])), seconds=0)
    assert frontier.rows("SELECT seeds_to_come FROM launches") == [(6,)]
    assert len(frontier.offers()) == 4


def test_a_host_is_given_up_and_retried(services, frontier):
    launch = one_site(frontier)
    frontier.do(Tx.run, "UPDATE origins SET failures = 9, failing_since = 1")
    frontier.do(Tx.run, "UPDATE urls SET state = 'deferred', not_before = 1e12 WHERE id > 40")
    with bounded():
        frontier.do(count_against, 1, DOWN)
        consume(turns(services))
        assert frontier.rows(STATES) == [("failed", MANY)]
        assert frontier.do(outcomes, launch.id) == ["failed"]
        retry = partial(steer_by, services, "job", retries.retry_failures)
        assert cut_short_and_carried_on(services, frontier, retry) == "Queued 48 failed URLs again."
    assert frontier.rows(STATES) == [("queued", MANY)]


def test_a_host_that_answers_while_it_is_being_given_up_keeps_the_rest_of_its_queue(services, frontier):
    one_site(frontier)
    frontier.do(Tx.run, "UPDATE origins SET failures = 9, failing_since = 1")
    frontier.do(count_against, 1, DOWN)
    under_way = turns(services)
    consume(under_way, 2)
    frontier.do(Tx.run, "UPDATE origins SET failures = 0, failing_since = NULL")
    consume(under_way)
    assert dict(frontier.rows(STATES)) == {"failed": 3, "queued": MANY - 3}


def test_a_url_that_fails_again_during_a_retry_is_retried_once(services, frontier):
    launch = one_site(frontier)
    frontier.do(Tx.run, "UPDATE urls SET state = 'failed'")
    with killed_after(2):
        steer_by(services, "job", retries.retry_failures)
    frontier.do(Tx.run, "UPDATE urls SET state = 'failed'")
    # Two processes carry on, each with what it found before the other's batches.
    consume(zip(turns(services), turns(services), strict=False))
    consume(turns(services))
    assert dict(frontier.rows(STATES)) == {"failed": 6, "queued": MANY - 6}
    assert frontier.do(changes_of, launch.id)[-1].detail == "Queued 48 failed URLs again."


def test_retries_that_are_due_together_are_woken_a_batch_at_a_time(frontier, services):
    one_site(frontier)
    frontier.do(Tx.run, "UPDATE urls SET state = 'deferred', not_before = 1")
    frontier.do(origins.wake_due)
    assert dict(frontier.rows(STATES)) == {"queued": 3, "deferred": MANY - 3}


@pytest.mark.parametrize("whole_run", [False, True])
def test_a_limit_is_reached_and_raised(services, frontier, whole_run):
    limit = {"max_items": 1}
    if whole_run:
        launch, raise_it = start(frontier, SITES, job_limits=limit), budgets.raise_job_limits
    else:
        launch, raise_it = one_site(frontier, policy={"limits": limit}), budgets.raise_seed_budgets
    for table in ("launches", "seeds"):
        frontier.do(Tx.run, f"UPDATE {table} SET items = 1")
    with bounded():
        if whole_run:
            frontier.do(stops.stop_launch, launch.id, "job_limits.max_items")
        else:
            frontier.do(stops.stop_seeds, [1], "max_items")
        consume(turns(services))
        assert frontier.do(launches.get, launch.id).state == "finished"
        plan = partial(raise_it, wanted={"max_items": 100})
        said = cut_short_and_carried_on(services, frontier, lambda: steer_by(services, "job", plan))
    assert said.endswith(
        f"to 100 for {'the whole run' if whole_run else '1 seed'}; 48 URLs back in the queue."
    )
    assert frontier.rows(STATES) == [("queued", MANY)]
    assert frontier.rows("SELECT id FROM seeds WHERE stopped_by IS NOT NULL") == []


@pytest.mark.parametrize("reason", ["cancelled", "job_limits.max_bytes"])
def test_a_launch_ends_though_a_stopped_seeds_host_was_offered_while_its_queue_was_cleared(
    services, frontier, reason
):
    launch = start(frontier, SITES[:1])
    frontier.do(link, 1, PAGES[:6])
    frontier.do(stops.stop_seeds, [1], "max_items")
    under_way = turns(services)
    consume(under_way, 2)  # the sweep has found its rows, and would miss a request for robots.txt
    assert frontier.offers() == []
    if reason == "cancelled":
        frontier.do(launches.cancel, launch.id)
    else:
        frontier.do(stops.stop_launch, launch.id, reason)
    for _ in under_way:
        frontier.offers()
    assert frontier.rows("SELECT DISTINCT state FROM urls") == [("left",)]
    assert frontier.do(launches.get, launch.id).ended_at


def test_a_cancelled_launch_ends_though_a_page_was_wanted_again_without_its_cookie(services, frontier):
    launch = start(frontier, SITES[:1])
    frontier.do(Tx.run, "UPDATE urls SET state = 'fetched'")
    frontier.do(launches.cancel, launch.id)
    frontier.do(cookie_trails.fetch_plainly, [1])
    frontier.offers()
    frontier.do(launches.finish_those_done)
    assert frontier.do(launches.get, launch.id).ended_at


def test_a_block_is_removed_and_the_counts_of_later_ones_move_up(services, frontier):
    start(frontier, SITES)
    rule = rule_from(None, "site")
    for each in (rule, rule_from("other.test")):
        block_in_job(services.db, "job", each, "")
    counts = "INSERT INTO refusals (seed_id, rule, links) SELECT id, :rule, :links FROM seeds"
    frontier.do(Tx.run, counts, rule="added_blocks[0]", links=1)
    frontier.do(Tx.run, counts, rule="added_blocks[1]", links=2)
    with bounded():
        said = cut_short_and_carried_on(services, frontier, lambda: unblock_in_job(services, "job", rule))
    assert "48 URLs back in the queue" in said
    assert frontier.rows(STATES) == [("queued", MANY)]
    assert frontier.rows("SELECT rule, links FROM refusals") == [("added_blocks[0]", 2)] * MANY
    assert len(frontier.rows("SELECT id FROM blocks")) == 1


def test_a_branch_is_reopened_and_trap_state_goes_with_the_next_launch(services, frontier):
    launch = one_site(frontier)
    key = branches.Key(launch.id, 1, "/calendar/")
    stopped = [
        branches.StoppedLinks(key, page + 1, [f"{SITES[0]}day/{page}"], "a trap") for page in range(MANY)
    ]
    frontier.do(branches.note_stopped, stopped)
    frontier.do(branches.save_states, {key._replace(family=page): b"" for page in PAGES})
    with bounded():
        reopen = partial(steer_by, services, "job", partial(reopen_branches, name=None))
        assert (
            cut_short_and_carried_on(services, frontier, reopen)
            == "Reopened /calendar/; 48 pages to read again."
        )
        assert frontier.rows("SELECT url_id FROM stopped_pages") == []
        backlog.cancel_job(services.db, "job")
        frontier.do(new_launches.start_or_join, job_of(SITES[:1]))
        consume(turns(services))
    assert frontier.rows("SELECT family FROM families") == []


def test_a_seeds_scope_is_narrowed_and_widened(services, frontier):
    one_site(frontier)
    for covers, expected in (("page", {"queued": 1, "skipped": MANY - 1}), ("prefix", {"queued": MANY})):
        settings = job_of(SITES[:1], scope={"covers": covers}).defaults
        with bounded():
            frontier.do(change_settings, frontier.do(seeds.load, [1])[1], settings, "out of scope")
            consume(turns(services))
        assert dict(frontier.rows(STATES)) == expected


def test_a_stopped_seeds_pages_leave_the_browsers_queue_and_a_collection_is_emptied(services, frontier):
    start(frontier, [{"url": url, "collections": ["Hills", "Dales"]} for url in SITES])
    for number, url in enumerate(SITES, 1):
        frontier.do(renders.demand, number, number, number, url, 50)
    frontier.do(Tx.run, "UPDATE seeds SET stopped_by = CASE id WHEN 1 THEN 'max_items' ELSE 'time_limit' END")
    with bounded():
        while render_offers.tidy(services.db):
            pass
        edits.remove_job(services.db, "Hills", "job")
        edits.delete(services.db, "Dales")
    assert frontier.rows("SELECT id FROM renders WHERE state <> 'skipped'") == [(1,)]
    assert frontier.rows("SELECT id FROM origins WHERE to_render") == [(1,)]
    assert frontier.rows("SELECT id FROM collection_members") == []
