"""Two nodes with one database. Neither can see the other's data folder."""

import os
from contextlib import closing
from dataclasses import replace

import pytest

from hirsel.shared.archive.records import Record, RecordLocation, Unreachable, open_capture
from hirsel.shared.archive.remote_records import announce
from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.archive.support import Shelf, serving, withhold
from tests.support.web import Close, response

BODY = os.urandom(700_000)


def as_node(services, name):
    settings = replace(services.settings, node=name, dir=services.settings.dir / name)
    settings.dir.mkdir()
    return replace(services, settings=settings)


class Far:
    def __init__(self, services):
        self.services = as_node(services, "far")
        self.shelf = Shelf(self.services)
        self.capture = self.shelf.add("http://a.test/", "20260101000000", response(BODY, "video/mp4"))
        self.root = str(services.settings.dir / "not-mounted-here")
        with services.db.write() as tx:
            tx.run("UPDATE warcs SET root = :root", root=self.root)

    def place(self, capture):
        line = capture.line
        return RecordLocation("far", self.root, "warcs", line.filename, line.start, line.length)

    def read_from(self, near, record=None):
        with open_capture(near, record or Record(self.place(self.capture), None)) as reply:
            return reply.status, b"".join(reply.payload)


@pytest.fixture
def far(services):
    far = Far(services)
    with closing(far.shelf.writer):
        yield far


def test_an_extractor_reads_records_from_the_node_that_has_them(settings):
    with open_services(settings) as near:
        far = Far(near)
        revisit = far.shelf.add(
            "http://a.test/", "20260201000000", response("", status=304), revisit_of=far.capture
        )
        withhold(near, "a.test")
        with serving(far.services):
            assert far.read_from(near) == (200, BODY)
            far.shelf.seal()
            assert far.read_from(near, Record(far.place(revisit), far.place(far.capture))) == (200, BODY)
            far.shelf.writer.path.unlink()
            with pytest.raises(Unreachable, match="no longer has it") as missing:
                far.read_from(near)
        with pytest.raises(Unreachable, match="hirsel serve") as stopped:
            far.read_from(near)
    assert (missing.value.gone, stopped.value.gone) == (True, False)


def test_a_server_passes_on_another_nodes_records_under_the_access_rules(services, served, far):
    capture = far.capture
    assert served.wayback.get(capture.path, headers=capture.range).status_code == 503
    with serving(far.services):
        answer = served.wayback.get(capture.path, headers={"Range": f"bytes={capture.line.start}-"})
        assert answer.content == far.shelf.bytes_of(capture)
        assert len(served.owner.get(capture.path).content) == far.shelf.writer.size
        withhold(services, "a.test")
        assert served.wayback.get(capture.path, headers=capture.range).status_code == 403


def test_a_node_that_names_another_nodes_server_causes_no_loop(services, served, far):
    with services.db.write() as tx:
        announce(tx, "far", served.url, served.keyring.node_key)
    assert "421" in served.owner.get(far.capture.path).json()["detail"]


@pytest.mark.parametrize("fault", ["ignores the range", "sends another range", "breaks off", "knows nothing"])
def test_a_faulty_server_is_not_taken_for_a_damaged_or_lost_record(services, far, web, fault):
    line, record = far.capture.line, far.shelf.bytes_of(far.capture)

    def partial(start):
        return response(
            record, status=206, headers=[f"Content-Range: bytes {start}-{start + line.length - 1}/*"]
        )

    site = web.site()
    site.routes[far.capture.path] = {
        "ignores the range": response(record),
        "sends another range": partial(0),
        "breaks off": Close(partial(line.start)[:-1000]),
        "knows nothing": response("", status=404),
    }[fault]
    with services.db.write() as tx:
        announce(tx, "far", site.url(), "key")
    with pytest.raises(Unreachable) as raised:
        far.read_from(services)
    assert not raised.value.gone
