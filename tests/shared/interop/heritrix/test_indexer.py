"""The indexer, with Heritrix's messages and with an outside index."""

import json
import threading
from contextlib import closing, contextmanager
from dataclasses import replace

import msgspec
import pytest

from hirsel.agents.indexer import agent as indexer
from hirsel.agents.indexer.heritrix_log import line_for
from hirsel.agents.indexer.outside_index import OutsideIndex, format_line
from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.runtime.messages import URIS_TO_INDEX, decode_to_index
from hirsel.shared.runtime.services import open_services
from tests.shared.interop.heritrix.outbackcdx import OutbackCdx
from tests.support.waiting import eventually
from tests.support.web import Close, links, response

DIGEST = "3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"
LOGGED = {
    "url": "http://fold.test/a",
    "status_code": 200,
    "mimetype": "text/html",
    "timestamp": "2026-01-02T03:09:59.678Z",
    "start_time_plus_duration": "20260102030405123+230",
    "content_digest": f"sha1:{DIGEST}",
    "annotations": "",
    "host": None,
    "warc_filename": "x.warc.gz",
    "warc_offset": 0,
    "crawlName": "a field that we do not know",
}
PLAIN = f"- 20260102030405 http://fold.test/a text/html 200 {DIGEST} - - - 0 x.warc.gz\n"
REVISIT = PLAIN.replace("text/html 200", "warc/revisit -")


def message(**changes):
    return json.dumps(LOGGED | changes).encode()


def line(**changes):
    return line_for(decode_to_index(message(**changes)))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, PLAIN),
        ({"annotations": "ip:127.0.0.1,duplicate:digest"}, REVISIT),
        ({"annotations": "duplicate:server-not-modified", "status_code": 304}, REVISIT),
        ({"content_digest": "sha1:da39a3ee5e6b4b0d3255bfef95601890afd80709"}, PLAIN),
        ({"content_digest": None}, PLAIN.replace(DIGEST, "-")),
        ({"mimetype": "text/html; charset=x", "warc_filename": "x.warc.gz.open"}, PLAIN),
        ({"status_code": "200", "warc_offset": "0", "annotations": None}, PLAIN),
        ({"redirecturl": "http://b.test/a b\n"}, PLAIN.replace("- - - 0", "http://b.test/a%20b%0A - - 0")),
        ({"warc_filename": "x\u2028\0"}, PLAIN.replace("x.warc.gz", "x%E2%80%A8%00")),
    ],
)
def test_a_message_becomes_one_line(changes, expected):
    assert format_line(line(**changes)) == expected


@pytest.mark.parametrize(
    "changes", [{"url": "dns:fold.test"}, {"status_code": -9998}, {"status_code": 0}, {"warc_filename": None}]
)
def test_what_cannot_be_replayed_is_passed_over(changes):
    assert line(**changes) is None


@pytest.mark.parametrize(
    "changes",
    [
        {"start_time_plus_duration": None},
        {"start_time_plus_duration": "20261302030405123+1"},
        {"warc_offset": None},
        {"warc_offset": -1},
        {"warc_offset": 2**63},
        {"status_code": 2**40},
        {"url": "http://"},
        {"warc_filename": "x" * 20_000},
    ],
)
def test_a_faulty_message_is_refused(changes):
    with pytest.raises((InputError, msgspec.ValidationError)):
        line(**changes)


@pytest.mark.parametrize("batches", [["moved page"], ["page moved"], ["page", "moved"], ["moved", "page"]])
def test_a_redirect_in_the_same_second_never_hides_its_page(web, batches):
    server, secure = OutbackCdx(web), "https://fold.test/a"
    lines = {"moved": line(status_code=301, redirecturl=secure), "page": line(url=secure, warc_offset=9)}
    with closing(OutsideIndex(server.url)) as index:
        for batch in batches:
            index.add([lines[name] for name in batch.split()])
    assert server.of(secure)


@pytest.mark.parametrize(
    "answer",
    [
        response("read only", status=403),
        response("<h1>Log in</h1>"),
        response("", status=400),
        Close(b"HTTP"),
    ],
)
def test_a_fault_of_the_server_is_not_blamed_on_the_line(web, answer):
    server = OutbackCdx(web)
    server.instead = answer
    with closing(OutsideIndex(server.url)) as index, pytest.raises(TransientError):
        index.add([line()])


@contextmanager
def indexing(settings):
    stop = threading.Event()
    with open_services(settings) as services:
        agent = threading.Thread(target=indexer.run, args=(services, stop))
        agent.start()
        try:
            yield services
        finally:
            stop.set()
            agent.join()


def indexed(services):
    with services.db.read() as tx:
        return tx.column("SELECT url FROM cdx ORDER BY start")


def test_heritrixs_messages_reach_the_built_in_index_once(settings):
    last = message(url="http://fold.test/b", warc_offset=7)
    with indexing(settings) as services:
        bodies = [message(), b"[]", message(warc_offset=None), message(), message(status_code=-1), last]
        services.broker.publish(URIS_TO_INDEX, bodies)
        eventually(lambda: len(indexed(services)) == 2 == len(services.broker.parked(URIS_TO_INDEX, 9)))
        assert indexed(services) == ["http://fold.test/a", "http://fold.test/b"]


def test_an_outage_backs_messages_up_and_a_bad_line_is_parked_alone(embedded_settings, web):
    server = OutbackCdx(web)
    server.instead = response("", status=503)
    paths = ("/a", "/refused", "/b")
    with indexing(replace(embedded_settings, cdx_url=server.url)) as services:
        services.broker.publish(URIS_TO_INDEX, [message(url=f"http://fold.test{path}") for path in paths])
        eventually(lambda: len(server.site.hits) > 6)
        assert not services.broker.parked(URIS_TO_INDEX, 9)
        server.instead = None
        eventually(lambda: len(server.records) == 2)
        (parked,) = services.broker.parked(URIS_TO_INDEX, 9)
        assert b"/refused" in parked.body and "refused the line" in parked.reason
        assert not indexed(services)


def test_a_crawl_is_posted_outside_and_ends_although_a_line_is_refused(laptop, web):
    server, site = OutbackCdx(web), web.site()
    site.page("/", links(*site.pages("/a", "/refused", "/b")))
    laptop.env["HIRSEL_CDX_URL"] = server.url

    archive = laptop.crawl([site.url()])

    for url in map(site.url, ("/", "/a", "/b")):
        (record,), (fields,) = archive.of(url), server.of(url)
        assert fields[8:] == [str(record.length), str(record.offset), record.path.name]
        assert f"sha1:{fields[5]}" == record.fields["warc-payload-digest"]
    assert laptop.outcomes() == ["complete"]
    assert laptop.query("SELECT 1 FROM cdx WHERE url = :url", url=site.url("/refused"))
