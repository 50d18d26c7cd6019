"""A revisit, a 304 and `recrawl_after` rely only on a record that can still be read."""

import os

import pytest

from hirsel.shared.archive.warcs import locate
from hirsel.shared.capture.fetcher import originals
from hirsel.shared.frontier.lease import history
from hirsel.shared.runtime.services import open_services
from hirsel.shared.web.warc.recovery import orphan
from tests.hirsel.server.archive.support import serving
from tests.hirsel.server.archive.test_nodes import Far
from tests.support.web import links, response


def flip_a_byte(record):
    record.path.chmod(0o644)
    with record.path.open("r+b") as file:
        file.seek(record.offset + record.length // 2)
        byte = file.read(1)[0]
        file.seek(-1, os.SEEK_CUR)
        file.write(bytes([byte ^ 255]))


def test_only_a_damaged_original_is_stored_again(laptop, web):
    sites = {way: web.site() for way in ("dedup", "conditional", "recrawl_after")}
    for site in sites.values():
        for path in ("/damaged", "/whole"):
            reply = response(os.urandom(3000), "image/png", headers=['ETag: "1"'])
            site.routes[path] = lambda hit, reply=reply: (
                b"HTTP/1.1 304 Not Modified\r\n\r\n" if "if-none-match" in hit.headers else reply
            )
        site.page("/", links("/damaged", "/whole"))
    seeds = [
        sites["dedup"].url(),
        {"url": sites["conditional"].url(), "conditional": True},
        {"url": sites["recrawl_after"].url(), "recrawl_after": 3600},
    ]
    first = laptop.crawl(seeds)
    for site in sites.values():
        flip_a_byte(first.of(site.url("/damaged"))[0])

    laptop.run("crawl", laptop.job(seeds))

    rows = laptop.query("SELECT url, status, original_id, fresh_id FROM captures WHERE launch_id = 2")
    relies = {row.url: bool(row.original_id or row.fresh_id) for row in rows}
    for way, site in sites.items():
        assert (relies[site.url("/damaged")], relies[site.url("/whole")]) == (False, True), way


@pytest.fixture
def twice(laptop, web):
    """A file that two launches have captured."""
    site = web.site()
    site.file("/", os.urandom(200_000), "image/png")
    laptop.crawl([site.url()])
    return laptop.crawl([site.url()]).of(site.url())


def test_a_revisit_says_that_its_body_is_left_out_and_originals_are_checked_in_a_store(
    laptop, twice, tmp_path, monkeypatch
):
    original, revisit = sorted(twice, key=lambda record: record.type)
    assert revisit.fields["warc-truncated"] == "length"
    with orphan(revisit.path.parent, revisit.path.name) as file:
        assert [each.truncated for each in file.recover(0) if each.refers_to] == [None, None]
    assert not laptop.query("SELECT id FROM captures WHERE truncated IS NOT NULL")

    copy = tmp_path / "store" / "copy"
    copy.parent.mkdir()
    whole = original.path.rename(copy).read_bytes()
    with open_services(laptop.settings) as services:
        with services.db.write() as tx:
            tx.run("UPDATE warcs SET store = :store, store_key = 'copy' WHERE id = 1", store=str(copy.parent))
            (stored,) = history.originals(
                tx, [(original.url, original.fields["warc-payload-digest"])]
            ).values()
        assert not locate(services.settings, stored)
        end = stored.start + stored.length
        copies = [whole, whole[: end - 1], whole[: end - 9] + bytes(9000), b"", b"x" + whole]
        for read_whole in (originals.READ_WHOLE, 0):
            monkeypatch.setattr(originals, "READ_WHOLE", read_whole)
            for content in copies:
                copy.write_bytes(content)
                assert bool(originals.whole_among(services, [stored])) == (content is whole)


def test_an_original_on_another_node_counts_only_while_that_node_gives_it_whole(
    embedded_settings, monkeypatch
):
    monkeypatch.setattr(originals, "_away_until", {})
    with open_services(embedded_settings) as near:
        far = Far(near)
        far.shelf.seal()
        at = far.place(far.capture)
        stored = history.StoredResponse(
            1, far.capture.original, at.node, at.root, at.folder, at.name, None, at.start, at.length
        )
        with serving(far.services):
            assert originals.whole_among(near, [stored]) == {1}
            os.truncate(far.shelf.writer.path, at.length // 2)
            assert not originals.whole_among(near, [stored])
        assert not originals.whole_among(near, [stored])
