"""brozzler's worker behind warcprox, with a list in place of its database.

It runs in brozzler's own environment, and writes into the current folder: SITE_JSON CHROMIUM WARCPROX PORT
"""

import json
import logging
import socket
import subprocess
import sys
import time

import brozzler
import structlog


def brozzle(settings: dict[str, object], chromium: str, proxy: str) -> None:
    site = brozzler.Site(None, settings)
    worker = brozzler.BrozzlerWorker(frontier=None, proxy=proxy, skip_youtube_dl=True)
    browser = brozzler.Browser(chrome_exe=chromium, ignore_cert_errors=True)
    queue, seen = [(site.seed, 0)], {site.seed}
    try:
        for url, hops in queue:
            if not brozzler.is_permitted_by_robots(site, url, proxy):
                continue
            page = brozzler.Page(None, {"url": url, "site_id": site.id, "hops_from_seed": hops})
            for link in worker.brozzle_page(browser, site, page, enable_youtube_dl=False):
                if link not in seen and site.accept_reject_or_neither(link, page):
                    seen.add(link)
                    queue.append((link, hops + 1))
    finally:
        browser.stop()


def wait_for(warcprox: "subprocess.Popen[bytes]", port: int) -> None:
    while warcprox.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise SystemExit("warcprox did not start.")


def main(site: str, chromium: str, program: str, port: str) -> None:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.INFO))
    with subprocess.Popen([program, "--gzip", "--address", "127.0.0.1", "--port", port]) as warcprox:
        try:
            wait_for(warcprox, int(port))
            brozzle(json.loads(site), chromium, f"127.0.0.1:{port}")
        finally:
            warcprox.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
