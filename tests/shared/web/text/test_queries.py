import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hirsel.shared.web.text.queries import terms_in
from hirsel.shared.web.text.snippets import snippet_of


@pytest.mark.parametrize(
    ("query", "wanted", "unwanted"),
    [
        (
            'Harvest "village HALL" -cancelled -"next year"',
            ["harvest", "village hall"],
            ["cancelled", "next year"],
        ),
        ("“village hall” „alte Schule“ 「東京」", ["village hall", "alte schule", "東 京"], []),
        ('"left open', ["left open"], []),
        ("e-mail - --force", ["e mail", "force"], []),
        ("title:x AND (y OR z*) ^2 [", ["title x", "and", "y", "or", "z", "2"], []),
        ("東京、大阪。", ["東 京", "大 阪"], []),
        ('"" - !?', [], []),
        ("word " * 199 + "straddling the limit", ["word"], []),
    ],
)
def test_terms(query, wanted, unwanted):
    assert [list(map(" ".join, terms)) for terms in terms_in(query)] == [wanted, unwanted]


def marked(text, query):
    snippet = snippet_of(text, terms_in(query).wanted)
    return [snippet.text[start:end] for start, end in snippet.marks]


def test_a_snippet_is_where_most_of_the_words_are():
    filler = "and so on " * 900
    text = f"A tram. {filler} The last tram to\n Mühlheim left. {filler}"
    snippet = snippet_of(text, terms_in("tram muhlheim").wanted)
    assert snippet.text.startswith("… ") and snippet.text.endswith(" …") and len(snippet.text) < 300
    assert marked(text, "tram muhlheim") == ["tram", "Mühlheim"]
    assert marked("Trams, a tram and a tramp", 'tram "a tram"') == ["a tram"]
    assert snippet_of("Short and plain", [("absent",)]) == ("Short and plain", ())


def test_a_phrase_is_marked_wherever_it_lies_in_a_long_text():
    for lead in range(1400, 2200, 37):
        assert marked("あ" * lead + "東京の天気" + "あ" * 3000, "東京の天気") == ["東京の天気"]


@settings(max_examples=150, deadline=None)
@given(st.text(), st.text())
def test_any_query_and_any_text_give_marks_in_order(text, query):
    snippet = snippet_of(text + query, terms_in(query).wanted)
    edges = [0, *(edge for mark in snippet.marks for edge in mark), len(snippet.text)]
    assert edges == sorted(edges)
