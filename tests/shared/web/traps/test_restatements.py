"""Which exports only say their page again, and which differences between two pages count."""

import pytest

from hirsel.shared.web.links import find_links
from hirsel.shared.web.traps.outlines import Novelty
from hirsel.shared.web.traps.restatements import compare, export_words, page_words
from hirsel.shared.web.traps.surveys import survey
from hirsel.shared.web.traps.tallies import MOST_HELD, HostViews, Subject
from hirsel.shared.web.traps.views import judge_page
from tests.support.web import prose

URL = "http://site.test/akte?teil=ganz"
HTML = [("content-type", "text/html; charset=utf-8")]
TEXT = prose("record", 80)
FIGURES = [f"{place} {n * 7 % 10} {n * 3 % 10}" for n in range(10) for place in ("nord", "süd")]


def surveyed(markup, url=URL):
    body = markup.encode()
    return survey(url, HTML, body, find_links(url, 200, HTML, [body]).links, URL, None)


def feed(entry):
    return f"<rss><channel><item><description>&lt;p&gt;{TEXT}</description>{entry}</item></channel></rss>"


@pytest.mark.parametrize(
    ("media_type", "body", "expected"),
    [
        pytest.param("text/plain", f"= Akte =\n''{TEXT}''", True, id="its source"),
        pytest.param("application/rss+xml", feed(""), True, id="a feed of it"),
        pytest.param("application/rss+xml", feed('<enclosure url="/a.mp3"/>'), False, id="a new file"),
        pytest.param("text/plain", f"{TEXT} {prose('more', 15)}", False, id="one more sentence"),
        pytest.param("text/plain", prose("translated", 80), False, id="a translation"),
        pytest.param("text/csv", "\n".join(each[::-1] for each in FIGURES), False, id="other figures"),
        pytest.param("text/csv", " ".join(sorted(TEXT.split())), False, id="its words in another order"),
        pytest.param("application/pdf", TEXT, False, id="not text"),
        pytest.param("text/plain", f"{TEXT} " * 1000, False, id="too long to compare"),
    ],
)
def test_an_export_restates_its_page(media_type, body, expected):
    page = surveyed(f"<p>{TEXT}<p>{'<p>'.join(FIGURES)}").outline
    headers, data = [("content-type", media_type)], body.encode()
    words = export_words(headers, data, find_links(URL, 200, headers, [data]).links)
    assert compare(page_words(page), words).restates(usual=0) is expected


def novelty_of_last(*pages):
    site, subject = HostViews(), Subject()
    for n, markup in enumerate(pages):
        seen = surveyed(markup, f"{URL}{'x' * n}")
        novelty = judge_page(site, subject, None, seen.outline, seen, None).novelty
    return novelty


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('<time datetime="2027-01-02T13:04:32Z">vor {} Minuten</time>', Novelty.COPY),
        ('<a title="2 stycznia 2027 13:04">{} minut temu</a>', Novelty.COPY),
        ("{} seconds ago", Novelty.COPY),
        ('<span title="Maßstab 1:25">{} Meter</span>', Novelty.NEW),
        ('<time datetime="2027-01-02T13:04">{} Mai 1890</time>', Novelty.NEW),
    ],
)
def test_only_an_age_is_ignored(cell, expected):
    assert novelty_of_last(*(f"<table><tr><td>Oban<td>{cell.format(n)}</table>" for n in (3, 4))) is expected


def test_a_path_that_has_shown_very_much_still_knows_its_footer():
    rows = MOST_HELD // 8
    long_pages = ("".join(f"<p>Nr. {n * rows + row}" for row in range(rows)) for n in range(10))
    pages = [f"<p>{TEXT}{each}" for each in ("", *long_pages, "")]
    assert novelty_of_last(*pages) is not Novelty.NEW
