"""Which documents hold a passage, and which pictures are copies."""

import io
import json

import pytest
from PIL import Image

from hirsel.shared.curation.takedowns import wording
from hirsel.shared.curation.takedowns.model import CaptureSighting, CopySurvey, SurveyGap, Traces
from hirsel.shared.curation.takedowns.page_traces import title_of
from hirsel.shared.curation.takedowns.passages import (
    PassageFinder,
    passages_in,
    unescaped,
    words_of,
    words_of_markup,
)
from hirsel.shared.curation.takedowns.picture_prints import are_named_alike, is_copy, print_of
from hirsel.shared.curation.takedowns.verdicts import drop_stock_phrases, verdict_on
from hirsel.shared.web.text.page_text import PageText
from tests.shared.curation.takedowns.blog import photo

TEXT = "The Department for Environment and Rural Affairs paid Zoë’s firm twice for the same weir, and kept no receipt."
JAPANESE = "市議会議員は昨年の春に川沿いの土地を親族に安く売却していたことが分かった。"


@pytest.mark.parametrize(
    ("document", "held"),
    [
        pytest.param(TEXT.replace("paid", "<em>p</em>aid").replace("’", "&#8217;"), {0: False}, id="markup"),
        pytest.param(json.dumps(json.dumps(f"<p>\n{TEXT}</p>")), {0: False}, id="JSON in JSON"),
        pytest.param(f"<d><![CDATA[{TEXT}]]></d>", {0: False}, id="a feed"),
        pytest.param(f'<meta property="og:description" content="{TEXT}">', {0: False}, id="an attribute"),
        pytest.param(f"<h2>Note 1</h2>3 May<p>{TEXT[:55]}…", {0: True}, id="a short excerpt below the title"),
        pytest.param(
            f"<h2>Note 12</h2><p>{TEXT[:49]} said nothing", {}, id="a long name, below another title"
        ),
        pytest.param(json.dumps({"a": JAPANESE[:28]}), {1: False}, id="Japanese"),
        pytest.param(f"{JAPANESE[:9]}晴れ", {}, id="a Japanese phrase"),
    ],
)
def test_passages_are_found_in_any_dress(document, held):
    finder = PassageFinder(list(passages_in([TEXT, JAPANESE])), [words_of("Note 1")])
    assert finder.held_in(words_of_markup(unescaped(document)))[0] == held


@pytest.mark.parametrize(
    ("title", "content", "heading"),
    [
        ("Otters – The river blog", "Otters\nText", "otters"),
        ("The river blog | Otters", "The river blog\nOtters\nText", "otters"),
        ("Otters - and eels - Blog", "Otters - and eels\nText", "otters and eels"),
        ("Otters | Blog", "Text", "otters"),
    ],
)
def test_titles(title, content, heading):
    assert title_of(PageText(title, content)) == words_of(heading)


def flat(colour, size):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("first", "second", "name", "expected"),
    [
        pytest.param(photo(1, (800, 500)), photo(1, (96, 60)), "x.jpg", True, id="resized"),
        pytest.param(photo(1, (800, 500)), photo(1, (99, 99)), "x.jpg", True, id="squeezed"),
        pytest.param(
            photo(1, (99, 99), (150, 0, 650, 500)), photo(1, (800, 500)), "x.jpg", True, id="uncropped"
        ),
        pytest.param(photo(1, (800, 500)), photo(2, (800, 500)), "a-9x9.jpg", False, id="another"),
        pytest.param(
            flat("red", (80, 50)), flat("red", (40, 40)), "a-40x40.jpg", True, id="plain, named alike"
        ),
        pytest.param(
            flat("red", (80, 50)), flat("red", (40, 40)), "b.jpg", False, id="plain, named otherwise"
        ),
    ],
)
def test_pictures(first, second, name, expected):
    named_alike = are_named_alike("http://a.test/a.jpg", f"http://a.test/{name}")
    assert is_copy(print_of(first), print_of(second), named_alike=named_alike) is expected


@pytest.mark.parametrize(
    ("held", "own"),
    [
        pytest.param({1: False}, {0}, id="a licence that other sites have too"),
        pytest.param({0: False, 1: False}, {0, 1}, id="an article that other sites reprint"),
    ],
)
def test_stock_phrases(held, own):
    traces = Traces("http://a.test/", passages=list(passages_in([TEXT, JAPANESE])), own_passages={0, 1})
    drop_stock_phrases(traces, {f"page {n}": CaptureSighting(held) for n in range(5)})
    assert traces.own_passages == own


@pytest.mark.parametrize(("passage", "is_suggested"), [(0, True), (1, False)], ids=["an article", "a label"])
def test_a_script_that_holds_text(passage, is_suggested):
    traces = Traces("http://a.test/", passages=list(passages_in([TEXT, JAPANESE])), own_passages={0, 1})
    seen = CaptureSighting({passage: False})
    verdict = verdict_on(traces, seen, is_data=True, is_script=True, is_about_page=False)
    assert verdict == ("text", is_suggested, passage)


def test_no_others_is_said_only_if_all_was_read():
    def said(*gaps):
        return wording.summary(CopySurvey("", 1, [], [], [], [], 0, list(gaps), not gaps))

    assert said().startswith("No other capture")
    assert said(SurveyGap("index_behind", 3)) == "No copy has been found, but there may be some."
