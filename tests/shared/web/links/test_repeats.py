"""What a site's pages repeat is worked out once, and each page still gets its own result."""

from hirsel.shared.web.links import find_links, found
from tests.support.in_process import laptop  # noqa: F401
from tests.support.web import links


def links_of(url, page):
    return list(find_links(url, 200, [("content-type", "text/html")], [page.encode()]).links)


def test_a_menu_is_resolved_once_for_all_directories(monkeypatch):
    asked, resolve = [], found.resolve
    monkeypatch.setattr(found, "resolve", lambda *given: asked.append(given[0]) or resolve(*given))
    menu = links("/about", "//other.test/", "https://third.test/x")
    for host in ("http://menu.test", "https://menu.test:8443"):
        for folder in "abc":
            other = f"{host.partition(':')[0]}://other.test/"
            expected = [f"{host}/about", other, "https://third.test/x"]
            assert links_of(f"{host}/{folder}/page", menu) == expected
    assert len(asked) == 6


def test_a_link_refused_on_many_pages_is_counted_on_each_and_may_be_accepted_on_another(laptop, web):  # noqa: F811
    plain, picky = web.site(), web.site()
    for site in (plain, picky):
        site.page("/in/", links(*(f"/in/{name}" for name in "abcz")))
        site.page("/out", "out")
        for name in "abcz":
            site.page(f"/in/{name}", links("/out"))
    scope = {"accepts": [{"parent_url_regex": ".*/in/z"}]}
    seeds = [plain.url("/in/"), {"url": picky.url("/in/"), "scope": scope}]
    laptop.run("crawl", laptop.job(seeds, render="never"))
    assert [[hit.target for hit in site.hits].count("/out") for site in (plain, picky)] == [0, 1]
    assert [seed["refused_links"] for seed in laptop.report()["seeds"]] == [
        {"out of scope": 4},
        {"out of scope": 3},
    ]
