"""Takedowns meet the captures of a later import."""

from hirsel.shared.curation.imports import registration
from hirsel.shared.curation.takedowns.entry_reader import EntryReader
from tests.shared.curation.imports.files import SITE, by_record, imported, record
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
