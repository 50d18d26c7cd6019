"""Detects challenge pages (CAPTCHAs, bot checks), as opposed to pages that only mention them."""

import re
from collections.abc import Callable
from typing import NamedTuple

import re2
from selectolax.lexbor import LexborHTMLParser

from hirsel.shared.web.http.headers import Headers, first

CHALLENGE = "a challenge page"
CHALLENGE_NOTE = "challenge"  # in the crawl log

_GLANCE = 4096  # bytes of a 200 response that are searched for _HINTS
_MOST_READ = 512 * 1024
_LARGEST_ORDINARY = 64 * 1024  # a larger 200 response is assumed to be real content
_SUSPECT_STATUSES = frozenset({401, 403, 405, 429, 503})

# A challenge page has little text and few links.
_MOST_TEXT, _LITTLE_TEXT, _HARDLY_ANY_TEXT = 1500, 500, 200
_MOST_LINKS = 8
_MOST_TAGS = 600

_HINTS = (
    b"captcha", b"challenge", b"incapsula", b"_cf_chl", b"sec-cpt", b"bm-verify", b"human", b"robot?",
    b"a robot", b"your browser", b"just a moment", b"attention required", b"access denied", b"interruption",
    b"security check", b"ddos", b"unusual traffic", b"a bot", b"and cookies to continue",
    b"blocked", b"banned",
)  # fmt: skip
_MARKS = {
    "Cloudflare": r"_cf_chl_|cf-browser-verification|cf-challenge|challenge-platform/\S{0,40}orchestrate",
    "Akamai": r"sec-cpt|sec-if-cpt|bm-verify|errors\.edgesuite\.net|reference #\d+\.[0-9a-f]+\.",
    "Incapsula": r"incapsula incident id|<iframe[^>]{0,200}_incapsula_resource",
    "DataDome": r"captcha-delivery\.com",
    "PerimeterX": r"px-captcha",
    "Anubis": r"anubis_challenge",
}
# Weak evidence: vendors also inject these into the ordinary pages of the sites that they protect.
_FAINT_MARKS = {"Incapsula": "_incapsula_resource", "Cloudflare": "/cdn-cgi/challenge-platform/"}
_TITLE = (
    r"(just a moment|one moment,? please|one more step|attention required|access denied|please wait"
    r"|pardon our interruption|security check(point)?|checking your browser|ddos-guard|captcha( check)?"
    r"|(human|bot|robot|security) (verification|check)|verification required|are you (a )?(human|robot)"
    r"|(please )?verify(ing)? (that )?you are (a )?human|client challenge)\W*($|[|-] )"
)
_DEMAND = (
    r"(verify|verifying|confirm|prove|checking|making sure) (that )?you( are|.re) (a )?(human|not a (ro)?bot)"
    r"|checking (if the site connection is secure|your browser)|are you a (human|robot)\?"
    r"|enable javascript and cookies to continue|(complete|solve) the (security check|captcha|challenge)"
    r"|unusual traffic from your|made us think you were a bot"
    r"|(your ip( address)? (has been|is|was)|you have been) (blocked|banned)"
)
_WIDGET = r"g-recaptcha|h-captcha|cf-turnstile|(src|name|action)=\"[^\"]{0,100}captcha"
_CHALLENGE_URL = re.compile(
    r"/(cdn-cgi/(l/chk_|challenge)|\.well-known/sgcaptcha|sorry/index|(show)?captcha(\.\w+|/)?\?)"
    r"|//[\w.]*(captcha-delivery|validate\.perfdrive)\.com/"
)


def _one_pass_search(words: tuple[bytes, ...]) -> re2.Set:
    options = re2.Options()
    options.encoding, options.literal, options.case_sensitive = re2.Options.Encoding.LATIN1, True, False
    search = re2.Set.SearchSet(options)
    for word in words:
        search.Add(word)
    search.Compile()
    return search


_ANY_HINT = _one_pass_search(_HINTS)


def challenge_in(status: int, headers: Headers, size: int, read: Callable[[int], bytes]) -> str | None:
    """The reason to record if the response is a challenge page. `read(n)` gives the first n decoded bytes."""
    maker = _by_headers(status, headers) if status != 200 else None
    worth_reading = status in _SUSPECT_STATUSES or (status in (200, 202) and size <= _LARGEST_ORDINARY)
    is_html = worth_reading and "html" in (first(headers, "content-type") or "html").lower()
    if not maker and is_html and (status != 200 or _ANY_HINT.Match(read(_GLANCE))):
        maker = _by_markup(read(_MOST_READ), refused=status >= 400)
    return maker and f"{CHALLENGE} ({maker})"


def _by_headers(status: int, headers: Headers) -> str | None:
    if 300 <= status < 400:
        return "by redirect" if _CHALLENGE_URL.search((first(headers, "location") or "")[:300]) else None
    if first(headers, "cf-mitigated") == "challenge":
        return "Cloudflare"
    return "AWS WAF" if first(headers, "x-amzn-waf-action") in ("challenge", "captcha") else None


class _Page(NamedTuple):
    """The parts of a page that show whether it is a challenge, in lower case."""

    title: str
    text: str
    markup: str
    tags: str  # the markup and scripts, without the words that a reader sees
    links: int
    asks_for_input: bool  # other than the answer to a CAPTCHA


def _look_at(body: bytes) -> _Page | None:
    """Parses the page. None if it has too many elements to be a challenge, which also bounds parsing time."""
    if body.count(b"<a ") > _MOST_LINKS or body.count(b"<") > _MOST_TAGS:
        return None
    markup = body.decode(errors="replace").lower()
    tree = LexborHTMLParser(markup)
    title = " ".join(node.text().strip() for node in tree.css("title")[:1])
    tags = " ".join(
        [node.text() for node in tree.css("script")]
        + [
            f'<{node.tag} {name}="{value}"'
            for node in tree.css("*")
            for name, value in node.attributes.items()
        ]
    )
    fields = tree.css(
        "textarea, input:not([type]), input[type=text], input[type=email], input[type=password]"
    )
    asks = any(not re.search("captcha|answer", str(field.attributes)) for field in fields)
    links = len(tree.css("a[href]"))
    tree.strip_tags(["script", "style", "title"])
    return _Page(title, " ".join(tree.text(separator=" ").split()), markup, tags, links, asks)


def _by_markup(body: bytes, *, refused: bool) -> str | None:
    page = _look_at(body)
    if page is None or len(page.text) > _MOST_TEXT or page.links > _MOST_LINKS or page.asks_for_input:
        return None
    titled = re.match(_TITLE, page.title) is not None
    demands = re.search(_DEMAND, page.text) is not None
    hardly_any = len(page.text) < _HARDLY_ANY_TEXT
    # A vendor's mark in the visible text counts only if the page is unlikely to be an article.
    evidence = f"{page.markup} {page.text}" if refused or titled or hardly_any else page.tags
    for maker, mark in _MARKS.items():
        if re.search(mark, evidence):
            return maker
    if hardly_any and not page.links and (refused or titled or not page.title):
        for maker, mark in _FAINT_MARKS.items():
            if mark in page.markup:
                return maker
    widget = re.search(_WIDGET, page.tags) is not None
    bare = hardly_any and not page.links
    # An article may be titled "CAPTCHA" and quote a challenge's wording.
    if titled and (widget or not page.title.startswith("captcha")):
        is_challenge = demands or widget or (page.title.startswith("just a moment") and bare)
    else:
        is_challenge = (demands and (refused or bare)) or (widget and refused)
        is_challenge |= demands and widget and len(page.text) < _LITTLE_TEXT
    return ("CAPTCHA" if widget else "browser check") if is_challenge else None
