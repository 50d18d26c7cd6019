"""Reads from a page all that is needed to tell its views from its content."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from hirsel.shared.web.links import Hop
from hirsel.shared.web.links.charset import decode
from hirsel.shared.web.links.headers import Headers, header_values
from hirsel.shared.web.traps.addresses import UrlAndQuery, address, may_be_view, view_kind
from hirsel.shared.web.traps.applications import RuleMatcher, application_of
from hirsel.shared.web.traps.outlines import ContentBlock, PageOutline, outline
from hirsel.shared.web.traps.parsed_pages import ParsedPage

MOST_READ = 2 * 2**20  # bytes. A longer page is taken to have something new
MOST_LINKS = 20_000  # that are judged on one page. The rest are followed
_NEXT_PAGES = "[href][rel~=next i], a.next, .next > a, .pagination a, .pager a"
_NOT_CONTENT = "a[rel~=nofollow i], link[rel~=alternate i][type]:not([type*=html i])"
_NEEDED = (Hop.EMBED, Hop.REDIRECT)


class Survey(NamedTuple):
    outline: PageOutline | None  # None if the page neither is a view nor offers one
    links: list[str]  # to its own host with a query, other than embeds and those in `ruled_out`
    nofollow: set[str]  # also those that the page calls itself in another format
    next_pages: set[str]
    likely_views: set[str]
    ruled_out: dict[str, list[str]]  # by ready rule
    has_rules: bool


def wants_survey(url: str, links: Mapping[str, Hop]) -> bool:
    """Whether the page has a query, or links to its own host with one. A static site's pages cost only this."""
    if "?" in url:
        return True
    origin = url[: url.find("/", 8) + 1]
    return any(link.startswith(origin) and links[link] not in _NEEDED for link in links if "?" in link)


def survey(
    url: str,
    headers: Headers,
    body: bytes,
    links: Mapping[str, Hop],
    seed_url: str,
    is_accepted: Callable[[str, str], bool] | None,
) -> Survey:
    """`body` is the page's first MOST_READ bytes, without content coding.

    `is_accepted` tells whether the job asks for a link by the very words that a second address lacks.
    """
    markup, encoding = decode(headers, body, "html")
    own, page = address(url), ParsedPage(url, markup, encoding)
    near = [link for link, hop in links.items() if hop not in _NEEDED and address(link).host == own.host]
    ruled_out: dict[str, list[str]] = {}
    if application := application_of(" ".join([*header_values(headers, "link"), markup])):
        matcher = RuleMatcher(application, markup)
        asked_for = matcher.rules_for(seed_url)
        found = matcher.ruled_out(url, near, page)
        ruled_out = {
            rule: [
                link for link in left if not (is_accepted and is_accepted(link, matcher.without_marks(link)))
            ]
            for rule, left in found.items()
            if rule not in asked_for
        }
    gone = {link for left in ruled_out.values() for link in left}
    near = [link for link in near if link not in gone]
    nofollow = set(page.targets(_NOT_CONTENT))
    next_pages = set(page.targets(_NEXT_PAGES))
    likely_views = {
        link
        for link in near
        if link not in next_pages
        and (may_be_view(own, address(link)) or (link in nofollow and view_kind(own, address(link))))
    }
    queries = [link for link in near if "?" in link][:MOST_LINKS]
    result = Survey(None, queries, nofollow, next_pages, likely_views, ruled_out, application is not None)
    if "?" not in url and not any(_is_about(own, address(link)) for link in queries):
        return result
    shown = outline(url, headers, page, {link: hop for link, hop in links.items() if link not in gone})
    if len(body) >= MOST_READ:
        shown.blocks.append(ContentBlock.of(url))  # the rest may hold anything
    return result._replace(outline=shown)


def _is_about(own: UrlAndQuery, link: UrlAndQuery) -> bool:
    return link.subject == own.subject or view_kind(own, link) is not None
