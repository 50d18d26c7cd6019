"""Exports and a rebuilt index of what the crawler really wrote."""

import json

from tests.shared.curation.exports.archives import Wacz
from tests.support.running import Hirsel
from tests.support.web import links


def test_two_crawls_are_exported_and_indexed_again(embedded_settings, tmp_path, web):
    hirsel, site = Hirsel(embedded_settings, tmp_path), web.site()
    site.redirect("/", "/home")
    site.page("/home", links("/ewes", "/lost") + "<img src=/ewe.png>")
    site.pages("/ewes")
    site.images("/ewe.png")
    for _ in range(2):
        hirsel.crawl([{"url": site.url("/"), "metadata": {"shelf": 7}}], tags=["hill"], attrs={"order": 1})

    hirsel.run("export", "job", "-o", "job.wacz")
    package = Wacz(tmp_path / "job.wacz")
    assert sum(entry["mime"] == "warc/revisit" for entry in package.index) >= 3
    assert [(page["url"], page["title"], page["seed"], page["metadata"]) for page in package.pages] == [
        (site.url("/home"), "/home", True, {"shelf": 7}),
        (site.url("/ewes"), "/ewes", False, {"shelf": 7}),
    ]

    hirsel.run("export", "--tag", "hill", "--launch", "latest", "-o", "hill.jsonl")
    items = {
        item["url"]: item for item in map(json.loads, (tmp_path / "hill.jsonl").read_text().splitlines())
    }
    assert set(items) == {site.url(target) for target in ("/", "/home", "/ewes", "/lost", "/ewe.png")}
    ewes = items[site.url("/ewes")]
    assert (ewes["body"], ewes["attrs"], ewes["metadata"]) == (site.html("/ewes"), {"order": 1}, {"shelf": 7})

    everything = "SELECT * FROM cdx ORDER BY filename, start"
    live = hirsel.query(everything)
    hirsel.run("index", "--rebuild")
    assert hirsel.query(everything) == live
