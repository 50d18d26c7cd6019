"""A body that came compressed is not compressed again."""

import base64
import gzip
import random
from contextlib import closing

import pytest
from hypothesis import given, strategies
from warcio.archiveiterator import ArchiveIterator

from hirsel.shared.web.http.exchange import sha1_label
from hirsel.shared.web.warc.records import pack_exchange
from hirsel.shared.web.warc.writer import WarcWriter
from tests.shared.web.http.replies import OK
from tests.shared.web.warc.test_warc import NAME, recover

TEXT = random.Random(1).randbytes(100_000).hex().encode()
NOISE = random.Random(2).randbytes(100_000)
GZIPPED = gzip.compress(TEXT)


def written(rig, folder, body, header=b"Content-Encoding: gzip"):
    wire = OK + header + b"\r\nContent-Length: %d\r\n\r\n" % len(body) + body
    packed = pack_exchange(rig.fetch(f"http://127.0.0.1:{rig.site(wire)}/"), folder)
    with closing(WarcWriter(folder, NAME, {})) as writer:
        (offset,) = writer.append_all([packed])
        writer.seal()
    return writer.path, offset, packed.length


@pytest.mark.parametrize(("body", "is_stored"), [(GZIPPED, True), (TEXT, False)], ids=["gzip", "mislabelled"])
def test_only_real_gzip_is_stored_and_both_digests_hold(rig, tmp_path, body, is_stored):
    path, _, length = written(rig, tmp_path, body)
    assert (b"WARC-Type: response" in path.read_bytes() and length > len(body)) is is_stored
    with path.open("rb") as stream:
        bodies = [record.raw_stream.read() for record in ArchiveIterator(stream, check_digests="raise")]
    assert bodies[1] == body


def test_a_torn_record_is_cut_off_though_it_holds_whole_records(rig, tmp_path):
    inner = written(rig, tmp_path / "inner", TEXT[:20_000])[0].read_bytes()
    path, offset, length = written(rig, tmp_path, inner * 3)
    data = path.read_bytes()
    for cut in (offset + 20, data.index(inner) + len(inner), offset + length // 2, offset + length - 1):
        assert recover(tmp_path, data[:cut])[:2] == ([], offset)


@pytest.mark.parametrize(
    ("body", "is_stored"),
    [
        pytest.param(NOISE, True, id="a dense image"),
        pytest.param(NOISE[:80_000] + bytes(20_000), False, id="one that ends in padding"),
        pytest.param(TEXT, False, id="text that is called an image"),
    ],
)
def test_other_files_are_stored_unless_a_sample_shrinks(rig, tmp_path, body, is_stored):
    path, _, length = written(rig, tmp_path, body, b"Content-Type: image/png")
    assert (b"WARC-Type: response" in path.read_bytes()) is is_stored
    assert is_stored or length < 0.9 * len(body)
    with path.open("rb") as stream:
        bodies = [record.raw_stream.read() for record in ArchiveIterator(stream, check_digests="raise")]
    assert bodies[1] == body


@given(strategies.binary(min_size=20, max_size=20))
def test_a_digest_is_labelled_in_base32(digest):
    assert sha1_label(digest) == "sha1:" + base64.b32encode(digest).decode()
