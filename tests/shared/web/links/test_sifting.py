"""A sifted page must give what the whole page gives."""

import random

import pytest

from hirsel.shared.base.jit_patterns import JitPattern
from hirsel.shared.web.links import find_links, tag_filter
from hirsel.shared.web.links.plain import read_plainly
from hirsel.shared.web.links.tag_filter import for_parser, sift

# Each @ becomes a name of its own.
PIECES = [
    '<a href="@">', '<a class="x" href="@#top" title="a>b">', '<a href="#top">', "<a href='@'>", "<A HREF=@>",
    '<a href="@?a=1&b=2&amp;c=3">', '<a href="@?x&copy;&copy=1&copy_=2&#38;">', '<a href="@" href="@">',
    '<a href="@" data-src="@.png">', '<a name="n">', '<ahref="@">', '<a xlink:href="@">', '<a\nhref="@"/>', "</a>",
    '<div title="<a href=@>">', '<div title="<!--">', "<p>", "</p>", "<b>", "</div>", "a < b", "<3", "</", "<", '"',
    '<div <a href="@">', '<div style="background:url(@)">', '<div style="background:url&#40;@)">', '<p id=">">',
    '<!-- <a href="@"> -->', "<!--", "-->", "<!-->", "<!--->", "--!>", "<![CDATA[", "]]>", '<?x <a href="@">',
    "<script>", "</script>", "</SCRIPT >", "</scriptx>", '<script src="@"></script>', "<script><!--<script>",
    "<script>'<a href=\"@\">'</script>", "<script/>", "<style>a{background:url(@)}</style>", "<style>", "</style>",
    '<textarea><a href="@"></textarea>', '<iframe src="@"><a href="@"></iframe>', "<title>", "</title>", "<xmp>",
    '<iframe srcdoc="<img src=@>"></iframe>', "<noscript>", "</noscript>", "<template>", "</template>",
    '<img src="@" srcset="@ 2x">', '<link rel="stylesheet" href="@">', '<base href="/@/">', '<area href="@">',
    '<meta property="og:image" content="/@">', '<param name="movie" value="/@">', '<object data="@">',
    '<table background="@"><tr><td background="@">', "</table>", "<svg>", "</svg>", "<svg/>", "<math>",
    '<svg><path style="fill:rgb(0,0,0)"/></svg>', '<svg><image href="@"/><title>t</title></svg>',
    '<svg><rect fill="url(@#g)"/></svg>', '<plain-links href="7">', "<plaintext>", "<head>", "<body>", "\r\n",
    "<video>", "</video>", '<video class="x"><source src="@">', '<video src="@">', '<p data-film="/@.m3u8">',
    "<script>play('/@.mpd')</script>", "film.m3u8", "<img src='@?a&amp;b&c=1&lt;'>", "<img src>", '<image src="@">',
    '<img src="@" src="@">', '<img src="@\r\n">', '<frame src="@">', '<body background="@">', '<div fill="url(@)">',
    '<meta http-equiv="Refresh" content="0;url=@">', '<img data-src="/@.png">', '<input type="image" src="@">',
    "<title>a &amp; b</title>", "<style>@import '@';</style>", """<p style="@import '@'">""", '<a href="./@/../@/">',
    "<img src=@>", "<img src=@/>", '<select name="n"><option value="1">a</select>', '<title lang="a">a</title>',
    "<a class=x href=@#top hidden>", "<a title='>' href='@?a&amp;b' data-v-1>", "<a href=@/>", '<a href=@"x>',
    "<a href= @>", "<a hidden href ='@'>", "<a href='@\"'>", '<A HREF="@?a&AMP;b">', "<a href='@'x=y>",
    "<p style=background:url(@)>", "<P STYLE='background:url(@)'>", "<p title=<a href=@>", "<BODY>", "</NOSCRIPT>",
    '<link rel="next" href="@" title="x"/>', "<LINK HREF=@ REL=Prev>", '<link rel="icon" rel="next" href="@">',
    "<link title='rel=next' rel=icon href=@>", '<link rel="next icon" href="@">', "<link rel=upx href='@?a&amp;lt;'>",
    "<SELECT><OPTION VALUE=1>a</SELECT>", "<p data-film=@.m3u8>", "<a href='@é'>", "é", "<a href>",
    "<TD ALIGN=left>",
]  # fmt: skip


def read(page, *, whole):
    """Asking for the text has the whole page parsed."""
    headers = [("content-type", "text/html; charset=utf-8")]
    return find_links("http://example.org/a/b", 200, headers, [page.encode()], want_text=whole)


@pytest.mark.parametrize("seed", range(4))
def test_links_are_the_same(seed):
    chance, sifted, plain = random.Random(seed), 0, 0
    for _ in range(1000):
        parts = "".join(chance.choices(PIECES, k=chance.randint(1, 7))).split("@")
        page = "".join(f"{part}u{number}" for number, part in enumerate(parts))
        quick, whole = read(page, whole=False), read(page, whole=True)
        assert (quick.links, quick.notes) == (whole.links, whole.notes), page
        if (tokens := sift(page.encode())) is not None:
            sifted += 1
            plain += read_plainly(tokens) is not None
    assert sifted - plain > 100 < plain


def test_an_ordinary_page_keeps_its_order_and_title_and_loses_its_bulk():
    page = (
        '<!DOCTYPE html><html lang="en"><head><title>A &amp; B</title><link rel="next" href="1"></head><body>'
        + '<p class="x"><span class="y">text</span></p>' * 100
        + '<svg><title>icon</title></svg><a href="2">two</a><a href=3>three</a><a href="4#x">four</a></body>'
    )
    page += "<video><source src=5></video><script>play('6.m3u8')</script>"
    found = read(page, whole=False)
    assert found.title == "A & B"
    assert list(found.links) == [f"http://example.org/a/{name}" for name in (*"12345", "6.m3u8")]
    assert found.videos == read(page, whole=True).videos != []
    assert "span" not in for_parser(sift(page.encode())).markup


@pytest.mark.parametrize(
    "markup",
    [
        pytest.param("<div class=a hidden><a class=b href=x#top>x</a></div>", id="minified"),
        pytest.param("<div class='a' style='top:0'><a href='x' title='y'>x</a></div>", id="single quotes"),
        pytest.param('<TD ALIGN=left><A HREF="x">x</A></TD>', id="capitals"),
        pytest.param(
            '<li data-v-7ba5 aria-label="a"><a data-v-7ba5 href="x">x</a></li>', id="bare attributes"
        ),
    ],
)
def test_any_style_of_markup_loses_its_bulk(markup):
    assert [token[1:] for token in sift(markup.encode())] == ["x"]


@pytest.mark.parametrize("quote", ["", "'", '"'])
@pytest.mark.parametrize(
    "attribute", ["data-zoom=#/a.jpg#", "flashvars=#file=/a.jpg#", "action=#javascript:show(`/a.jpg`)#"]
)
def test_a_tag_with_a_guess_is_kept(attribute, quote):
    found = read(f"<div {attribute.replace('#', quote)}>", whole=False)
    assert list(found.guesses) == ["http://example.org/a.jpg"]


def test_a_page_too_hard_for_the_filter_is_parsed_whole(monkeypatch):
    monkeypatch.setattr(tag_filter, "_TOKEN", JitPattern(b"(*LIMIT_MATCH=5)" + tag_filter._TOKEN._source))
    page = "<p id=a>" * 100 + "<a href=x>"
    assert sift(page.encode()) is None
    assert list(read(page, whole=False).links) == ["http://example.org/a/x"]
