import threading

import pytest

import hirsel as library
from hirsel.shared.curation import prune
from hirsel.shared.curation.search.text_reader import TextReader
from hirsel.shared.runtime.services import open_services
from tests.agents.cataloguer.samples import pdf
from tests.hirsel.server.api.conftest import api_on, everything, ok, refused
from tests.hirsel.server.archive.support import TOKEN
from tests.shared.capture.browser.conftest import chromium  # noqa: F401
from tests.shared.curation.changes.support import POSTS, changes, fates, publish_blog
from tests.shared.curation.imports.files import wget
from tests.support.web import links, response

OTHERS = ("/still", "/missing", "/moved", "/away", "/broken", "/shut", "/soft", "/photo", "/wiki", "/stray")
FILES = ("/fees.pdf", "/same.pdf", "/scan.pdf", "/data.csv")


def publish(site, edition):
    is_later = edition == 2
    posts = (
        {"bitterns": "One boomed."} | POSTS | {"terns": "We saw 14 terns today."} if is_later else dict(POSTS)
    )
    if is_later:
        del posts["geese"]
    publish_blog(site, posts, ["/more"])
    site.page("/more", links(*OTHERS, *FILES, f"/cart?PHPSESSID=a{edition}b2c3d4e5f6"))
    site.pages(*OTHERS, "/behind", "/new-home", f"/cart?PHPSESSID=a{edition}b2c3d4e5f6")
    site.routes[f"/cart?PHPSESSID=a{edition}b2c3d4e5f6"] = response(site.html("/cart"))
    site.page("/broken", links("/behind"))
    site.page("/photo", '<img src="/photo.png">')
    site.file("/photo.png", b"\x89PNG\r\n\x1a\n" + bytes([edition]), "image/png")
    site.page("/wiki", f'<a href="/File:Plate.png">Plate</a><img src="/logo.png?v={edition}">')
    site.file(f"/logo.png?v={edition}", b"\x89PNG\r\n\x1a\n", "image/png")
    site.page("/File:Plate.png", f"<!-- {edition} -->")
    site.file("/fees.pdf", pdf(f"The fee is {edition}0 pounds"), "application/pdf")
    site.file("/same.pdf", pdf("The rules of the marsh", Producer=f"Version {edition}"), "application/pdf")
    site.file("/scan.pdf", pdf("", Producer=f"Scanner {edition}"), "application/pdf")
    site.file("/data.csv", f"herons,{edition}", "text/csv")
    if is_later:
        del site.routes["/missing"]
        site.redirect("/moved", "/new-home", 301)
        site.redirect("/away", "/still", 302)
        site.routes["/broken"] = response("Sorry", status=500)
        site.routes["/shut"] = response("No", status=403)
        site.routes["/soft"] = response("<title>Page not found</title><p>Try the search.")


EXPECTED = {
    "/bitterns": ("new", None),
    "/new-home": ("new", None),
    "/geese": ("gone", "unlinked"),
    "/missing": ("gone", "not_found"),
    "/moved": ("gone", "moved"),
    "/soft": ("gone", "says_not_found"),
    "/": ("changed", None),
    "/terns": ("changed", None),
    "/photo": ("changed", None),
    "/fees.pdf": ("changed", None),
    "/scan.pdf": ("changed", "other_file"),
    "/data.csv": ("changed", "other_file"),
    "/away": ("changed", "redirects"),
    "/broken": ("unchecked", "error"),
    "/behind": ("unchecked", "not_reached"),
    "/shut": ("unchecked", "refused"),
    "/stray": ("unchecked", "not_reached"),
}


def test_each_kind_of_change_through_each_interface(hirsel, web, monkeypatch):
    site = web.site()
    publish(site, 1)
    hirsel.crawl([site.url()], retry_delay=0)
    assert changes(hirsel)["against"] is None
    publish(site, 2)
    hirsel.crawl([site.url()], retry_delay=0, scope={"blocks": [{"substring": "/stray"}]})

    opened, read = [], TextReader.read

    def noting(reader, sources, unreachable):
        opened.extend(source.url for source in sources)
        return read(reader, sources, unreachable)

    monkeypatch.setattr(TextReader, "read", noting)
    found = changes(hirsel)
    assert fates(site, found) == EXPECTED
    # The other posts differ in their token and their latest posts. The same are /still, /more, /cart, and three files.
    assert (found["counts"]["incidental"], found["counts"]["unchanged"]) == (4, 6)
    assert site.url("/terns") in opened
    assert site.url("/still") not in opened
    opened.clear()
    assert changes(hirsel, "--launch", "1", "--against", "2") == found
    assert not opened

    assert "We saw [-12-]{+14+} terns today." in hirsel.run("changes", "job").stdout
    one = hirsel.run("changes", "job", site.url("/fees.pdf")).stdout
    assert "The fee is [-10-]{+20+} pounds" in one
    assert one.count(f"/{site.url('/fees.pdf')}") == 2  # both replays
    assert changes(hirsel, site.url("/still"))["fate"] == "unchanged"
    other = changes(hirsel, site.url("/swans"))
    assert (other["fate"], {line["counts"] for line in other["lines"]}) == ("incidental", {False})
    hirsel.run("changes", "job", site.url("/never"), status=2)
    hirsel.run("changes", "job", "--against", "2", status=2)

    hirsel.run("access", "withhold", site.url("/terns"))
    with api_on(hirsel.settings) as api, library.Client(str(api.base_url), TOKEN) as client:
        assert fates(site, listed := client.changes("job")) == EXPECTED
        withheld = client.changes("job", site.url("/terns"))
        assert (withheld["withheld"], withheld["lines"], withheld["title"]) == (True, [], None)
        assert [page["excerpt"] for page in listed["changed"] if page["url"] == site.url("/terns")] == [[]]
        assert len(everything(api, "/api/jobs/job/comparison/pages", limit=1, q=".PDF")) == 2
        assert ok(api.get("/api/jobs/job/comparison?launch=1"))["against"] is None
        assert refused(api.get("/api/jobs/job/comparison?against=9")) == ["against"]

    with open_services(hirsel.settings) as services:
        assert len(prune.prune_due(services.db, 0, threading.Event())) == 2
    left = "SELECT 1 FROM comparisons UNION ALL SELECT 1 FROM compared_pages"
    assert not hirsel.query(left)
    assert fates(site, changes(hirsel)) == EXPECTED
    hirsel.run("job", "delete", "job")
    assert not hirsel.query(left)


def test_what_a_limit_kept_out_is_neither_gone_nor_new_and_its_edit_is_told_later(laptop, web):
    site = web.site()
    site.page("/", links("/a"))
    site.page("/a", links("/b"))
    site.page("/b", "<p>Open on Monday")
    laptop.crawl([site.url()])
    site.page("/", links("/a") + "<!-- again -->")
    laptop.crawl([site.url()], policy={"limits": {"max_items": 1}})
    assert fates(site, changes(laptop)) == dict.fromkeys(("/a", "/b"), ("unchecked", "stopped"))

    site.page("/b", "<p>Open on Friday" + links("/c"))
    site.page("/c")
    laptop.crawl([site.url()])
    found = changes(laptop)
    assert fates(site, found) == {"/b": ("changed", None), "/c": ("new", None)}
    assert (found["against"], found["changed"][0]["before"]["launch"]) == (2, 1)

    for warc in laptop.settings.dir.glob("jobs/job/0001-*/*.warc.gz"):
        warc.rename(warc.with_suffix(".away"))
    assert fates(site, changes(laptop, "--against", "1"))["/b"] == ("unchecked", "unreachable")
    for warc in laptop.settings.dir.glob("jobs/job/0001-*/*.away"):
        warc.rename(warc.with_suffix(".gz"))
    assert fates(site, changes(laptop, "--against", "1")) == {"/b": ("changed", None), "/c": ("new", None)}


def test_a_page_beyond_the_depth_a_failed_listing_or_a_login_is_not_gone(laptop, web):
    shallow, paged = web.site(), web.site()
    seeds = [{"url": shallow.url(), "scope": "plus1"}, paged.url()]
    shallow.page("/", links(*shallow.pages("/monday", "/kept")))
    paged.page("/", links(*paged.pages("/old", "/members", "/page/2")))
    laptop.crawl(seeds)
    shallow.page("/", links(*shallow.pages("/tuesday", "/kept")))
    paged.page("/", links(*paged.pages("/members", "/page/2"), "/members"))
    paged.routes["/page/2"] = response("", status=400)
    paged.redirect("/members", "/login")
    laptop.crawl(seeds)
    found = changes(laptop)
    assert fates(paged, found) == {
        shallow.url("/tuesday"): ("new", None),
        shallow.url("/monday"): ("unchecked", "too_deep"),
        "/old": ("unchecked", "not_reached"),
        "/page/2": ("unchecked", "error"),
        "/members": ("unchecked", "refused"),
    }
    assert changes(laptop, paged.url("/old"))["fate"] == "unchecked"

    laptop.crawl(seeds[:1], recrawl_after="1h")
    found = changes(laptop)
    assert (fates(shallow, found)["/kept"], found["counts"]["unchanged"]) == (("unchecked", "fresh"), 1)


def test_a_crawl_is_compared_with_what_wget_wrote(laptop, web, tmp_path):
    site = web.site()
    publish_blog(site, POSTS)
    laptop.run("import", wget(tmp_path, "first", "--recursive", site.url()), "--job", "job")
    posts = {"bitterns": "One boomed."} | POSTS | {"terns": "None came."}
    del posts["geese"]
    publish_blog(site, posts)
    laptop.crawl([site.url()])
    assert fates(site, changes(laptop)) == {
        "/bitterns": ("new", None),
        "/geese": ("gone", "unlinked"),
        "/": ("changed", None),
        "/terns": ("changed", None),
    }


@pytest.mark.usefixtures("chromium")
def test_rendered_text_is_compared_only_with_rendered_text(laptop, web):
    site = web.site()
    script = "<script>fetch('/{}').then((r) => r.text()).then((text) => document.body.append(text))</script>"
    site.routes["/app"] = response("<title>App</title><body>" + script.format("stock"))
    site.page("/plain", script.format("note"))
    site.file("/note", "Thanks for reading.", "text/plain")
    for render, price in (("always", 4), ("always", 5), ("never", 5)):
        site.file(
            "/stock", f"{'Waders and binoculars are in stock again. ' * 5}They cost £{price}.", "text/plain"
        )
        laptop.crawl([site.url("/app"), site.url("/plain")], render=render, explore=False, guess=False)
    assert fates(site, changes(laptop, "--launch", "2")) == {"/app": ("changed", None)}
    assert fates(site, changes(laptop)) == {"/app": ("unchecked", "rendered_once")}
