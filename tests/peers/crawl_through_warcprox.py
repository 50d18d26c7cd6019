"""Run by test_warcprox.py, inside a network namespace in which SITE is a host of our own."""

import ssl
import sys
from contextlib import closing
from pathlib import Path

import trustme

from hirsel.shared.runtime.settings import Settings
from tests.peers.programs import installed, serving
from tests.support.archive import read_warc
from tests.support.ports import free_port
from tests.support.running import Hirsel
from tests.support.waiting import eventually
from tests.support.web import Close, Web, links, response

SITE = "192.0.2.10"


def both_schemes(web):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert(SITE).configure_cert(tls)
    return web.site(host=SITE), web.site(tls, host=SITE)


def check_errors(folder, web):
    """The site's errors are archived, even those that look like warcprox's, and its own are not."""
    sites = both_schemes(web)
    for site in sites:
        site.routes["/forbidden"] = response("members only", status=403)
        site.routes["/python"] = response("broken", status=500, headers=["Server: BaseHTTP/0.6 Python/3.11"])
        site.routes["/hangs-up"] = Close(b"")
        site.page("/", links(*site.routes))
    hirsel, port = Hirsel(Settings(dir=folder / "data"), folder), free_port()
    closed = [f"{scheme}://{SITE}:{free_port()}/" for scheme in ("http", "https")]
    seeds = [*(site.url() for site in sites), *({"url": url, "ignore_robots": True} for url in closed)]

    with serving([installed("warcprox/bin/warcprox"), "-b", "127.0.0.1", "-p", port], folder, port):
        meta = {"accept": ["capture-metadata"]}
        archive = hirsel.crawl(seeds, proxy=f"127.0.0.1:{port}", warcprox_meta=meta, retry_delay=0.05)

    for site in sites:
        statuses = {path: {record.status for record in archive.of(site.url(path))} for path in site.routes}
        assert statuses == {"/": {200}, "/forbidden": {403}, "/python": {500}, "/hangs-up": set()}, statuses
    assert not any(record.url.startswith(tuple(closed)) for record in archive.records if record.url)
    assert hirsel.outcomes()[2:] == ["failed", "failed"]


def check_limit(folder, web):
    """It records a crawl under its prefix until its limit."""
    sites = both_schemes(web)
    for site in sites:
        # warcprox brings its counts up to date only twice a minute, so the sites must outlast that.
        site.page("/", links(*site.pages(*(f"/{n}" for n in range(500)))))
    hirsel, port, theirs = Hirsel(Settings(dir=folder / "data"), folder), free_port(), folder / "warcprox"
    theirs.mkdir()
    meta = {"warc-prefix": "flock", "stats": {"buckets": ["job"]}, "limits": {"job/total/urls": 5}}
    job = hirsel.job([site.url() for site in sites], proxy=f"127.0.0.1:{port}", warcprox_meta=meta, delay=0.2)
    command = [installed("warcprox/bin/warcprox"), "-b", "127.0.0.1", "-p", port, "--rollover-idle-time", 1]

    def recorded():
        records = (record for path in theirs.glob("flock-*.warc.gz") for record in read_warc(path))
        return {record.url for record in records if record.type in ("response", "revisit")}

    with serving([*command, "--gzip", "--dir", theirs], theirs, port):
        hirsel.run("crawl", job, timeout=150)
        asked = {site.url(hit.target) for site in sites for hit in site.hits}
        eventually(lambda: recorded() == asked, 100)

    assert hirsel.outcomes() == ["limit", "limit"]
    # A guess that misses is not archived.
    guessed = {site.url(path) for site in sites for path in ("/favicon.ico", "/sitemap.xml")}
    assert {record.url for record in hirsel.archive().records if record.type == "response"} == asked - guessed
    for site in sites:
        assert 2 <= len(site.hits) < 500
        assert not any("warcprox-meta" in hit.headers for hit in site.hits)


if __name__ == "__main__":
    with closing(Web()) as sites:
        {"limit": check_limit, "errors": check_errors}[sys.argv[2]](Path(sys.argv[1]), sites)
