"""A body is decoded once however many read it, and each reader gets what it would have got alone."""

import gzip
import random

import brotli
import pytest
import zstandard

from hirsel.shared.web.links import content_codings, decoded_body, find_links
from hirsel.shared.web.links.content_codings import LazyBody

GZIPPED_HTML = [("content-type", "text/html"), ("content-encoding", "gzip")]
PAGE = b"<a href=a></a>" + b"<p>words</p>" * 5000


@pytest.fixture
def inflated(monkeypatch):
    """The size of each real decoding."""
    sizes, remove_coding = [], content_codings.remove_coding

    def counted(*arguments):
        sizes.append(len(data := remove_coding(*arguments)))
        return data

    monkeypatch.setattr(content_codings, "remove_coding", counted)
    return sizes


def test_a_page_is_inflated_once_for_all_its_readers(inflated):
    body = LazyBody(GZIPPED_HTML, [gzip.compress(PAGE)])
    assert list(find_links("http://h/", 200, GZIPPED_HTML, body).links) == ["http://h/a"]
    body.close()
    assert body.read(2**21) == PAGE
    assert inflated == [len(PAGE)]


def test_a_glance_inflates_no_more_than_it_reads(inflated):
    assert decoded_body(GZIPPED_HTML, [gzip.compress(PAGE)], 4096) == PAGE[:4096]
    assert inflated == [4096]


@pytest.mark.parametrize(
    "content", [PAGE, PAGE * 20, random.Random(1).randbytes(900_000)], ids=["short", "long", "dense"]
)
@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("identity", bytes),
        ("gzip", bytes),
        ("gzip", gzip.compress),
        ("gzip", lambda data: gzip.compress(data[:10]) + gzip.compress(data[10:])),
        ("zstd", zstandard.compress),
        ("gzip, br", lambda data: brotli.compress(gzip.compress(data, 1), quality=1)),
    ],
)
def test_reads_of_any_size_in_any_order(content, name, encode):
    headers, coded = [("content-encoding", name)], encode(content)
    chunks = [coded[start : start + 50_000] for start in range(0, len(coded), 50_000)]
    body = LazyBody(headers, chunks)
    for limit in (2048, 5, 300_000, 2048, 600_000, 2**25, 256):
        assert body.read(limit) == decoded_body(headers, chunks, limit) == content[:limit]


def test_a_closed_body_leaves_its_source_alone():
    source = iter([b"first", b"second"])
    body = LazyBody([], source)
    assert body.read(3) == b"fir"
    body.close()
    assert (body.read(100), list(source)) == (b"first", [b"second"])
