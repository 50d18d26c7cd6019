"""From a real crawl to a page in Chromium."""

import re
import socket
import time
from contextlib import closing, suppress

import httpx
import pytest
from playwright.sync_api import expect

from hirsel.cli.commands.serve import _listen_for_replay
from hirsel.shared.base.errors import HirselError
from tests.hirsel.server.archive.support import client_of, serve_command
from tests.support.waiting import eventually
from tests.support.web import Web, links, response

MOST_TRIES = 12
PATIENCE = 120_000
IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="37" height="20"><rect width="9" height="9"/></svg>'


def furnish(site):
    site.page("/", '<link rel="stylesheet" href="/look.css"><h1>The fold</h1><img id="lamb" src="/lamb.svg">')
    site.file("/look.css", "h1 { color: rgb(1, 2, 3) }", "text/css")
    site.file("/lamb.svg", IMAGE, "image/svg+xml")


def expect_furnished(tab):
    """Locators wait through the frame's blank start and its navigation, where a script would throw."""
    frame = tab.frame_locator("#replay_iframe")
    expect(frame.locator("h1")).to_have_css("color", "rgb(1, 2, 3)", timeout=PATIENCE)
    expect(frame.locator("#lamb")).to_have_js_property("naturalWidth", 37, timeout=PATIENCE)


def refuses(url):
    with suppress(httpx.TransportError):
        httpx.get(url, trust_env=False)
        return False
    return True


def seconds_until_shown(page, replay, offered):
    """Has the running crawl come upon a new site, which is stopped once it is captured."""
    with closing(Web()) as origin:
        site = origin.site()
        furnish(site)
        offered[:] = [site.url()]
        eventually(lambda: all(map(site.asked, site.routes)), 60)
        for path in site.routes:
            eventually(lambda path=path: replay.get(f"/id_/{site.url(path)}").is_success, 60)
    assert refuses(site.url())
    page.goto(f"{replay.base_url}{site.url()}")
    expect_furnished(page)
    return time.monotonic() - next(hit.answered for hit in site.hits if hit.target == "/")


def test_a_page_replays_within_seconds_while_the_crawl_goes_on(pywb, chromium, laptop, web):
    slow, offered = web.site(), []
    slow.page("/", links(*(f"/{n}" for n in range(1500))))
    slow.fallback = lambda hit: response(slow.html(hit.target, links(*offered)))
    job = laptop.job([slow.url()], delay=0.2, scope={"accepts": [{"substring": "//127."}]})
    page = chromium.new_page()
    page.set_default_timeout(60_000)
    with serve_command(laptop) as (_, said), client_of(said["Replay"]) as replay:
        assert httpx.URL(said["Replay"]).port != httpx.URL(said["Index"]).port
        laptop.run("crawl", "--detach", job)
        # So that starting pywb and Chromium, and compiling replay's scripts, is not counted.
        eventually(lambda: replay.get(f"/id_/{slow.url('/0')}").is_success, 60)
        page.goto(said["Replay"] + slow.url("/0"))

        # A busy machine can delay any one page, but a slow index would delay them all.
        took = [seconds_until_shown(page, replay, offered)]
        while took[-1] >= 5 and len(took) < MOST_TRIES:
            took.append(seconds_until_shown(page, replay, offered))
        assert min(took) < 5, took

        assert {path.suffix for path in laptop.settings.dir.rglob("*.warc.gz*")} == {".open"}
        fetched = len(slow.hits)
        eventually(lambda: len(slow.hits) > fetched, 60)


def test_a_revisit_replays_across_jobs(pywb, laptop, web):
    site = web.site()
    site.page("/", links("/tagged"))
    site.routes["/tagged"] = lambda hit: (
        b"HTTP/1.1 304 Not Modified\r\n\r\n"
        if "if-none-match" in hit.headers
        else response("tagged text", "text/plain", headers=['ETag: "1"'])
    )
    laptop.crawl([site.url()], "first")
    time.sleep(1)  # the index counts in seconds
    archive = laptop.crawl([site.url()], "second", conditional=True)
    with serve_command(laptop, "--no-agents") as (process, said), client_of(said["Replay"]) as replay:
        for path, text in (("/", site.html("/", links("/tagged"))), ("/tagged", "tagged text")):
            (revisit,) = archive.of(site.url(path), "revisit")
            when = re.sub(r"\D", "", revisit.fields["warc-date"])[:14]
            assert f" {when} " in replay.get("/cdx", params={"url": site.url(path)}).text
            assert replay.get(f"/{when}id_/{site.url(path)}").text == text
        assert archive.of(site.url("/tagged"), "revisit")[0].status == 304

        process.kill()
        eventually(lambda: refuses(said["Replay"]))


def test_replay_leaves_loopback_only_for_named_ranges(pywb, laptop):
    refused = laptop.run("serve", "--port", 0, "--replay-host", "0.0.0.0", status=2)
    assert "--replay-allow" in refused.stderr


def test_replay_takes_a_free_port_if_the_next_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with _listen_for_replay(None, None, port - 1, []) as listener:
            assert listener.getsockname()[1] != port
        with pytest.raises(HirselError, match="--replay-port"):
            _listen_for_replay(None, port, port - 1, [])
