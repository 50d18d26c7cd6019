import gzip

import pytest

from hirsel.shared.web.text import markup, pdf
from hirsel.shared.web.text.page_text import blocks_of
from hirsel.shared.web.text.payloads import payload_of, text_of
from tests.agents.cataloguer import samples

URL = "http://parish.test/news/"
LINKS = "<a href=/a>Home</a> <a href=/b>Shop</a>"


def read(body, media_type="text/html", headers=(), **options):
    data = body.encode() if isinstance(body, str) else body
    payload = payload_of(URL, [("content-type", media_type), *headers], [data])
    return payload and text_of(payload, **options)


@pytest.mark.parametrize(
    ("html", "blocks"),
    [
        ("<p>One\n  t<b>w</b>o<p>Three<br>four", ["One two", "Three", "four"]),
        ("<TABLE><TR><TD>Ewes<Td>12</TABLE>", ["Ewes", "12"]),
        (
            "<details><summary>Why?</summary>Because</details><button>More</button>",
            ["Why?", "Because", "More"],
        ),
        ("<a href=a>One</a><a href=b>Two</a>", ["One", "Two"]),
        ("<span>Price</span><span>12</span> <span>ge</span><span>nus</span>", ["Price", "12 genus"]),
        ("<span><time>2025</time></span><span>By Ann</span>", ["2025", "By Ann"]),
        ("See<img alt='a ewe'>here", ["See a ewe here"]),
        ("<p>Seen<script>no</script><style>no</style><template>no</template><!-- no -->", ["Seen"]),
        ("<div hidden>A closed tab</div>", ["A closed tab"]),
        ("<ruby>東<rt>とう</rt></ruby><ruby>京<rt>きょう</rt></ruby>", ["東京"]),
        ("<x-a><template shadowrootmode=open>In<template>no</template></template>out</x-a>", ["In", "out"]),
        ("<p>App<noscript>Please enable JavaScript</noscript>", ["App"]),
        ("<p>App</p><noscript>" + "word " * 40 + "</noscript>", ["App", " ".join(["word"] * 40)]),
        ("<frameset><frame src=a></frameset>", []),
    ],
)
def test_blocks(html, blocks):
    assert blocks_of(read(html).content) == blocks


@pytest.mark.parametrize(
    ("html", "is_around"),
    [
        ("<nav>Part</nav>", True),
        ("<footer>Part</footer>", True),
        ("<header><h1><a href=/>Part</a></h1></header>", True),
        ("<aside>Part</aside>", True),
        ("<div role=contentinfo>Part</div>", True),
        ("<div id=Footer>Part</div>", True),
        ("<div class='col sidebar'>Part</div>", True),
        (f"<ul class=main-menu>{LINKS} Part</ul>", True),
        (f"<main><aside>{LINKS} Part</aside></main>", True),
        ("<div class=menu>Part: leek soup, and a loaf</div>", False),
        ("<article><header>Part</header></article>", False),
        ("<article><aside>Part</aside></article>", False),
        ("<header><h1>Part</h1></header>", False),
        ("<div class=section><div class=sidebar>Part</div></div>", False),
        ("<div class=has-sidebar>Part</div>", False),
        ("<nav>Never closed <main>Part</main>", False),
        ("<ol class=comments><li>Part</ol>", False),
    ],
)
def test_surroundings(html, is_around):
    text = read(f"<p>Content</p>{html}")
    assert (text.surroundings.count("Part"), text.content.count("Part")) == (is_around, not is_around)


def test_titles_charsets_and_codings():
    body = gzip.compress("<title> Straßen\nbahn</title><p>Mühlheim".encode("latin-1"))
    text = read(body, "text/html; charset=iso-8859-1", [("content-encoding", "gzip")])
    assert (text.title, text.content) == ("Straßen bahn", "Mühlheim")
    assert read("<svg><title>An icon</title></svg><h1>Lambing</h1>").title == "Lambing"
    xhtml = (
        '<html xmlns="http://www.w3.org/1999/xhtml"><head><script src="a"/></head><body>Seen</body></html>'
    )
    assert read(xhtml, "application/xhtml+xml").content == "Seen"
    assert read("{}", "application/json") is read("<rss><channel/></rss>") is None


def test_only_a_page_that_moves_on_is_a_redirect():
    refresh = "<meta http-equiv=Refresh content='{}'><p>Moved"
    assert read(refresh.format("0; url=/new")).is_redirect
    assert not read(refresh.format("60")).is_redirect


def test_pictures_are_those_of_the_content():
    html = (
        "<header><img src=/logo.png></header><p>A ewe <a href=full.jpg><img src=a.png srcset='b.png 2x'></a>"
    )
    assert set(read(html, with_pictures=True).pictures) == {
        URL + name for name in ("full.jpg", "a.png", "b.png")
    }


def test_a_long_text_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(markup, "MAX_CHARACTERS", 4)
    monkeypatch.setattr(pdf, "MAX_CHARACTERS", 4)
    for text in read("<p>Lambing"), read(samples.pdf("Lambing", "Clipping"), "application/pdf"):
        assert (text.content, text.flaw) == ("Lamb", "cut")


@pytest.mark.parametrize(
    ("data", "content", "flaw"),
    [
        (samples.pdf("Lambing", "Clipping"), ["Lambing", "Clipping"], None),
        (samples.pdf("Only printing is locked", password=""), ["Only printing is locked"], None),
        (samples.pdf("Secret", password="hush"), [], "encrypted"),
        (samples.pdf(), [], "scanned"),
        (b"%PDF-1.4 and no more", [], "damaged"),
    ],
    ids=["whole", "restricted", "encrypted", "scanned", "damaged"],
)
def test_pdfs(data, content, flaw):
    text = read(data, "application/octet-stream")
    assert (blocks_of(text.content), text.flaw) == (content, flaw)


@pytest.mark.parametrize("wrapper", ["<div class='site right-sidebar'>", "<header>", "<nav>"])
def test_a_wrapper_around_all_of_a_page_without_main_is_no_sidebar(wrapper):
    story = "The drains in Mill Lane will be cleared before the winter comes."
    text = read(
        f"<a href=#c>Skip</a>{wrapper}<h2>Drains</h2><p>{story}<div id=sidebar><h2>See</h2>{LINKS}</div>"
    )
    assert blocks_of(text.content) == ["Skip", "Drains", story]
    assert blocks_of(text.surroundings) == ["See", "Home Shop"]


@pytest.mark.parametrize(
    ("charset", "words"),
    [
        ("cp1251", "Библиотека открыта по средам и пятницам."),
        ("koi8-r", "Библиотека открыта по средам и пятницам."),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy."),
        ("utf-8", "Café"),
        ("cp1253", "Η βιβλιοθήκη είναι ανοιχτή κάθε Τετάρτη."),
        ("shift_jis", "図書館は水曜日と金曜日に開いています。"),
        ("euc_jp", "図書館は水曜日と金曜日に開いています。"),
        ("gbk", "图书馆星期三和星期五开放，欢迎大家来看书。"),
        ("big5", "圖書館星期三和星期五開放，歡迎大家來看書。"),
        ("euc_kr", "도서관은 수요일과 금요일에 문을 엽니다."),
        ("cp1252", "Straßenbahn nach Mühlheim – £5"),
        ("cp1252", "Ação e coração »»»»» não é?"),
    ],
)
def test_an_old_page_that_names_no_charset(charset, words):
    assert read(f"<html><body><p>{words}".encode(charset)).content == words
