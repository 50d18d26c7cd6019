"""What the live line says while a crawl has nothing to do but wait."""

from hirsel.shared.curation.reports.progress import progress_of
from hirsel.shared.runtime.services import open_services
from tests.support.waiting import eventually
from tests.support.web import links, response


def test_a_long_rest_is_named_with_its_cause(laptop, web):
    slow, busy = web.site(), web.site()
    slow.file("/robots.txt", "User-agent: *\nCrawl-delay: 3000\n", "text/plain")
    slow.page("/", links("/next"))
    busy.routes["/"] = response("", status=429, headers=["Retry-After: 2000"])

    with open_services(laptop.settings) as services:

        def says(words):
            with services.db.read() as tx:
                latest = tx.value("SELECT max(id) FROM launches")
                return latest and words in (progress_of(tx, latest).trouble or "")

        with laptop.started("crawl", laptop.job([slow.url(), busy.url()])):
            eventually(lambda: says(f"for {busy.host}: a rest because the server answered 429"), 120)
            laptop.run("job", "block", "job", busy.host)
            eventually(lambda: says(f"for {slow.host}: its Crawl-delay of 3000 s"), 120)
        with laptop.started("crawl", laptop.job([busy.url()], "later")):
            eventually(lambda: says(f"for {busy.host}: a rest left by an earlier run"), 120)
