"""Taking a post down with its copies, on a site that is crawled before, while and after it stands there."""

import json
import time

from hirsel import Client
from hirsel.shared.archive.access_rules import load_rules
from hirsel.shared.archive.cdx.query import Index, Query
from hirsel.shared.archive.cdx.query_terms import Keys
from hirsel.shared.curation.takedowns.surveys import survey_copies
from hirsel.shared.runtime.services import open_services
from tests.agents.cataloguer.samples import pdf
from tests.hirsel.server.api.conftest import api_on, everything, names, ok  # noqa: F401
from tests.shared.curation.exports.archives import Wacz
from tests.shared.curation.takedowns.blog import FOOTER, SECRET, photo, publish
from tests.support.in_process import hirsel, laptop  # noqa: F401
from tests.support.waiting import eventually
from tests.support.web import prose

OLD = ("weir", "mill", "ford", "lock")


def crawl(hirsel, seeds, name="job", **settings):  # noqa: F811
    """Rules tell captures apart by their second, so each crawl begins in a new one."""
    second = int(time.time())
    eventually(lambda: int(time.time()) > second)
    hirsel.run("crawl", hirsel.job(seeds, name, **settings))


def withheld(hirsel):  # noqa: F811
    """The URLs of the lines that replay is not given, by job and launch."""
    with open_services(hirsel.settings) as services:
        index = Index(services.db, services.db.query(load_rules))
        given = {
            (hit.filename, hit.start) for hit in index.search(Query(Keys(prefixes=("",))), for_replay=True)
        }
    found = {}
    for row in hirsel.query(
        """SELECT l.job_id, l.number, x.url, x.filename, x.start
           FROM cdx x JOIN warcs w ON w.name = x.filename JOIN launches l ON l.id = w.launch_id"""
    ):
        if (row.filename, row.start) not in given:
            found.setdefault((row.job_id, row.number), set()).add(row.url)
    return found


def copies_on(site):
    oembed = next(path for path in site.routes if path.startswith("/oembed") and "gift" in path)
    paths = ("/gift/", "/", "/feed", "/api", "/print/gift", oembed, "/gift/photo.jpg", "/thumbs/gift.jpg")
    return set(map(site.url, paths))


def test_a_post_goes_with_its_copies_and_comes_back(hirsel, web, tmp_path):  # noqa: F811
    site, other = web.site(), web.site()
    publish(site, *OLD)
    other.page(
        "/", f"<meta charset=utf-8><blockquote>{SECRET}.</blockquote><img src=/a.bin><a href=/feed>Feed</a>"
    )
    other.file("/feed", json.dumps({"quote": SECRET}), "application/json")
    other.file("/a.bin", photo("gift", (400, 250)), "application/octet-stream")
    crawl(hirsel, [site.url()])
    publish(site, "gift", *OLD)
    crawl(hirsel, [site.url(), other.url()])

    with open_services(hirsel.settings) as services:
        hurried = survey_copies(services, site.url("/gift/"), seconds=0).survey
    assert [gap.cause for gap in hurried.gaps] == ["index_behind", "unfinished"]
    survey = json.loads(hirsel.run("access", "copies", site.url("/gift"), "--json").stdout)
    assert (survey["is_complete"], survey["shared_pictures"]) == (True, [site.url("/logo.jpg")])
    assert FOOTER in survey["shared_passages"]
    assert withheld(hirsel) == {}

    assert "10 captures of other URLs" in hirsel.run("access", "takedown", site.url("/gift/")).stdout
    expected = {("job", 2): copies_on(site) | {other.url(path) for path in ("/", "/feed", "/a.bin")}}
    assert withheld(hirsel) == expected

    # The listings have changed, and still hold it. Then the site drops the post.
    publish(site, "flood", "gift", *OLD)
    crawl(hirsel, [site.url()], "later")
    publish(site, "flood", *OLD)
    crawl(hirsel, [site.url()], "later")
    assert withheld(hirsel) == expected | {("later", 1): copies_on(site)}
    hirsel.run("export", "--from", "2000", "-o", tmp_path / "all.wacz")
    assert b"twelve thousand" not in Wacz(tmp_path / "all.wacz").content
    assert "17 other captures (7 of which came later)" in hirsel.run("access", "list").stdout

    hirsel.run("access", "withhold", other.url("/feed"))
    hirsel.run("access", "undo", "1")
    assert withheld(hirsel) == {("job", 2): {other.url("/feed")}}


def test_screenshots_imports_choices_and_what_cannot_be_read(laptop, web, tmp_path):  # noqa: F811
    site = web.site()
    publish(site, "gift", *OLD)
    # This page has the text only once its script has run.
    script = "fetch('/api').then(r => r.json()).then(j => a.innerHTML = j[0])"
    site.page("/app", f"<div id=a></div><script>{script}</script>")
    site.file("/minutes.pdf", pdf(prose("gift more", 30)[:90]), "application/pdf")
    crawl(laptop, [site.url(path) for path in ("/", "/gallery", "/app", "/minutes.pdf")], render="seeds")
    with (
        api_on(laptop.settings) as api,
        Client(str(api.base_url), api.headers["Authorization"].split()[1]) as client,
    ):
        assert api.post("/api/takedowns", json={"url": site.url("/nowhere")}).status_code == 404
        assert (
            api.post("/api/takedowns", json={"url": site.url("/gift/"), "spare": ["a.test"]}).status_code
            == 422
        )
        made = client.takedowns.create(site.url("/gift/"), reason="A court's order", spare=[site.url("/api")])
        prefixes = ("", "screenshot:", "thumbnail:", "urn:dom:", "urn:text:")
        renders = {prefix + site.url(path) for path in ("/", "/app") for prefix in prefixes}
        # The gallery only shows the picture, so the page itself stays.
        renders |= {f"{prefix}:{site.url('/gallery')}" for prefix in ("screenshot", "thumbnail")}
        expected = copies_on(site) - {site.url("/api")} | renders | {site.url("/minutes.pdf")}
        assert withheld(laptop) == {("job", 1): expected}
        assert {each["url"] for each in everything(api, f"/api/takedowns/{made['id']}/captures")} == expected
        assert [(each["holder"], each["reason"]) for each in client.takedowns] == [
            ("owner", "A court's order")
        ]
        assert (
            ok(api.get("/openapi.json"))["paths"]["/api/takedowns/{number}"]["delete"]["x-role"] == "operator"
        )

        warcs = list(laptop.settings.dir.rglob("*.warc.gz"))
        elsewhere = type(laptop)(type(laptop.settings)(dir=tmp_path / "elsewhere"), tmp_path)
        publish(site, "flood", "gift", *OLD)
        crawl(elsewhere, [site.url()])
        laptop.run("import", *elsewhere.settings.dir.rglob("*.warc.gz"), "--job", "old")
        assert withheld(laptop)["old", 1] == copies_on(site) - {site.url("/api")}

        client.takedowns.undo(made["id"])
        for path in warcs:
            path.unlink()
        survey = client.takedowns.copies(site.url("/flood/"))
        assert (survey["is_complete"], survey["gaps"][-1]["cause"]) == (False, "unreadable")
        assert "There may be more" in survey["summary"]
