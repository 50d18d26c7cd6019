"""Copies whose type or charset the server does not tell."""

import json

from tests.agents.cataloguer.samples import pdf
from tests.support.in_process import hirsel, laptop  # noqa: F401
from tests.support.web import links

ENGLISH = "The treasurer was dismissed in March after the harvest fund was found to be short"
RUSSIAN = "Депутат Иванов получил от подрядчика двенадцать тысяч рублей и купил себе лодку на озере."


def test_a_download_and_a_page_without_a_charset_are_read(laptop, web):  # noqa: F811
    site = web.site()
    site.page(
        "/", links("/post", "/get?id=1", "/get?id=2", "/old", *site.pages(*(f"/{n}" for n in range(12))))
    )
    site.file("/post", f"<p>{ENGLISH}.<p>{RUSSIAN}", "text/html; charset=utf-8")
    site.file("/get?id=1", pdf(ENGLISH), "application/force-download")
    site.file("/get?id=2", b"PK\x03\x04\0\0 a Word file", "application/octet-stream")
    site.file("/old", f"<p>{RUSSIAN}".encode("cp1251"), "text/html")
    laptop.crawl([site.url()])
    survey = json.loads(laptop.run("access", "takedown", site.url("/post"), "--json").stdout)["survey"]
    assert {each["url"] for each in survey["copies"]} == {site.url("/get?id=1"), site.url("/old")}
    assert survey["gaps"] == [{"cause": "unreadable", "count": 1, "examples": [site.url("/get?id=2")]}]
    for word in ("treasurer", "Иванов"):
        assert json.loads(laptop.run("search", word, "--json").stdout)["hits"] == []
