"""What the room lists for sites that have closed or moved, and for files that are imported again."""

import re
import socket
from contextlib import contextmanager

import pytest
from msgspec import structs

from hirsel.cli.commands import serve
from hirsel.room.server import running_room
from hirsel.server.sockets import listen
from hirsel.shared.archive.access_rules import Rules
from hirsel.shared.curation.public.index import PublicIndex, query_for
from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.archive.support import client_of
from tests.shared.curation.imports.files import DATE, SITE, by_record, imported, page, record
from tests.support.in_process import hirsel, laptop  # noqa: F401
from tests.support.web import response


@contextmanager
def reader_of(installation):
    with (
        open_services(installation.settings) as services,
        listen("127.0.0.1", 0, "") as listener,
        running_room(services, listener, None) as server,
        client_of(server.url) as reader,
    ):
        yield reader


def publish(installation):
    installation.run("collection", "create", "Open")
    installation.run("collection", "add", "open", "job")
    installation.run("collection", "publish", "open")


def answer(url, year, status=200, title="", to=None):
    head = f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\n" + (f"Location: {to}\r\n" if to else "")
    reply = (
        response(f"<title>{title}</title>") if status == 200 else f"{head}\r\n<title>Error</title>".encode()
    )
    return record("response", url, reply, date=f"{year}-03-01T10:00:00Z")


def test_an_outage_gives_way_even_when_one_capture_is_asked_for(laptop):  # noqa: F811
    url = "http://down.test/"
    for year, status in ((2000, 200), (2020, 503)):
        imported(laptop, by_record([answer(url, year, status)]))
    publish(laptop)
    with open_services(laptop.settings) as services:
        index = PublicIndex(services.db, Rules(()))
        found = [
            index.for_replay(structs.replace(query_for(url, near), limit=1))
            for near in ("20260101000000", "20200301100000")
        ]
    assert [[each.line.status for each in some] for some in found] == [[200], [503]]


def test_a_site_is_shown_as_it_last_stood(laptop):  # noqa: F811
    names = ("closed", "lost", "moved", "parked")
    imported(laptop, by_record(answer(f"http://{each}.test/", 2010, title=each.title()) for each in names))
    later = [
        answer("http://closed.test/", 2020, 404),
        answer("http://lost.test/", 2020, 301, to="http://never.test/"),
        answer("http://moved.test/", 2020, 301, to="http://new.test/"),
        answer("http://new.test/", 2020, title="New"),
        answer("http://parked.test/", 2020, 302, to="http://sale.test/"),
        answer("http://sale.test/", 2020, 403),
    ]
    imported(laptop, by_record(later))
    publish(laptop)
    with reader_of(laptop) as reader:
        cards = reader.get("/collections/open").text
        assert re.findall(r">(\w+)</a></h3>", cards) == ["Closed", "Lost", "New", "Parked"]
        assert re.findall(r"March (\d+)", cards) == ["2010", "2010", "2020", "2010"]
        moved = reader.get("/collections/open/site?url=http://moved.test/").text
        assert "/archive/20100301100000/http://moved.test/" in moved


def test_a_login_that_is_named_late_hides_what_was_imported(hirsel):  # noqa: F811
    file = by_record([page("/")])
    imported(hirsel, file)
    publish(hirsel)
    with reader_of(hirsel) as reader:
        assert reader.get(f"/archive/{SITE}/").status_code == 200
        assert imported(hirsel, file, options=["--with-login"])["now_hidden"] == [1]
        assert reader.get(f"/archive/{SITE}/").status_code == 404
    assert imported(hirsel, file, options=["--with-login"])["now_hidden"] == []
    assert "published, but has a login" in hirsel.run("collection", "show", "open").stdout


@pytest.mark.parametrize(
    ("job", "options", "statuses"),
    [("job", [], [200, 200]), ("private", [], [404, 200]), ("job", ["--with-login"], [404, 404])],
)
def test_an_imported_revisit_brings_out_nothing_private(laptop, job, options, statuses):  # noqa: F811
    imported(laptop, by_record([page("/minutes")]), job=job, options=options)
    named = {"Refers_To_Target_URI": f"{SITE}/minutes", "Refers_To_Date": DATE}
    revisit = record("revisit", f"{SITE}/", b"HTTP/1.1 200 OK\r\n\r\n", date="2020-03-01T10:00:00Z", **named)
    assert imported(laptop, by_record([revisit]))["revisits_waiting"] == 0
    publish(laptop)
    with reader_of(laptop) as reader:
        before = reader.get(f"/archive/{SITE}/").status_code
        laptop.run("collection", "add", "open", job)
        laptop.run("collection", "publish", "open")
        assert [before, reader.get(f"/archive/{SITE}/").status_code] == statuses


def test_an_import_says_that_it_waits_and_where_the_rest_is(laptop):  # noqa: F811
    front = page("/")
    imported(laptop, by_record([front]))
    publish(laptop)
    (laptop.folder / "whole.warc").write_bytes(front + page("/more"))
    said = laptop.run("import", "whole.warc", "--job", "job").stdout
    assert "already in run 1." in said and "until Open is published again" in said


@pytest.mark.parametrize("apart", [2, 10, 100])
def test_the_room_leaves_nearby_ports_for_another_server(apart):
    with socket.create_server(("127.0.0.1", 0)) as free:
        others = free.getsockname()[1]
    with serve._listen_for_room("127.0.0.1", None, others - apart) as room:
        assert room.getsockname()[1] != others
