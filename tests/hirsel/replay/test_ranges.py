"""A player seeks in a file by asking for ranges of it."""

import pytest

from tests.hirsel.replay.test_pywb import FIRST, archive, view  # noqa: F401

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n"
REPLIES = {
    "chunked": HEAD + b"Transfer-Encoding: chunked\r\n\r\n4\r\n0123\r\n6\r\n456789\r\n0\r\n\r\n",
    "closed": HEAD + b"Connection: close\r\n\r\n0123456789",
    "measured": HEAD + b"Content-Length: 10\r\n\r\n0123456789",
}


@pytest.mark.parametrize("name", REPLIES)
def test_ranges_are_served_however_the_file_was_framed(archive, name):  # noqa: F811
    url = f"http://site.test/{name}.mp4"
    archive.shelf.add(url, FIRST, REPLIES[name])
    for asked, given, body in [("2-5", "2-5", "2345"), ("7-", "7-9", "789"), ("8-99", "8-9", "89")]:
        reply = view(archive, url, modifier="oe_", headers={"Range": f"bytes={asked}"})
        assert (reply.status_code, reply.text) == (206, body)
        assert reply.headers["Content-Range"] == f"bytes {given}/10"
