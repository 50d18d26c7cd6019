"""A job is deleted while an indexer is about to bring its crawl log up to date."""

from hirsel.shared.frontier import crawl_log
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.deletion import delete_job
from hirsel.shared.runtime.services import open_services


def test_the_log_is_whole_if_it_is_kept_and_otherwise_gone(laptop, web):
    site = web.site()
    site.page("/")
    for name in ("kept", "gone"):
        laptop.crawl([site.url()], name, dedup=False)
    with open_services(laptop.settings) as services:
        with services.db.write() as tx:
            kept, gone = (launches.latest(tx, name) for name in ("kept", "gone"))
            tx.run("UPDATE launches SET logged = FALSE")
        log = laptop.settings.dir / kept.folder / "crawl.log"
        whole = log.read_text()
        log.write_text("")  # the indexer is behind
        for launch in (kept, gone):
            delete_job(services, launch.job_id, with_warcs=launch is gone)
            crawl_log.catch_up(services, launch)
    assert site.url() in whole and log.read_text() == whole
    assert not (laptop.settings.dir / "jobs" / "gone").exists()
