"""From a real crawl to a page in Chromium."""

import re
import time
from contextlib import closing, suppress

import httpx

from tests.server.support import client_of, serve_command
from tests.support.running import Hirsel
from tests.support.waiting import eventually
from tests.support.web import Web, links, response

IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="37" height="20"><rect width="9" height="9"/></svg>'
SHOWN = """() => getComputedStyle(document.querySelector("h1")).color == "rgb(1, 2, 3)"
                 && document.querySelector("#lamb").naturalWidth == 37"""


def furnish(site):
    site.page("/", '<link rel="stylesheet" href="/look.css"><h1>The fold</h1><img id="lamb" src="/lamb.svg">')
    site.file("/look.css", "h1 { color: rgb(1, 2, 3) }", "text/css")
    site.file("/lamb.svg", IMAGE, "image/svg+xml")


def refuses(url):
    with suppress(httpx.TransportError):
        httpx.get(url, trust_env=False)
        return False
    return True


def test_a_page_replays_within_seconds_while_the_crawl_goes_on(
    pywb, chromium, embedded_settings, tmp_path, web
):
    hirsel, slow = Hirsel(embedded_settings, tmp_path), web.site()
    slow.page("/", links(*slow.pages(*(f"/{n}" for n in range(300)))))
    page = chromium.new_page()
    with serve_command(hirsel) as (_, said), client_of(said["Replay"]) as replay:
        assert httpx.URL(said["Replay"]).port != httpx.URL(said["Index"]).port
        page.goto(said["Replay"] + slow.url())  # so that starting pywb and Chromium is not counted
        with closing(Web()) as origin:
            site = origin.site()
            furnish(site)
            hirsel.run("crawl", "--detach", hirsel.job([site.url(), {"url": slow.url(), "delay": 0.3}]))
            parts = [site.url(path) for path in site.routes]
            eventually(lambda: all(replay.get(f"/id_/{url}").is_success for url in parts))
        assert refuses(site.url())

        page.goto(said["Replay"] + site.url())
        page.wait_for_selector("#replay_iframe").content_frame().wait_for_function(SHOWN, timeout=10_000)
        captured = next(hit.answered for hit in site.hits if hit.target == "/")
        assert time.monotonic() - captured < 5

        assert {path.suffix for path in embedded_settings.dir.rglob("*.warc.gz*")} == {".open"}
        fetched = len(slow.hits)
        eventually(lambda: len(slow.hits) > fetched)


def test_a_revisit_replays_across_jobs(pywb, embedded_settings, tmp_path, web):
    hirsel, site = Hirsel(embedded_settings, tmp_path), web.site()
    site.page("/", links("/tagged"))
    site.routes["/tagged"] = lambda hit: (
        b"HTTP/1.1 304 Not Modified\r\n\r\n"
        if "if-none-match" in hit.headers
        else response("tagged text", "text/plain", headers=['ETag: "1"'])
    )
    with serve_command(hirsel) as (process, said), client_of(said["Replay"]) as replay:
        hirsel.crawl([site.url()], "first")
        time.sleep(1)  # the index counts in seconds
        archive = hirsel.crawl([site.url()], "second", conditional=True)
        for path, text in (("/", site.html("/", links("/tagged"))), ("/tagged", "tagged text")):
            (revisit,) = archive.of(site.url(path), "revisit")
            when = re.sub(r"\D", "", revisit.fields["warc-date"])[:14]
            assert f" {when} " in replay.get("/cdx", params={"url": site.url(path)}).text
            assert replay.get(f"/{when}id_/{site.url(path)}").text == text
        assert archive.of(site.url("/tagged"), "revisit")[0].status == 304

        process.kill()
        eventually(lambda: refuses(said["Replay"]))


def test_replay_leaves_loopback_only_for_named_ranges(pywb, embedded_settings, tmp_path):
    refused = Hirsel(embedded_settings, tmp_path).run(
        "serve", "--port", 0, "--replay-host", "0.0.0.0", status=2
    )
    assert "--replay-allow" in refused.stderr
