"""A crawl's WARCs, as `jwarc validate` sees them."""

import gzip
import subprocess

import pytest

from tests.peers.programs import JAVA, installed
from tests.support.web import Close, links, response

pytestmark = pytest.mark.peers

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"
PACKED = gzip.compress(b"Counted at the fold.\n" * 50)


def in_chunks(*pieces):
    return b"Transfer-Encoding: chunked\r\n\r\n" + b"".join(
        b"%x\r\n%s\r\n" % (len(p), p) for p in (*pieces, b"")
    )


def tagged(hit):
    if "if-none-match" in hit.headers:
        return b'HTTP/1.1 304 Not Modified\r\nETag: "1"\r\n\r\n'
    return response("unchanged", "text/plain", headers=['ETag: "1"'])


def validate(*paths):
    command = [*JAVA, "-jar", installed("jwarc.jar"), "validate", *paths]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_two_crawls_are_valid_and_a_changed_byte_is_not(laptop, web, tmp_path):
    site = web.site()
    site.routes["/chunked"] = HEAD + in_chunks(b"one ", b"two")
    site.routes["/both"] = HEAD + b"Content-Encoding: gzip\r\n" + in_chunks(PACKED[:9], PACKED[9:])
    site.routes["/until-close"] = Close(HEAD + b"\r\nno length")
    site.routes["/tagged"] = tagged
    site.file("/gzip", PACKED, "text/plain", ["Content-Encoding: gzip"])
    site.file("/empty", "", "text/plain")
    site.redirect("/moved", "/caf%C3%A9", 301)
    site.page("/", links(*site.routes, "/missing"))
    site.page("/caf%C3%A9")

    laptop.crawl([site.url()])
    archive = laptop.crawl([site.url()], conditional=True)

    for path in ("/chunked", "/gzip", "/both", "/caf%C3%A9", "/tagged"):
        assert [record.type for record in archive.of(site.url(path))] == ["response", "revisit"], path
    assert archive.of(site.url("/tagged"))[1].status == 304
    assert archive.of(site.url("/moved"))[0].status == 301
    verdict = validate(*sorted({record.path for record in archive.records}))
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr

    whole = gzip.decompress(archive.of(site.url("/until-close"))[0].path.read_bytes())
    (tmp_path / "changed.warc").write_bytes(whole.replace(b"no length", b"no Length"))
    assert validate(tmp_path / "changed.warc").returncode != 0
