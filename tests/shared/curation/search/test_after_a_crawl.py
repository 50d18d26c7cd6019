import json
import os
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import psutil
import pytest

from hirsel import Client
from hirsel.library import search_hits
from hirsel.shared.base.errors import InputError
from hirsel.shared.curation.search.index_updates import catch_up
from tests.hirsel.server.api.conftest import api_on, ok
from tests.hirsel.server.archive.support import TOKEN, serve_command
from tests.shared.curation.exports.archives import Wacz
from tests.shared.curation.search.support import launch
from tests.support.running import Hirsel
from tests.support.waiting import eventually
from tests.support.web import links, response


def searched(hirsel, *words):
    return json.loads(hirsel.run("search", *words, "--json").stdout)


def test_a_deleted_sentence_is_found_with_its_dates(laptop, web):
    site = web.site()
    site.page("/", links("/post"))
    for text in ("<p>The vicar has resigned.", "<p>The vicar has resigned.", "<p>All is well."):
        site.page("/post", text)
        laptop.crawl([site.url()])
    assert not (laptop.settings.dir / "search").exists()  # a crawl does none of this work
    assert "captures not indexed yet" in laptop.run("search", "vicar", "--no-wait").stderr
    dates = [
        f"{row.date[:19]}Z"
        for row in laptop.query("SELECT date FROM captures WHERE url LIKE '%/post' ORDER BY id")
    ]
    (hit,) = searched(laptop, '"vicar has resigned"')["hits"]
    assert (hit["url"], hit["title"], hit["captures"]) == (site.url("/post"), "/post", 2)
    assert [hit["first"], hit["last"], hit["gone_by"]] == dates and hit["at"] == hit["last"]
    told = laptop.run("search", "vicar", "--site", site.host, "--type", "HTML", "--rebuild").stdout
    assert "The vicar has resigned." in told and "in 2 captures; gone by" in told and "1 page found." in told
    assert "0 pages found." in laptop.run("search", "vicar", "-resigned").stdout
    assert "no option --colection" in laptop.run("search", "vicar", "--colection", "x", status=2).stderr
    assert "not a date" in laptop.run("search", "vicar", "--from", "May", status=2).stderr


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_page_is_searched_and_exported_as_it_was_rendered(laptop, web, tmp_path):
    site = web.site()
    script = "document.querySelector('main').attachShadow({mode: 'open'}).innerHTML = '<p>Twelve ' + 'ewes'"
    site.routes["/"] = response(f"<title>Count</title><nav>Menu</nav><p>Loading</p><main></main><script>{script};"
                                "document.querySelector('p').remove()</script>")  # fmt: skip
    laptop.crawl([site.url()], render="always")
    assert [(hit["url"], hit["snippet"]) for hit in searched(laptop, "ewes")["hits"]] == [
        (site.url(), "Twelve ewes")
    ]
    assert not searched(laptop, "loading")["hits"]
    laptop.run("export", "job", "-o", tmp_path / "job.wacz")
    assert [page["text"] for page in Wacz(tmp_path / "job.wacz").pages] == ["Twelve ewes"]


def test_the_api_and_the_client(embedded_settings, monkeypatch):
    monkeypatch.setattr(search_hits, "_AT_ONCE", 2)
    with api_on(embedded_settings) as api, Client(str(api.base_url), TOKEN) as client:
        launch(api.services, "2026-01-01", {f"/{n}": "ewe " + "and " * n for n in range(3)})
        with pytest.warns(UserWarning, match="3 captures not indexed yet"):
            assert not list(client.search("ewe"))
        catch_up(api.services)
        found = list(client.search("EWE", since="2026", until=datetime(2026, 2, 1, tzinfo=UTC)))
        assert [(hit.url[-1], hit.first.year, hit.marks) for hit in found] == [
            (n, 2026, ((0, 3),)) for n in "012"
        ]
        assert list(client.search("ewe", limit=1)) == found[:1]
        with pytest.raises(InputError, match="no filter 'sight'"):
            list(client.search("ewe", sight="a.test"))
        assert ok(api.get("/api/search/index")) == {"behind": 0, "unread": 0, "examples": []}
        assert ok(api.get("/api/search", params={"q": '"(: *'}))["hits"] == []
        for query, status in [({"since": "May"}, 422), ({"after": "x"}, 422), ({"collection": "none"}, 404)]:
            ok(api.get("/api/search", params={"q": "ewe"} | query), status)
        assert api.stranger.get("/api/search?q=ewe").status_code == 401


def test_a_server_that_holds_no_warcs_answers_too(cluster_settings, tmp_path):
    here = replace(cluster_settings, node="crawler")
    there = Hirsel(replace(cluster_settings, dir=tmp_path / "there"), tmp_path)
    there.env |= {"HIRSEL_NODE": "reader", "HIRSEL_TOKEN": TOKEN}
    with api_on(here) as crawler:
        launch(crawler.services, "2026-01-01", {"/": "Twelve ewes"})
        with crawler.services.db.write() as tx:  # so that its WARCs can be had only from its server
            tx.run("UPDATE warcs SET root = '/nowhere'")
        with (
            serve_command(there, "--no-agents", "--no-replay") as (server, said),
            Client(said["Console"].partition("#")[0], TOKEN) as client,
        ):
            (hit,) = eventually(lambda: client.request("GET", "/api/search", q="ewes")["hits"], 90)
            assert hit["snippet"] == "Twelve ewes"
            priorities = {each.nice() for each in psutil.Process(server.pid).children(recursive=True)}
            assert priorities == {os.getpriority(os.PRIO_PROCESS, 0), 19}
