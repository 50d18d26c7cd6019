"""Style sheets and robots.txt files whose text is not what it seems."""

import pytest

from hirsel.shared.web.links import find_links
from hirsel.shared.web.robots import Robots, robots_text

SITE = "http://site.test"


@pytest.mark.parametrize("path", ["/i/png;base64," + "QUJD" * 100, "/i/" + "7" * 1200 + ".png"], ids=len)
@pytest.mark.parametrize("form", ["p{background:url(%s)}", 'p{background:url("%s")}', "@import '%s';"])
def test_a_url_that_looks_like_inline_data_is_kept_whole(form, path):
    css = f"a{{background:url(data:image/png;base64,{'A' * 300});width:{'9' * 5000}px}}" + form % path
    found = find_links(f"{SITE}/s.css", 200, [("content-type", "text/css")], [css.encode()])
    assert list(found.links) == [SITE + path]


STRAYS = [
    b"\xa0",
    b"\xa0\xa0",
    b"&nbsp;",
    *(each.encode() for each in ("\xc2\xa0", *"\xa0\u200b\u200e\ufeff\u3000")),
]


@pytest.mark.parametrize("stray", STRAYS)
def test_stray_spaces_and_marks_void_no_rule(stray):
    for form in (
        b"User-agent: *_\nDisallow: /private",
        b"User-agent:_*\nDisallow:_/private",
        b"_User-agent_: hirsel_\n_Disallow_: /private_\n",
        b"User-agent: *\nDisallow:_\nDisallow: /private_# why",
        b"User-agent _*\nDisallow _/private",
    ):
        robots = Robots(robots_text(b"#\n" + form.replace(b"_", stray)))
        assert [robots.allows(SITE + path, "Hirsel/1") for path in ("/private/a", "/open")] == [
            False,
            True,
        ], form
    robots = Robots(robots_text(b"User-agent: *\nCrawl-delay:_2_\nSitemap:_/m.xml_".replace(b"_", stray)))
    assert (robots.crawl_delay("Hirsel"), robots.sitemaps(SITE)) == (2, [f"{SITE}/m.xml"])


@pytest.mark.parametrize(
    ("rule", "closed", "open_"),
    [
        ("/voil%C3%A0", "/voil%C3%A0", "/voil%C3%A9"),
        ("/a\u200cb", "/a%E2%80%8Cb", "/ab"),
        ("/a\xa0b", "/a%C2%A0b", "/a"),
    ],
)
def test_inside_a_path_they_are_part_of_the_name(rule, closed, open_):
    robots = Robots(f"User-agent: *\nDisallow: {rule}")
    assert [robots.allows(SITE + path, "Hirsel") for path in (closed, open_)] == [False, True]
