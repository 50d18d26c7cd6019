"""What was sealed with a login's session, a failed attempt or an old key in it is given out right."""

import gzip
import json
from dataclasses import replace
from io import BytesIO

import pytest
from warcio.archiveiterator import ArchiveIterator

from hirsel.library.capture_reader import read_page
from hirsel.shared.archive.access_rules import RuleCache
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.archive.support import serving
from tests.shared.curation.exports.archives import SITE as FLOCK
from tests.shared.curation.exports.archives import Filling, Wacz
from tests.support.in_process import InProcess
from tests.support.web import response
from tests.upgrading.sample import ENVIRONMENT, SAMPLES, unpack
from tests.upgrading.site import SESSION, SITE

MASKED = "sid=xxxxx; Path=/members/"


@pytest.fixture
def old(settings, tmp_path):
    unpack(
        SAMPLES / ("cluster" if settings.database_url else "embedded") / "0019",
        tmp_path,
        settings.database_url,
    )
    hirsel = InProcess(replace(settings, dir=tmp_path / "data", node=ENVIRONMENT["HIRSEL_NODE"]), tmp_path)
    hirsel.env |= ENVIRONMENT
    return hirsel


def checked_cookies(warc):
    """Of each record, once its digests have been found right."""
    cookies = []
    for record in ArchiveIterator(BytesIO(warc), check_digests="raise"):
        record.content_stream().read()
        if record.http_headers and (cookie := record.http_headers.get_header("Set-Cookie")):
            assert record.digest_checker.passed and record.rec_headers["Hirsel-Masked"] == "Set-Cookie"
            cookies.append(cookie)
    return cookies


def assert_waybacks_are_served(services):
    with serving(services) as served:
        listed = served.wayback.get(
            "/cdx", params={"url": f"{SITE}/members/a", "fl": "length,offset,filename"}
        )
        length, offset, name = listed.text.split()
        whole = f"bytes={offset}-{int(offset) + int(length) - 1}"
        for client, wanted in [
            (served.wayback, whole),
            (served.wayback, f"bytes={offset}-"),
            (served.owner, whole),
        ]:
            answer = client.get(f"/warcs/{name}", headers={"Range": wanted})
            assert checked_cookies(answer.content) == [MASKED] and len(answer.content) == int(length)
        halves = f"bytes={offset}-{int(offset) + 9}", f"bytes={int(offset) + 10}-"
        pieces = [served.wayback.get(f"/warcs/{name}", headers={"Range": half}).content for half in halves]
        assert checked_cookies(b"".join(pieces)) == [MASKED]
        assert SESSION.encode() in gzip.decompress(served.owner.get(f"/warcs/{name}").content)
        assert (
            served.wayback.get("/cdx", params={"url": f"{SITE}/busy-once/", "fl": "status"}).text
            == "200\n" * 2
        )


def test_an_old_session_and_an_old_error_reach_no_reader(old):
    old.run("export", "unfinished", "-o", "a.wacz")
    package = Wacz(old.folder / "a.wacz")
    assert SESSION.encode() not in package.content
    assert (
        checked_cookies(b"".join(data for name, data in package.files.items() if ".warc" in name))
        == [MASKED] * 2
    )
    old.run("export", "unfinished", "-o", "a.jsonl")
    items = map(json.loads, (old.folder / "a.jsonl").read_text().splitlines())
    assert [item["response_headers"]["Set-Cookie"] for item in items] == [[MASKED]] * 2
    with open_services(old.settings) as services:
        with services.db.read() as tx:
            launch = launches.latest(tx, "unfinished")
        synced = repr([each.headers for each in read_page(services, RuleCache(), launch, 0, 10**6, 1000)])
        assert MASKED in synced and SESSION not in synced
        assert_waybacks_are_served(services)
    if not old.settings.database_url:
        for path in old.settings.dir.glob("state.sqlite*"):
            path.unlink()
        old.run("index", "--rebuild")
        with open_services(old.settings) as services:
            assert_waybacks_are_served(services)


def test_old_keys_are_mended_when_they_are_asked_for(settings):
    long = "q=" + "x" * 2500 + "&z="
    bodies = {
        ("application/json", '{"a":1}\n{"b":2}'): ("a=1&b=2", ""),
        ("application/x-www-form-urlencoded", f"{long}1"): (f"{long}1", f"&{long}1"),
        ("application/x-www-form-urlencoded", f"{long}2"): (f"{long}2", f"&{long}2"),
    }
    with open_services(settings) as services:
        wanted = {}
        with Filling(services) as launch:
            for (kind, body), (old_query, asked) in bodies.items():
                request = f"POST /api HTTP/1.1\r\nContent-Type: {kind}\r\n\r\n{body}".encode()
                row = launch.add("/api", response(body), request=request)
                wanted[f"{FLOCK}/api?__wb_method=POST{asked}"] = f"{row['start']}\n"
                line = {name: row[name] for name in ("url", "start", "length")}
                line |= {"key": f"test,flock)/api?__wb_method=post&{old_query}"[:2000], "old_key": True}
                with services.db.write(durable=False) as tx:
                    tx.insert_new(
                        "cdx", [line | {"timestamp": "20260110120000", "filename": launch.writer.name}]
                    )
        with serving(services) as served:
            found = {
                url: served.wayback.get("/cdx", params={"url": url, "fl": "offset"}).text for url in wanted
            }
        assert found == wanted
