import gzip
import itertools
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from hirsel.shared.web.links import Hop, decoded_body, find_links, media_type
from hirsel.shared.web.links.entities import expand_entities
from hirsel.shared.web.links.extraction import may_hold_links
from hirsel.shared.web.links.markup import MAX_TEXT_LENGTH
from hirsel.shared.web.urls import resolve

PAGE = b'<a href="/a">a</a>' + b" text" * 50


def find(body, kind="text/html", headers=(), status=200, **options):
    body = body.encode() if isinstance(body, str) else body
    return find_links("http://h/p", status, [("content-type", kind), *headers], [body], **options)


def brief(found):
    assert "parse-error" not in found.notes
    return " ".join(f"{hop}{url.removeprefix('http://h')}" for url, hop in found.links.items())


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"aZ1/.~-_", "..", "//"]), min_size=1, max_size=6).map("".join))
def test_a_plain_path_resolves_as_any_other(reference):
    for page in ("http://h/", "http://h/a%20b/c.html?d/e"):
        found = find_links(page, 200, [("content-type", "text/html")], [f'<img src="{reference}">'.encode()])
        assert {*found.links, page, None} == {resolve(reference, page), page, None}


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<a href=a#x></a><a href=#y></a><a href=?q></a><img src=a><img src="">', "E/a L/p?q"),
        ("<a href=a></a><base href=/x/><base href=/y/>", "L/x/a"),
        ('<img srcset="/w=1,h=2/a 1x, data:image/gif;base64,R0 2x,/b 3x">', "E/w=1,h=2/a E/b"),
        ("<link rel=preconnect href=/a><link rel=next href=b><link rel='Shortcut Icon' href=c>", "L/b E/c"),
        ("<!--<img src=a>--><textarea><img src=b></textarea><form action=c><script>'/d'</script>", ""),
        ("<noscript><img src=a></noscript><template><img src=b></template>", "E/a E/b"),
        ('<iframe srcdoc="<img src=a>"></iframe><div data-bg=b.png data-lazy=true>', "E/b.png E/a"),
        ("<svg><use xlink:href='a#i'/><use href='#i'/><a xlink:href=b /></svg>", "E/a L/b"),
        ("<meta http-equiv=Refresh content=\"1;URL='a'\">", "R/a"),
        ("<meta http-equiv=refresh content='60;url=a'>", "L/a"),
        ("<meta property=og:site_name content=a.b><meta property=og:image content=/c>", "E/c"),
        ("<table background=a><tr><td style='x:URL(b)'>", "E/a E/b"),
        (b"<meta charset=koi8-r><a href='?\xc1'>", "L/p?%C1"),
        ("<a href=é>".encode("utf-16"), "L/%C3%A9"),
    ],
)
def test_html(markup, expected):
    assert brief(find(markup)) == expected


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("text/css", r'@namespace url(n);@import "a";/*url(c)*/p{x:url(b\(1\));content:"d"}', "E/a E/b(1)"),
        ("text/css", 'p{x:image-set("a" type("image/png"),url("b") 2x)}q{x:url(cut', "E/a E/b"),
        ("application/xhtml+xml", '<html><script src="a"/><a href="b"/></html>', "E/a L/b"),
        ("image/svg+xml", '<?xml-stylesheet href="a"?><s:svg><s:image x:href="b"/></s:svg>', "E/a E/b"),
        ("application/manifest+json", '{"icons": [{"src": "a"}, 1]}', "E/a"),
        ("image/svg+xml", '<!DOCTYPE svg [<!ENTITY p "/i/">]><svg><image href="&p;a"/></svg>', "E/i/a"),
        (
            "application/feed+json",
            '{"next_url": "n", "icon": 1, "items": [{"id": "x", "url": "a", "attachments": [{"url": "b"}]}]}',
            "L/n L/a E/b",
        ),
        ("application/feed+json", "[", ""),
        ("", "<html><a href=a>", "L/a"),
        ("text/plain", "<html><a href=a>", ""),
        ("text/xml", "<urlset><url><loc>/a?b&c=1</loc></url><url><loc>/cut", "I/a?b&c=1"),
        ("text/xml", '<!DOCTYPE u [<!ENTITY e "x">]><urlset><url><loc>/&e;</loc></url></urlset>', ""),
        ("text/xml", '<rss><item><link>/a</link><enclosure url="/b?c&amp;d"/></item></rss>', "L/a E/b?c&d"),
    ],
)
def test_other_formats(kind, body, expected):
    assert brief(find(body, kind)) == expected


def test_headers():
    assert brief(find(PAGE, headers=[("location", "/caf\xc3\xa9")], status=301)) == "R/caf%C3%A9"
    headers = [("location", "/x"), ("refresh", "0; url=/r"), ("link", '</s,t>; rel="preload", </u>; rel=hub')]
    assert brief(find(PAGE, headers=headers, status=404)) == "R/r E/s,t L/a"
    assert not may_hold_links(200, [("content-type", "image/png")])
    assert media_type([("content-type", "Text/HTML; a=b c")]) == "text/html"


@pytest.mark.parametrize(
    ("declared", "used", "growth"),
    [
        pytest.param('<!ENTITY a "xxxx"><!ENTITY a "y">', "&a;&amp;", 1, id="the first declaration counts"),
        pytest.param('<!ENTITY a "xxxx"><!ENTITY b "&a;&a;">', "&b;", 0, id="nested"),
        pytest.param('<!ENTITY a SYSTEM "secret.txt">', "&a;", 0, id="external"),
        pytest.param(f'<!ENTITY a "{"x" * 1025}">', "&a;", 0, id="too long"),
        pytest.param('<!ENTITY a "xxxx">', "&a;" * 20_000, 10_000, id="too many"),
    ],
)
def test_entities_cannot_inflate_a_document(declared, used, growth):
    head = f"<!DOCTYPE svg [{declared}]>"
    assert len(expand_entities(f"{head}<svg>{used}")[0].partition("<svg>")[2]) == len(used) + growth


@pytest.mark.parametrize("filler", ["ab ", "\0", "<p>" + "ab " * 40])
def test_a_huge_page_gives_its_links_and_a_bounded_text(filler):
    found = find(filler * (2**21 // len(filler)) + "<a href=z>", want_text=True)
    assert brief(found) == "L/z"
    assert 0 < len(found.text) < MAX_TEXT_LENGTH + 1000


def test_title_and_text():
    found = find("<title> A\nb </title><p>O<b>ne</b><p>two<script>no</script>", want_text=True)
    assert (found.title, found.text) == ("A b", "One two")


CODINGS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data)[2:-4]),
    ("br", lambda data: brotli.compress(data, quality=2)),
    ("zstd", zstandard.compress),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data))),
    ("gzip", lambda data: gzip.compress(data)[:-8]),
    ("gzip", lambda data: gzip.compress(data)[:-8] + b"bad sums"),
]


@pytest.mark.parametrize(("name", "encode"), CODINGS)
def test_codings(name, encode):
    headers = [("content-encoding", name)]
    assert decoded_body(headers, [encode(PAGE)], 1000) == PAGE
    assert decoded_body(headers, [PAGE], 1000) == PAGE
    assert decoded_body(headers, [encode(bytes(9_000_000))], 3_000_000) == bytes(3_000_000)


def test_endless_body_is_read_only_to_the_limit():
    body = itertools.chain([PAGE], itertools.repeat(b" " * 2**20))
    found = find_links("http://h/", 200, [("content-type", "text/html")], body)
    assert (brief(found), found.notes) == ("L/a", ["size-limit"])


def test_only_the_start_of_a_huge_response_is_read():
    body = iter([PAGE, *[b" " * 2**20] * 40])
    found = find_links("http://h/", 200, [("content-type", "text/html")], body, size=5 * 10**9)
    assert (brief(found), found.notes) == ("L/a", ["size-limit"])
    assert len(list(body)) > 35


@pytest.mark.parametrize(
    "filler",
    [
        pytest.param("<div>" * 100_000, id="depth"),
        pytest.param("<p>" + "".join(f"<b id={n}>" for n in range(2000)) + "<p>x" * 2000, id="formatting"),
        pytest.param("<p " + " ".join(f"a{n}" for n in range(100_000)) + ">", id="attributes"),
        pytest.param("<!--<img src=x>--><script>'<img src=y>'</script><br>" * 5000, id="slices"),
        pytest.param("<style>p{x:url(#a)" + "(" * 50_000 + "</style>", id="brackets"),
    ],
)
def test_monstrous_markup(filler):
    assert brief(find(f"<a href=a></a>{filler}<a href=b>")) == "L/a L/b"


ENTRIES = {
    "sitemap.txt": 2,
    "sitemap-with-bom.txt": 2,
    "sitemap.txt.gz": 5,
    "xmlSitemap.gz": 5,
    "sitemap.ns.xml": 2,
    "sitemap.badns.xml": 2,
    "sitemap.index.xml": 15,
    "atom.xml": 3,  # deliberate: also the entry's second form and the site's own page
    "feed.rss": 5,  # deliberate: also the channel's page
    "xmlRss_pubDate.xml": 8,  # likewise
    "hebdenbridgetimes-articles-sitemap.xml": 74,
    "shinpaideshou-news-sitemap.xml": 3,
    "sitemap-links.xml": 3,
    "sitemap-mobile.xml": 3,
    "sitemap-videos.xml": 3,
    "pagemaps-sitemap.xml": 2,
    "sitemap-news.xml": 2,
    "sitemap-images.xml": 1,
    "sitemap-videos-tvshow.xml": 1,
}


@pytest.mark.parametrize(("name", "entries"), ENTRIES.items())
def test_real_sitemaps(data, name, entries):
    (path,) = data.glob(f"sitemaps/**/{name}")
    found = find(path.read_bytes(), "application/octet-stream", expect_sitemap=True)
    assert sum(hop in (Hop.LISTED, Hop.SITEMAP) for hop in found.links.values()) == entries
