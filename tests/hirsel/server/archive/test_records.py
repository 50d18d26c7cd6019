"""WARC bytes by range: who may have which."""

import os
from pathlib import Path

import pytest

from hirsel.server import read_keys
from hirsel.shared.archive import access_rules
from tests.hirsel.server.archive.support import TOKEN, Shelf, client_of, withhold
from tests.support.waiting import eventually
from tests.support.web import response

WHEN = "20260101000000"


def test_a_record_is_served_from_an_open_file_and_after_sealing(served, shelf):
    small = shelf.add("http://a.test/1", WHEN, response("one"))
    large = shelf.add("http://a.test/2", WHEN, response(os.urandom(900_000), "video/mp4"))
    for total in ("*", shelf.writer.size):
        for capture in (small, large):
            for client in (served.owner, served.wayback):
                answer = client.get(capture.path, headers=capture.range)
                assert (answer.status_code, answer.content) == (206, shelf.bytes_of(capture))
                assert (
                    answer.headers["content-range"] == f"{capture.range['Range'].replace('=', ' ')}/{total}"
                )
        shelf.seal()
    whole = shelf.writer.path.read_bytes()
    assert served.owner.get(small.path).content == whole
    assert served.owner.get(small.path, headers={"Range": "bytes=-7"}).content == whole[-7:]
    assert served.owner.head(small.path).headers["content-length"] == str(len(whole))


def test_a_reader_that_hangs_up_leaves_no_file_open(served, shelf):
    def holders():
        return [each for each in Path("/proc/self/fd").iterdir() if each.resolve() == shelf.writer.path]

    if not Path("/proc/self/fd").is_dir():
        pytest.skip("needs /proc")
    capture = shelf.add("http://a.test/", WHEN, response(os.urandom(30_000_000), "video/mp4"))
    shelf.seal()
    with served.owner.stream("GET", capture.path):
        assert holders()
    eventually(lambda: not holders())


def test_bytes_that_are_not_committed_are_not_served(served, shelf):
    capture = shelf.add("http://a.test/", WHEN, response("one"))
    with shelf.writer.path.with_suffix(".gz.open").open("ab") as file:
        file.write(b"half a record")
    assert len(served.owner.get(capture.path).content) == shelf.writer.size


def test_a_bad_range_never_gets_the_whole_file(served, shelf):
    capture = shelf.add("http://a.test/", WHEN, response("one"))
    for bad in (
        "bytes=9-2",
        "bytes=99999-",
        "bytes=-0",
        "bytes=-",
        "bytes=0-1,5-6",
        "lines=1-2",
        "",
        "9" * 5000,
    ):
        assert served.owner.get(capture.path, headers={"Range": bad}).status_code == 416, bad


def test_only_known_warcs_are_served(served, shelf, services):
    capture = shelf.add("http://a.test/", WHEN, response("one"))
    (shelf.writer.path.parent / "stray.warc.gz").write_text("not registered")
    database = services.settings.dir / "state.sqlite"
    for name in ("stray.warc.gz", "one.warc.gz.open", "..%2Fstate.sqlite", str(database), "%00", "%ff", ""):
        assert served.owner.get(f"/warcs/{name}").status_code == 404, name
    shelf.seal()
    shelf.writer.path.unlink()
    assert served.owner.get(capture.path).status_code == 410


def test_every_route_needs_a_secret(served, shelf, services):
    capture = shelf.add("http://a.test/", WHEN, response("one"))
    for target in ("/cdx?url=a.test", "/xmlquery.jsp?url=a.test", "/api/collections", capture.path):
        for headers in (
            {},
            {"Authorization": "Bearer wrong"},
            {"Authorization": b"Bearer \xe9"},
            {"Authorization": "Basic !"},
            {"Cookie": f"token={TOKEN}"},
        ):
            assert served.stranger.get(target, headers=headers).status_code == 401
        assert served.stranger.get(f"/wayback/{TOKEN}{target}").status_code == 401
        assert served.stranger.get(target, auth=("any", TOKEN)).status_code == 200
        assert "access-control-allow-origin" not in served.owner.get(target).headers
    with client_of(served.url, served.keyring.node_key) as node:
        assert (node.get(capture.path).status_code, node.get("/cdx?url=a.test").status_code) == (200, 403)
    assert served.wayback.get("/cdx?url=a.test").status_code == 200
    assert served.wayback.post("/cdx", content="a line").status_code == 405
    with services.db.write() as tx:
        read_keys.revoke(tx, services.settings.node)
    assert served.wayback.get("/cdx?url=a.test").status_code == 401


@pytest.mark.parametrize("length_is_known", [True, False])
def test_a_read_only_key_cannot_reach_withheld_bytes(served, shelf, services, length_is_known):
    public = shelf.add("http://a.test/public", "20100101000000", response("public"))
    secret = shelf.add("http://a.test/secret", "20100101000000", response("secret"))
    revisit = shelf.add("http://a.test/secret", WHEN, response("secret"), revisit_of=secret)
    if not length_is_known:
        with services.db.write() as tx:
            tx.run("UPDATE cdx SET length = NULL")
    number = withhold(services, "a.test/secret", latest="2010")

    def ask(wanted):
        return served.wayback.get(public.path, headers={"Range": f"bytes={wanted}"} if wanted else {})

    assert ask(f"{public.line.start}-").content == shelf.bytes_of(public)
    assert ask(f"{public.line.start}-999999").content == shelf.bytes_of(public)
    starts = 0, secret.line.start - 1, secret.line.start, secret.line.start + 1, revisit.line.start
    for wanted in ("", "-2000", *(f"{start}-" for start in starts)):
        assert ask(wanted).status_code == 403, wanted
    assert served.owner.get(secret.path, headers=secret.range).content == shelf.bytes_of(secret)

    with services.db.write() as tx:
        access_rules.remove_rule(tx, number)
    assert ask(f"{secret.line.start}-").content == shelf.bytes_of(secret)


def test_a_wayback_is_given_names_that_it_can_append_to_a_url(served, services):
    shelf = Shelf(services, "odd #1?%20.warc.gz")
    capture = shelf.add("http://a.test/", WHEN, response("one"))
    shelf.seal()
    name = served.wayback.get("/cdx?url=a.test").text.split()[-1]
    assert served.wayback.get(f"/warcs/{name}", headers=capture.range).status_code == 206
