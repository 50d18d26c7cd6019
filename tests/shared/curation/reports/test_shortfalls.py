"""The pure rules behind `partial`."""

import pytest

from hirsel.agents.extractor.scripted_pages import scripts_of
from hirsel.shared.rules.roles import is_tracker, role_of
from hirsel.shared.rules.shortfalls import Embeds, Losses, UrlCount, shortfalls
from hirsel.shared.web.links import find_links
from tests.support.web import prose


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("/theme/site.css?ver=6", "style"),
        ("/css2?family=Lato", "font"),
        ("/npm/chart.js@4/dist/chart.umd.js", "library"),
        ("/en_GB/sdk.js", "script"),
        ("/photo-1503023345310?w=800", "other"),
        ("/thumb.php?id=4", "query"),
        ("/i/spacer.GIF", "image"),
        ("/1x1.gif?page=9", "query"),
        ("/matomo.js", "unseen"),
        ("/favicon.ico", "unseen"),
        ("/music/track.mp3", "media"),
        ("/gallery/pixel.jpg", "image"),
    ],
)
def test_role_of_an_embed(path, role):
    assert role_of(f"https://a.test{path}") == role


def test_trackers_are_known_by_whole_words():
    assert all(map(is_tracker, ["www.google-analytics.com", "stats.g.doubleclick.net", "tracker.test"]))
    assert not any(map(is_tracker, ["uploads.example.org", "cdn.jsdelivr.net", "cdn.soundtrack.test"]))


@pytest.mark.parametrize(
    ("role", "is_own", "asked", "lost", "missing", "is_short"),
    [
        pytest.param("image", True, 100, 10, 0, False, id="a tenth of the images"),
        pytest.param("image", True, 100, 30, 0, True, id="a third of them"),
        pytest.param("image", True, 2, 2, 0, True, id="both of two"),
        pytest.param("image", True, 40, 0, 20, False, id="half are dead on the live site too"),
        pytest.param("image", True, 40, 0, 40, True, id="all are not found"),
        pytest.param("style", True, 1, 1, 0, True, id="the only style sheet"),
        pytest.param("style", True, 9, 1, 0, False, id="one plug-in's style sheet"),
        pytest.param("script", True, 1, 1, 0, True, id="its own only script"),
        pytest.param("script", False, 2, 2, 0, False, id="a stranger's widget"),
        pytest.param("script", False, 3, 3, 0, True, id="all of a host's scripts"),
        pytest.param("media", False, 1, 1, 0, True, id="the only video"),
        pytest.param("font", False, 2, 2, 0, False, id="a font"),
        pytest.param("query", False, 50, 50, 0, False, id="a beacon on every page"),
    ],
)
def test_when_lost_embeds_matter(role, is_own, asked, lost, missing, is_short):
    embeds = Embeds("a.test", role, is_own, asked, lost, missing)
    assert bool(shortfalls(Losses(embeds={("a.test", role): embeds}))) == is_short


@pytest.mark.parametrize(
    ("losses", "causes"),
    [
        (
            Losses(urls={"no_room": UrlCount(1, "u"), "record_lost": UrlCount(1, "u")}),
            ["data_lost", "files_cut"],
        ),
        (Losses(blocked=10, given=200), []),
        (Losses(blocked=3, given=1), ["blocked_in_crawl"]),
        (Losses(lost_nearby=UrlCount(30, "u"), given=40), ["pages_lost"]),
        (Losses(undecided=1), []),
        (Losses(undecided=50), ["links_missed"]),
    ],
)
def test_other_losses(losses, causes):
    assert [each.cause for each in shortfalls(losses)] == causes


@pytest.mark.parametrize(
    ("markup", "scripts"),
    [
        ('<script type="application/ld+json">{}</script>', None),
        ('<div id="root"></div><script type=module src=/a.js></script>' + prose("footer"), "build"),
        ("<app-root>Loading...</app-root><script src=/main.js></script>" + prose("footer"), "build"),
        ("<h1>Shop</h1><script src=/shop.js></script>", "build"),
        (prose("a") + "<ul id=l></ul><script>fetch('/l').then(r => l.innerHTML = r)</script>", "build"),
        (prose("a") + "<script>document.write(new Date().getFullYear())</script>", "some"),
        (f'<div id="root"><p>{prose("a")}</p></div><script src=/a.js></script>', "some"),
        ("<h1>Closed</h1><script src=//www.googletagmanager.com/gtag/js></script>", "some"),
        (
            prose("a") + "<script>" + "function note(n) { n.innerHTML = '<a href=#>' }" * 99 + "</script>",
            "some",
        ),
        ("<img src=/a.png><script src=/zoom.js></script>", "some"),
    ],
    ids=range(10),
)
def test_whether_scripts_build_a_page(markup, scripts):
    assert scripts_of(markup.encode()) == scripts


@pytest.mark.parametrize(
    ("kind", "make", "note"),
    [
        ("text/xml", lambda: "<urlset>" + "<a>" * 100 + " " * 2**20 + "<loc>/x</loc>", "nesting-limit"),
        ("text/html", lambda: "<style>/*" + " " * 2**23 + "*/a{background:url(/x)}</style>", "size-limit"),
        (
            "image/svg+xml",
            lambda: '<!DOCTYPE svg [<!ENTITY e "/x">]><svg>' + "&e;" * 10_000 + '<image href="&e;"/></svg>',
            "entity-limit",
        ),
        (
            "application/vnd.apple.mpegurl",
            lambda: "#EXTM3U\n#EXT-X-ENDLIST\n" + "".join(f"#EXTINF:1,\n{n}.ts\n" for n in range(20_001)),
            "link-limit",
        ),
    ],
    ids=["XML depth", "inline CSS", "entities", "segments"],
)
def test_no_limit_of_parsing_is_met_in_silence(kind, make, note):
    assert find_links("http://a.test/", 200, [("content-type", kind)], [make().encode()]).notes == [note]
