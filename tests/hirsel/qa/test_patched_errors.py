"""What a patch fetches takes the place of the error that the crawl got."""

import json

from tests.hirsel.replay.test_superseded import offered
from tests.support.in_process import InProcess
from tests.support.web import response


def test_a_patch_supersedes_an_error(embedded_settings, tmp_path, web, pywb):
    hirsel, site = InProcess(embedded_settings, tmp_path), web.site()
    site.page("/", "<img src=/1.png>")
    site.routes["/1.png"] = response("busy", status=503)
    hirsel.crawl([site.url()], retry_delay=0.01)
    site.images("/1.png")

    run = json.loads(hirsel.run("qa", "job", "--patch", "--json").stdout)

    assert [page["missing"] for page in run["pages"]] == [[]]
    assert offered(hirsel, [site.url("/1.png")]) == {site.url("/1.png"): [200]}
