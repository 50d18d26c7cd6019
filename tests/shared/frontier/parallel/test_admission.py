"""Extractors beside each other, and beside fetchers, the indexer and the end of a launch."""

from functools import partial

from hirsel.agents.indexer.agent import index_captures
from hirsel.shared.curation.takedowns import requests
from hirsel.shared.frontier import origins
from hirsel.shared.frontier.admit import branches, pages
from hirsel.shared.frontier.admit.branches import Key
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.messages import Captures
from hirsel.shared.web.traps.shapes import family
from tests.shared.frontier.parallel.writers import WORK_DONE
from tests.support.web import prose

A, B = "http://a.test/", "http://b.test/"


def fetch_all(crawl, page):
    while leases := crawl.leases():
        for lease in leases:
            crawl.commit(lease, page)()


def together(writers, one, other):
    """Runs the second while the first has done its work but not committed. Returns how the second fared meanwhile."""
    first, second = writers.start(one, WORK_DONE), writers.start(other)
    state = second.state
    first.result(), second.result()
    return state, first.exclusive_turns + second.exclusive_turns


def indexing(crawl, *urls):
    return partial(index_captures, crawl.services, [Captures(1, [crawl.capture_of(url) for url in urls])])


def test_two_extractors_that_find_the_same_url_on_a_new_host_admit_it_once(crawl, writers):
    crawl.launch(A, B)
    fetch_all(crawl, "<img src=http://cdn.test/logo>")
    assert together(writers, crawl.extraction(A), crawl.extraction(B)) == ("waiting", 0)
    assert crawl.rows("SELECT links FROM urls WHERE url = 'http://cdn.test/logo'") == [(2,)]
    assert len(crawl.rows("SELECT seed_id FROM shared_urls")) == 2


def test_a_page_that_two_extractors_were_given_counts_once(crawl, writers):
    crawl.launch(A)
    fetch_all(crawl, f"<a href=next></a><a href={B}></a>")
    assert together(writers, crawl.extraction(A), crawl.extraction(A)) == ("waiting", 0)
    assert crawl.rows("SELECT links FROM urls WHERE path = 'L'") == [(1,)]
    assert crawl.rows("SELECT links FROM refusals") == [(1,)]


def test_a_link_to_a_url_that_is_being_committed_does_not_undo_the_commit(crawl, writers):
    crawl.launch(A, B)
    a, b = crawl.leases()
    crawl.commit(a, f"<iframe src={B}></iframe>")()
    assert together(writers, crawl.commit(b, "<p>"), crawl.extraction(A)) == ("waiting", 0)
    assert crawl.rows(f"SELECT state, extra IS NOT NULL FROM urls WHERE url = '{B}'") == [("fetched", True)]


def test_a_link_that_is_admitted_while_its_host_is_being_lent_is_not_forgotten(crawl, writers):
    crawl.launch(A, B)
    a, b = crawl.leases()
    crawl.commit(a, f"<img src={B}logo>")()
    crawl.commit(b, state="queued", tried=False)()
    assert together(writers, crawl.extraction(A), crawl.lend) == ("waiting", 0)
    assert crawl.rows(f"SELECT state FROM urls WHERE url = '{B}logo'") == [("leased",)]


def test_trap_detection_counts_the_pages_of_both_extractors(crawl, writers):
    crawl.launch(A)
    fetch_all(crawl, "<a href=item/1></a><a href=item/2></a>")
    crawl.extraction(A)()
    fetch_all(crawl, "<p>")
    together(writers, crawl.extraction(f"{A}item/1"), crawl.extraction(f"{A}item/2"))
    key = Key(*crawl.rows("SELECT launch_id, id FROM seeds")[0], family(f"{A}item/1"))
    assert crawl.db.query(branches.load_families, [key])[key].trusted == 2


def test_extractors_of_one_seed_take_turns_on_different_hosts(crawl, writers):
    crawl.launch(A)
    fetch_all(crawl, f"<iframe src={B}></iframe><iframe src=http://c.test/></iframe>")
    crawl.extraction(A)()
    crawl.read_robots()
    fetch_all(crawl, "<p>")
    assert together(writers, crawl.extraction(B), crawl.extraction("http://c.test/")) == ("waiting", 0)


def test_a_seed_is_not_stopped_behind_an_extractor_that_is_queueing_its_links(crawl, writers):
    crawl.launch(A, B, job_limits={"max_items": 2})
    a, b = crawl.leases()
    crawl.commit(a, "<a href=next>")()
    assert together(writers, crawl.extraction(A), crawl.commit(b)) == ("waiting", 1)
    assert crawl.rows("SELECT state FROM urls WHERE path = 'L'") == [("left",)]


def test_a_cap_on_new_hosts_holds_between_extractors(crawl, writers):
    crawl.launch(A, B, domains={"suffixes": ["test"], "max_new_hosts": 1})
    for lease in crawl.leases():
        crawl.commit(lease, f"<a href=http://new-{lease.origin.host}/>")()
    assert together(writers, crawl.extraction(A), crawl.extraction(B)) == ("waiting", 0)
    assert crawl.rows("SELECT url FROM seeds WHERE found") == [("http://new-a.test/",)]


def parked_page_of_a_sealed_launch(crawl):
    crawl.launch(A)
    fetch_all(crawl, "<a href=next>")
    crawl.db.apply(pages.park, [crawl.capture_of(A)], "a fault")
    indexing(crawl, A)()
    crawl.db.apply(Tx.run, "UPDATE warcs SET state = 'sealed'")
    crawl.db.apply(Tx.run, "UPDATE launches SET sealing = TRUE")


def test_a_launch_does_not_finish_behind_an_extractor_that_is_giving_it_more_work(crawl, writers):
    parked_page_of_a_sealed_launch(crawl)

    def finish(tx):
        tx.lock(launches=[crawl.job.id])  # which is not enough
        launches.finish_those_done(tx)

    assert together(writers, crawl.extraction(A), partial(crawl.db.in_parallel, finish)) == ("waiting", 1)
    assert crawl.rows("SELECT state, sealing FROM launches") == [("running", False)]


def test_a_launch_that_finishes_first_is_reopened(crawl, writers):
    parked_page_of_a_sealed_launch(crawl)
    assert together(writers, crawl.lend, crawl.extraction(A)) == ("waiting", 2)
    assert crawl.rows("SELECT state, ended_at FROM launches") == [("running", None)]
    assert crawl.rows("SELECT state FROM urls WHERE path = 'L'") == [("queued",)]


def test_the_indexer_holds_no_capture_while_it_waits_for_another(crawl, writers):
    crawl.launch(A, B)
    fetch_all(crawl, "<p>")
    extractor = writers.start(crawl.extraction(B), WORK_DONE)
    indexer = writers.start(indexing(crawl, A, B))
    assert (indexer.state, writers.start(crawl.extraction(A)).state) == ("waiting", "done")
    extractor.result(), indexer.result()
    assert crawl.rows("SELECT id FROM captures WHERE to_index OR to_extract") == []
    assert len(crawl.rows("SELECT url FROM cdx")) == 2


def test_a_takedown_finds_a_copy_that_came_after_its_survey_and_is_being_indexed(crawl, writers, monkeypatch):
    page = prose("the fold") + "<a href=copy></a>"
    crawl.launch(A)
    fetch_all(crawl, page)
    indexing(crawl, A)()
    surveyed = requests.survey_copies(crawl.services, A, ())
    monkeypatch.setattr(requests, "survey_copies", lambda *_, **__: surveyed)
    crawl.extraction(A)()
    fetch_all(crawl, page)
    taking_down = partial(requests.take_down, crawl.services, requests.TakedownRequest(A), "curator")
    assert together(writers, indexing(crawl, f"{A}copy"), taking_down)[0] == "waiting"
    assert crawl.rows("SELECT url FROM access_rules ORDER BY url")[:2] == [(A,), (f"{A}copy",)]


def test_a_host_that_is_woken_without_its_lock_does_not_lose_a_link_that_came_meanwhile(crawl, writers):
    crawl.launch(A, B)
    fetch_all(crawl, "<a href=next>")
    ((origin_id,),) = crawl.rows("SELECT id FROM origins WHERE host = 'a.test'")

    def wake(tx):
        tx.lock(tokens=["b.test"])
        origins.wake(tx, [origin_id])

    together(writers, crawl.extraction(A), partial(crawl.db.in_parallel, wake))
    assert crawl.rows("SELECT state FROM origins WHERE host = 'a.test'") == [("ready",)]
