"""Access rules bind the results queue."""

import json

from hirsel.shared.runtime.services import open_services
from tests.support.web import links


def test_a_withheld_page_is_not_published(laptop, web):
    site = web.site()
    site.page("/", links("/closed"))
    site.page("/closed", links(*site.pages("/beyond")))
    with open_services(laptop.settings) as services:
        laptop.run("access", "withhold", site.url("/closed"))
        laptop.crawl([site.url()], results_queue="pages")
        published = {json.loads(body)["url"] for body in services.broker.peek("pages", 10)}
    assert published == {site.url(), site.url("/beyond")}
