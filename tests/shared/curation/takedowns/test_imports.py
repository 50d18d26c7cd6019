"""Takedowns meet the captures of a later import."""

import pytest

from hirsel.shared.archive.access_rules import load_rules
from hirsel.shared.archive.cdx.query import Index, Query
from hirsel.shared.archive.cdx.query_terms import Keys
from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.imports import registration
from hirsel.shared.curation.takedowns.entry_reader import EntryReader
from hirsel.shared.frontier.imported.import_launches import discard_work
from hirsel.shared.runtime.services import open_services
from tests.shared.curation.imports.files import SITE, by_record, imported, record, sha1
from tests.shared.curation.takedowns.test_takedowns import withheld
from tests.support.in_process import hirsel, laptop  # noqa: F401
from tests.support.web import response

POSTS = {
    "otter": "An otter was seen below the weir on three mornings, dragging an eel onto the far bank.",
    "heron": "The heron that stands by the mill race has learned to wait for anglers to leave their bait.",
    "vole": "Nobody has found a water vole along the lower meadows since the drains were dug again.",
}


def page(path, title, text, year):
    markup = f"<title>{title}</title><h1>{title}</h1><p>{text}"
    return record("response", SITE + path, response(markup), date=f"{year}-03-01T10:00:00Z")


def test_a_capture_is_read_only_for_the_takedowns_that_it_concerns(hirsel, monkeypatch):  # noqa: F811
    imported(hirsel, by_record(page(f"/{name}", name.title(), text, 2020) for name, text in POSTS.items()))
    for name in POSTS:
        hirsel.run("access", "takedown", f"{SITE}/{name}")
    read, source = [], EntryReader.source
    monkeypatch.setattr(
        EntryReader, "source", lambda self, entry: read.append(entry.url) or source(self, entry)
    )
    meanwhile, screen = [], registration.screen_launch

    def screen_launch(*arguments):
        meanwhile.append(withheld(hirsel)["job", 2])
        screen(*arguments)

    monkeypatch.setattr(registration, "screen_launch", screen_launch)
    later = [page("/news", "News", POSTS["heron"], 2021), page("/about", "About", "We watch a river.", 2021)]
    imported(hirsel, by_record(later))

    assert sorted(read) == [f"{SITE}/about", f"{SITE}/news", f"{SITE}/news"]
    assert meanwhile == [{f"{SITE}/about", f"{SITE}/news"}]  # not even staff replay what is unchecked
    assert withheld(hirsel)["job", 2] == {f"{SITE}/news"}


@pytest.mark.parametrize("ending", ["given up", "job deleted"])
def test_a_stopped_import_is_read_for_copies_before_it_enters_replay(hirsel, monkeypatch, ending):  # noqa: F811
    imported(hirsel, by_record(page(f"/{name}", name.title(), text, 2020) for name, text in POSTS.items()))
    hirsel.run("access", "takedown", f"{SITE}/heron")

    def stop(*_):
        raise TransientError("The disk is full.")

    later = [page("/news", "News", POSTS["heron"], 2021), page("/about", "About", "We watch a river.", 2021)]
    (hirsel.folder / "later.warc.gz").write_bytes(by_record(later))
    with monkeypatch.context() as patched:
        patched.setattr(registration, "screen_launch", stop)
        hirsel.run("import", "later.warc.gz", "--job", "later", status=1)
    if ending == "given up":
        discard_work(hirsel.settings, "later")  # as on another machine
        imported(hirsel, by_record([page("/map", "Map", "The river runs east.", 2022)]), job="later")
    else:
        hirsel.run("job", "delete", "later")

    with open_services(hirsel.settings) as services:
        index = Index(services.db, services.db.query(load_rules))
        shown = {hit.url for hit in index.search(Query(Keys(prefixes=("",))), for_replay=True)}
    assert shown & {f"{SITE}/news", f"{SITE}/about"} == {f"{SITE}/about"}


def test_a_revisit_that_gained_its_original_is_read_though_the_import_was_stopped(hirsel, monkeypatch):  # noqa: F811
    imported(hirsel, by_record(page(f"/{name}", name.title(), text, 2020) for name, text in POSTS.items()))
    hirsel.run("access", "takedown", f"{SITE}/heron")
    body = f"<title>News</title><h1>News</h1><p>{POSTS['heron']}".encode()
    date, digest = "2021-03-01T10:00:00Z", sha1(body)
    refers = {"Refers_To_Target_URI": f"{SITE}/news", "Refers_To_Date": date, "Payload_Digest": digest}
    profile = "http://netpreserve.org/warc/1.0/revisit/identical-payload-digest"
    head = response(body).removesuffix(body)
    revisit = record(
        "revisit", f"{SITE}/latest", head, date="2022-03-01T10:00:00Z", Profile=profile, **refers
    )
    imported(hirsel, by_record([revisit]), job="revisits")
    original = record("response", f"{SITE}/news", response(body), date=date, Payload_Digest=digest)
    (hirsel.folder / "original.warc.gz").write_bytes(by_record([original]))

    def stop(*_):
        raise TransientError("The disk is full.")

    with monkeypatch.context() as patched:
        patched.setattr(registration, "screen_launch", stop)
        hirsel.run("import", "original.warc.gz", "--job", "later", status=1)
    hirsel.run("import", "original.warc.gz", "--job", "later")
    assert withheld(hirsel)["revisits", 1] == {f"{SITE}/latest"}
