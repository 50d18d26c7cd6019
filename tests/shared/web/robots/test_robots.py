import ast
import re

import pytest

from hirsel.shared.web.robots import MAX_ROBOTS_BYTES, Robots, robots_text

AGENT = "Hirsel/0.1.0 (+https://example.org/bot)"


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        (b"Disallow: /*.cgi$", "/a.cgi", False),
        (b"Disallow: /*.cgi$", "/a.cgi?x", True),
        (b"Disallow: /*?", "/what%3F", True),
        (b"Disallow: /a$", "/a$b", True),
        (b"Disallow: /\nAllow: /index.html", "/", False),
        (b"Disallow: /\nAllow: /index.html", "/index.html", True),
        (b"Disallow: /caf\xe9", "/caf%E9", False),
        (b"Disallow: /caf\xe9", "/caf%E8", True),
        (b"Disallow: /", "/robots.txt", True),
        (b"Disallow: /" + b"*a" * 40 + b"b", "/" + "a" * 200, True),
    ],
)
def test_rules(rules, path, allowed):
    assert Robots(robots_text(b"User-agent: *\n" + rules)).allows(f"http://h{path}", AGENT) is allowed


@pytest.mark.parametrize(
    ("group", "header", "binds"),
    [
        ("HIRSEL/2", AGENT, True),
        ("hir", AGENT, False),
        ("bot", AGENT, False),
        ("example.org", AGENT, False),
        ("foobot", "Mozilla/5.0 (compatible; foobot/1.0)", True),
        ("Mozilla/4.0 (compatible; other)", "Mozilla/5.0 (compatible; foobot/1.0)", False),
    ],
)
def test_groups(group, header, binds):
    assert Robots(f"User-agent: {group}\nDisallow: /").allows("http://h/", header) is not binds


@pytest.mark.parametrize(("value", "delay"), [("1.5", 1.5), ("inf", None), ("-1", None), ("soon", None)])
def test_crawl_delay(value, delay):
    assert Robots(f"User-agent: *\nCrawl-delay: {value}").crawl_delay(AGENT) == delay


def test_text_has_no_nul_and_no_half_rule():
    assert robots_text(b"a\0\nDisallow: /" + b"x" * MAX_ROBOTS_BYTES) == "a\n"


def google_cases(path):
    fields = {}
    pattern = r'(robotstxt|testurl|useragent):((?:\s*"(?:[^"\\]|\\.)*")+)|expected_outcome:\s*(\w+)'
    for name, strings, outcome in re.findall(pattern, path.read_text("latin-1")):
        if name:
            fields[name] = ast.literal_eval(f"({strings})").encode("latin-1")
        else:
            url, agent = fields["testurl"].decode(), fields["useragent"].decode()
            yield fields["robotstxt"], url, agent, outcome == "ALLOWED"


GOOGLE_DIFFERENCES = {
    # Allowing index.html does not allow its directory: that is Google's own rule.
    ("index-page", "http://foo.com/allowed-slash/", "foobot"),
    # Both sides are compared with equivalent escapes folded, as RFC 9309 says.
    ("non-ascii-paths", "http://foo.bar/foo/bar/ツ", "FooBot"),
    ("non-ascii-paths", "http://foo.bar/foo/bar/baz", "FooBot"),
    # A byte-order mark in the middle, where two files were joined, voids no line.
    ("BOM-characters", "http://example.com/AnyValue", "foo"),
    # Our own name ends at a space, as a group's does.
    ("user-agent-name", "http://foo.bar/x/y", "Foo Bar"),
    # RFC 9309 always allows /robots.txt.
    ("327748", "http://m.example.com/robots.txt", "asdfbot"),
    ("369883", "http://example.com/robots.txt", "BarBot"),
    ("369883", "http://example.com/robots.txt", "AB"),
    ("860237", "http://example.com/robots.txt", "XYZ"),
    # Digits are part of a name: the group for AB42bot binds AB42bot, and not AB.
    ("369883", "http://example.com/foo/bar", "AB42bot"),
    ("369883", "http://example.com/", "AB42bot"),
    ("369883", "http://example.com/", "AB"),
}


def test_google_suite(data):
    differences, count = set(), 0
    for path in sorted(data.glob("robots/google/*/*.textproto")):
        for body, url, agent, allowed in google_cases(path):
            count += 1
            if Robots(robots_text(body)).allows(url, agent) != allowed:
                differences.add((path.stem, url, agent))
    assert count == 400
    assert sorted(differences) == sorted(GOOGLE_DIFFERENCES)


@pytest.mark.parametrize(
    ("name", "agent", "allowed", "refused", "delay", "sitemaps"),
    [
        ("rfc9309-example-simple*", "foobot", "/example/page.html", "/", None, 0),
        ("rfc9309-example-simple*", "quxbot", "/example/page.html", "", None, 0),
        ("rfc9309-example-longest*", "foobot", "/example/page/", "/example/page/disallowed.gif", None, 0),
        ("rfc9309-example-rule*", "examplebot", "/", "/foo /bar /baz", None, 0),
        ("merge-rules*", "wget", "/foo/bar/bar.txt", "/tmp/bar/bar.txt", None, 0),
        ("precedence*", "wget", "/foo/bar", "/bar/foo /", None, 0),  # upstream allows "/"
        ("crawl-delay*", "mybot", "/login/", "/private/", 10, 0),
        ("crawl-delay*", "yourbot", "/", "/private/ /login/", None, 0),
        ("crawl-delay*", "any", "/private/ /login/", "", 30, 0),
        ("extensions-*", "mybot", "/", "/private/ /login/", None, 0),
        ("extension-*", "mybot", "/public/page.html", "/private/page.html", ..., ...),
        ("extended*", "any", "/", "", ..., ...),
        ("many*", "wget", "", "/", ..., ...),
        ("many*", "any", "/", "/bot-trap/", ..., ...),
        ("wildcards*", "any", "/wishlist/universal/page", "/wishlist/bogus /x/gcrnsts", ..., ...),
        ("malformed*", "any", "/wiki/", "/wiki/Wikipedia_talk:Mediation_Committee/", None, 0),
        ("dos*", "any", "/", "", 1, 0),
        ("*utf8-bom*", "any", "", "/profile", ..., ...),
        ("*utf16le*", "any", "", "/profile", ..., ...),
        ("*utf16be*", "any", "", "/profile", ..., ...),
        ("directive*", "bot1", "/", "/desallow/ /dissalow/", None, 0),
        ("directive*", "bot3", "/", "/useg-agent/", None, 0),
        ("directive*", "bot4", "/", "/useragent-no-colon/", None, 0),
        ("format*", "bot1", "/", "/whitespace-before-colon/ /no-colon/", None, 1),
        ("sitemap-robots.txt", "any", "/", "", None, 3),
        ("*dedup*", "any", "", "", None, 1),
        ("relative*", "any", "", "", None, 1),
        ("www.flot*", "any", "/", "/img/", ..., ...),
        ("astore*", "any", "/", "", 5, ...),
        ("twitter*", "msnbot", "", "/a?b", 10, ...),
    ],
)
def test_crawler_commons(data, name, agent, allowed, refused, delay, sitemaps):
    """An ellipsis stands where the collection gives no answer."""
    (path,) = data.glob(f"robots/crawler-commons/{name}")
    robots = Robots(robots_text(path.read_bytes()))
    assert [
        p for p in f"{allowed} {refused}".split() if robots.allows(f"http://h{p}", agent)
    ] == allowed.split()
    assert delay in (..., robots.crawl_delay(agent))
    assert sitemaps in (..., len(robots.sitemaps("http://h/robots.txt")))
