"""Shepherd's queues, written in their single-object forms."""

import json
from dataclasses import replace

import pytest

from hirsel.agents.indexer.heritrix_log import line_for
from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.messages import decode_to_index
from hirsel.shared.runtime.queues import open_broker
from hirsel.shared.runtime.settings import load_settings
from tests.support.web import links

NAMES = {
    "uris-to-check": "FC-1-uris-to-check",
    "uris-to-crawl": "FC-3-uris-to-crawl",
    "documents-to-catalogue": "DH-1-documents-to-catalogue",
}


def test_a_launch_feeds_shepherd_and_ends_with_nobody_reading(hirsel, web):
    site, stray = web.site(), web.site()
    site.page("/", links("/report.pdf", "/moved", "/private"))
    site.file("/report.pdf", b"%PDF-1.4", "application/pdf")
    site.file("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    site.redirect("/moved", "/")
    hirsel.env["HIRSEL_QUEUE_NAMES"] = ",".join(f"{ours}={theirs}" for ours, theirs in NAMES.items())
    hirsel.env["HIRSEL_SHEPHERD_QUEUES"] = ",".join([*NAMES, "uris-to-index"])
    hirsel.run("inject", stray.url())

    hirsel.crawl([site.url()], watched=True)
    archive = hirsel.crawl([site.url()], watched=True)

    with open_broker(replace(hirsel.settings, queue_names={})) as broker:
        bodies = {queue: broker.peek(queue, 100) for queue in (*NAMES.values(), "uris-to-index")}
    checks, to_crawl, documents, logged = ([json.loads(each) for each in queue] for queue in bodies.values())

    assert [each["url"] for each in to_crawl] == [stray.url()] and not stray.hits
    assert [each["launch_message"]["url"] for each in checks] == [site.url()] * 2
    assert len(checks[0]["launch_timestamp"]) == len("2026-01-02T03:04:05")
    (document,) = documents
    assert (document["url"], document["mimetype"]) == (site.url("/report.pdf"), "application/pdf")
    assert document["via"] == document["seed"] == document["source"] == site.url()

    first, second = (each for each in logged if each["url"] == site.url())
    assert "redirecturl" not in first and "duplicate:digest" in second["annotations"].split(",")
    assert {each.get("redirecturl") for each in logged} == {None, site.url()}
    assert [each["status_code"] for each in logged if each["warc_filename"] is None] == [-9998] * 2
    lines = filter(None, (line_for(decode_to_index(body)) for body in bodies["uris-to-index"]))
    assert sorted((each.filename, each.start, each.url) for each in lines) == sorted(
        (each.path.name, each.offset, each.url)
        for each in archive.records
        if each.type in ("response", "revisit")
    )


def test_a_queue_that_shepherd_lacks_is_refused():
    with pytest.raises(InputError, match="HIRSEL_SHEPHERD_QUEUES: expected some of uris-to-render"):
        load_settings(environ={"HIRSEL_SHEPHERD_QUEUES": "leases-to-fetch"})
