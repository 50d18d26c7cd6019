"""A crawl says while it runs that its pages show nothing new."""

from threading import Event

from hirsel.shared.curation.reports.progress import progress_of
from hirsel.shared.frontier.staleness import STALE_AFTER
from hirsel.shared.runtime.services import open_services
from tests.shared.web.traps.test_crawling import serve
from tests.support.waiting import eventually
from tests.support.web import links


def test_the_progress_line_says_that_pages_show_nothing_new(hirsel, web):
    seen = Event()

    def page(target):
        if target == "/":
            return links(*(f"/p?id={n}" for n in range(STALE_AFTER + 12)))
        if target == f"/p?id={STALE_AFTER + 11}":
            seen.wait(120)
        return "No such record"

    site = serve(web, page)
    with open_services(hirsel.settings) as services:

        def trouble():
            with services.db.read() as tx:
                latest = tx.value("SELECT max(id) FROM launches")
                return latest and progress_of(tx, latest).trouble

        said = f"the last {STALE_AFTER + 10} pages from {site.url()} showed nothing new"
        with hirsel.started("crawl", hirsel.job([site.url()])):
            try:
                eventually(lambda: trouble() == said, 60)
            finally:
                seen.set()
            eventually(lambda: trouble() is None, 60)
