"""Large changes and searches that are not sweeps. Nothing is fetched."""

from contextlib import contextmanager

import pytest
from more_itertools import consume

from hirsel.shared.archive import warcs
from hirsel.shared.frontier import captures, parses
from hirsel.shared.frontier.captures import Archived, CaptureRow
from hirsel.shared.frontier.launch import backlog
from hirsel.shared.frontier.launch.deletion import delete_job
from hirsel.shared.frontier.record import url_samples, walls
from hirsel.shared.frontier.steer import lost_records
from hirsel.shared.rules.walls import RUN, RefusalRun
from hirsel.shared.runtime.db.database import Tx
from tests.shared.frontier.launch.kills import killed_after, turns
from tests.shared.frontier.launch.test_stops import STATES
from tests.shared.frontier.launch.test_sweeps import MANY, PAGES, SITES, bounded, one_site
from tests.shared.interop.scrapy_cluster.test_receiver import LATER, action, crawl, send

OPEN = "UPDATE urls SET state = 'fetched', status = 200 WHERE url IN :urls"


@contextmanager
def urls_searched():
    """Takes 20 URLs for a large seed. Yields how many each search goes through."""
    sizes, real = [], Tx.all

    def counted(tx, sql, /, **values):
        if "FROM urls u" in sql:
            sizes.append(len(values["ids"]) if "u.id IN :ids" in sql else MANY)
        return real(tx, sql, **values)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(url_samples, "_MOST_SEARCHED", 20)
        patch.setattr(url_samples, "_PART", 5)
        patch.setattr(Tx, "all", counted)
        yield sizes


def test_a_large_seeds_open_pages_are_found_through_a_sample(services, frontier):
    one_site(frontier)
    with urls_searched() as sizes:
        assert frontier.do(walls.opened_pages, 1) == []
        assert sizes == [0]
        frontier.do(Tx.run, OPEN, urls=[PAGES[30]])
        assert frontier.do(walls.opened_pages, 1) == [PAGES[30]]  # though the sample misses it
        (logged,) = frontier.rows(f"SELECT id FROM urls WHERE url = '{PAGES[30]}'")
        frontier.do(captures.log_unfetched, logged, 200)
        sizes.clear()
        assert frontier.do(walls.opened_pages, 1) == [PAGES[30]]
        assert sizes == [6]


def test_a_large_seeds_trial_pages_come_from_the_ends_of_its_queue(services, frontier):
    one_site(frontier)
    run = RefusalRun(urls=[f"{SITES[0]}closed"])
    with urls_searched() as sizes:
        assert len(frontier.do(walls._move_to_front, 1, run)) == RUN
        frontier.do(Tx.run, OPEN, urls=[SITES[0], *PAGES[:-2]])
        trials = frontier.do(walls._move_to_front, 1, run)
        assert sorted((each,) for each in trials) == frontier.rows(
            "SELECT id FROM urls WHERE tier > 0 AND state = 'queued' ORDER BY id"
        )
        frontier.do(Tx.run, OPEN, urls=PAGES)
        assert frontier.do(walls._move_to_front, 1, run) == []
    assert len(trials) == 2 and max(sizes) == 10


def test_a_crawl_is_stopped_in_batches_and_a_repeat_finishes_it(services, frontier):
    send(services, *(crawl(url, expires=LATER) for url in SITES[:20]), crawl(SITES[20], appid="another"))
    stop = action("stop", crawlid="one")
    with bounded():
        with killed_after(2):
            send(services, stop)
        assert dict(frontier.rows(STATES)) == {"left": 6, "queued": 15}
        replies = send(services, stop, stop, stop | {"uuid": "other"})
    assert [reply["total_purged"] for reply in replies] == [20, 20, 0]
    assert dict(frontier.rows(STATES)) == {"left": 20, "queued": 1}
    assert frontier.rows("SELECT seed_id FROM crawl_requests WHERE expires IS NOT NULL") == []


def test_a_spider_ignores_a_deleted_jobs_pages_until_they_are_removed(services, frontier):
    launch = one_site(frontier)
    ids = frontier.do(captures.add, [CaptureRow(launch_id=launch.id, url=url, status=200) for url in PAGES])
    waiting = {"launch_id": launch.id, "spider": "mine", "state": "pending", "issued_at": 0.0}
    frontier.do(Tx.insert_new, "parses", [waiting | {"capture_id": each} for each in ids])
    backlog.cancel_job(services.db, "job")
    assert len(frontier.do(parses.begin, "mine", ids, 0)) == len(ids)
    with bounded():
        delete_job(services, "job", with_warcs=False, seconds=0)
    assert frontier.rows("SELECT capture_id FROM parses")
    assert frontier.do(parses.begin, "mine", ids, 0) == []
    assert frontier.do(parses.close, {each: parses.Parsed() for each in ids}) == []
    with bounded():
        consume(turns(services))
    assert frontier.rows("SELECT capture_id FROM parses") == []


@pytest.mark.parametrize("by", ["revisit", "fresh", "fresh of a revisit"])
def test_lost_captures_go_fewer_at_a_time_if_many_depend_on_them(services, frontier, by):
    launch = one_site(frontier)
    lost, later = (frontier.do(warcs.register, services.settings, launch.id, "warcs", n) for n in "ab")

    def add(records, fresh_ids=(None,) * 12):
        rows = [
            CaptureRow(launch_id=launch.id, url=SITES[0], status=200, record=record, fresh_id=fresh_id)
            for record, fresh_id in zip(records, fresh_ids, strict=True)
        ]
        return frontier.do(captures.add, rows)

    ids = add([Archived(warc_id=lost, start=at) for at in range(12)])
    if "revisit" in by:
        ids = add([Archived(warc_id=later, start=each, original_id=each) for each in ids])
    if "fresh" in by:
        add([None] * 12, ids)
    (warc,) = (row for row in frontier.do(warcs.of_launch, launch.id) if row.id == lost)
    with bounded():
        assert lost_records.forget(services.db, warc) == 12
    assert frontier.rows("SELECT DISTINCT warc_id, notes FROM captures") == [(None, "recordLost")]
