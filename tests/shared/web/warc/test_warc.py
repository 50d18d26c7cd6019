import os
import random
import resource
from contextlib import contextmanager

import pytest
from warcio.archiveiterator import ArchiveIterator

from hirsel.shared.base.errors import TransientError
from hirsel.shared.web.warc.files import open_either
from hirsel.shared.web.warc.member import DamagedRecord
from hirsel.shared.web.warc.reader import read_record
from hirsel.shared.web.warc.records import Original, pack_exchange, pack_resource
from hirsel.shared.web.warc.recovery import orphan
from hirsel.shared.web.warc.writer import WarcWriter
from tests.shared.web.http.replies import HI, OK, REPLIES

NAME = "a.warc.gz"


@pytest.fixture
def pack(rig, tmp_path):
    def pack(wire=OK + HI, **options):
        return pack_exchange(rig.fetch(f"http://127.0.0.1:{rig.site(wire)}/"), tmp_path, **options)

    return pack


@pytest.fixture
def writer(tmp_path):
    writer = WarcWriter(tmp_path, NAME, {"operator": "two\r\nlines"})
    yield writer
    writer.close()


@contextmanager
def open_record(path, offset, length):
    with open_either(path) as stream:
        stream.seek(offset)
        yield read_record(stream, length, f"offset {offset}")


def recover(folder, data, start=0):
    (folder / NAME).unlink(missing_ok=True)
    (folder / f"{NAME}.open").write_bytes(data)
    with orphan(folder, NAME) as found:
        return [stored.offset for stored in found.recover(start)], found.size, found.damaged


@pytest.mark.parametrize("name", REPLIES)
def test_record_reads_back_open_or_sealed(pack, writer, name):
    packed = pack(REPLIES[name][0])
    offset = writer.append_all([packed])[0]
    for step in (writer.sync, writer.seal):
        step()
        with open_record(writer.path, offset, packed.length) as reply:
            assert (reply.status, b"".join(reply.payload)) == REPLIES[name][1:3]


def test_warcio_and_recovery_agree(pack, writer, tmp_path):
    first = pack(OK + b"Content-Type: image/png\r\n\r\n" + os.urandom(2_000_000))
    writer.append_all([first])
    writer.append_all(
        [pack(original=Original(first.record_id, "http://site.test/", first.date, "sha1:" + "A" * 32))]
    )
    writer.seal()
    with writer.path.open("rb") as stream, orphan(tmp_path, NAME) as found:
        records = ArchiveIterator(stream, check_digests="raise")
        places = [(records.get_record_offset(), records.get_record_length()) for _ in records]
        response, revisit = found.recover(0)
    assert [(stored.offset, stored.length) for stored in (response, revisit)] == places[1::2]
    assert (response.payload_size, revisit.refers_to) == (2_000_000, first.record_id)


def test_recovery_finds_a_rendered_pages_own_records(writer, tmp_path):
    packed, digest = pack_resource("screenshot:http://site.test/", "image/jpeg", b"a picture", tmp_path)
    (offset,) = writer.append_all([packed])
    writer.seal()
    with orphan(tmp_path, NAME) as found:
        (stored,) = found.recover(offset)
    assert (stored.url, stored.offset, stored.length) == (
        "screenshot:http://site.test/",
        offset,
        packed.length,
    )
    assert (stored.status, stored.headers) == (200, [("content-type", "image/jpeg")])
    assert (stored.digest, stored.payload_size) == (digest, 9)


def test_recovery_keeps_the_request_of_what_was_no_get(rig, pack, writer, tmp_path):
    post = b"POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\na=1"
    exchange = rig.fetch(f"http://127.0.0.1:{rig.site(OK + HI)}/")
    exchange.request = post
    writer.append_all([pack_exchange(exchange, tmp_path)])
    writer.append_all([pack()])
    writer.seal()
    with orphan(tmp_path, NAME) as found:
        assert [stored.request for stored in found.recover(0)] == [post, b""]


def test_recovery_after_a_cut_at_any_byte(pack, writer, tmp_path, monkeypatch):
    packed = pack()
    offset = writer.append_all([packed])[0]
    writer.seal()
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    data, ends = writer.path.read_bytes(), [0, offset, offset + packed.length, writer.size]
    for cut in range(len(data) + 1):
        expected = [offset] if cut >= ends[2] else []
        assert recover(tmp_path, data[:cut], offset) == (expected, max(e for e in ends if e <= cut), [])


def test_damage_before_the_tail_is_reported_and_kept(pack, writer, tmp_path):
    packed = pack()
    first, second = writer.append_all([packed])[0], writer.append_all([packed])[0]
    writer.seal()
    data = bytearray(writer.path.read_bytes())
    for at in random.Random(1).sample(range(first + 10, first + packed.length), 30):
        data[at] ^= 0xFF
        assert recover(tmp_path, data) == ([second], len(data), [first])
        with (
            pytest.raises(DamagedRecord, match=f"offset {first}"),
            open_record(writer.path, first, packed.length) as reply,
        ):
            list(reply.payload)
        data[at] ^= 0xFF


def test_only_a_dead_writers_file_is_taken(writer, tmp_path):
    with orphan(tmp_path, NAME) as found:
        assert found is None
    writer.close()
    (tmp_path / "torn.warc.gz.open").write_bytes(b"\x1f\x8b")
    for name, missing in [(NAME, False), (NAME, False), ("torn.warc.gz", False), ("torn.warc.gz", True)]:
        with orphan(tmp_path, name) as found:
            assert found.missing == missing
            found.seal()
    assert [path.name for path in tmp_path.iterdir()] == [NAME]


def test_failed_append_and_rewind_leave_the_file_whole(pack, writer):
    packed, size = pack(), writer.size
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size + 50, limits[1]))
    try:
        with pytest.raises(TransientError):
            writer.append_all([packed])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert writer.path.with_name(f"{NAME}.open").stat().st_size == size == writer.append_all([packed])[0]
    writer.rewind(size)
    writer.seal()
    assert writer.path.stat().st_size == size
