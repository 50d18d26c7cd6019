"""How a link's address relates to its page's: the same page with other parameters, or a page about this one."""

import re
from collections.abc import Set
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from hirsel.shared.web.traps.shapes import MAX_LABEL, shape

Pair = tuple[str, str]

MOST_CHANGES = 2  # parameters that one control sets, such as a column and a direction
_MOST_READ = 2000  # characters of a URL
_LONGEST_PLAIN_QUERY = 200
_MOST_PAIRS = 6
_PAGING = re.compile(
    r"(?![^=]*(?:per.?page|page.?(?:size|len)))"
    r"(?:_?(?:pg|start|offset|ofs|skip|next|after|before|cursor|seite|strona|sida|sivu)|[^=]{0,40}pag(?:e|ina)[^=]{0,9})=.*"
    r"|(?:p|from)=\d{1,6}",
    re.IGNORECASE,
)
_PAGE_IN_PATH = re.compile(r"/(?:page|pagina|seite|p)[/-]?\d+$")
_EXTENSION = re.compile(r"\.[a-z]{2,7}$")
_SEPARATOR = re.compile("[&;]")
_NUMBER = re.compile(r"\d+")
_MOMENT = re.compile(r"^(?:1\d{9}(?:\d{3})?|20\d{12})$|\d:\d\d\b")
_LIST = re.compile("[,|](?! )")
_WORD_VALUE = re.compile(r"[^\d\s/=]{1,30}|[01]")
_NAMES_AN_ITEM = re.compile(r"(?:\w*id|p|\w*no|nr)=.*|\w+=\d{2,}", re.IGNORECASE)
_FORMAT = re.compile(r"atom|csv|ical|ics|json|rss2?|tab|te?xt|tsv|xlsx?|xml", re.IGNORECASE)
# Few pages may differ in another language or release, and those are content.
_EDITION = re.compile(
    r"(?:\w*(?:lang|locale|idioma|sprache|lingua)\w*|hl|lng?|l)=[a-z]{2,3}(?:[-_]\w{2,4})?|\w+=v?\d+\.[\dx][\w.]*",
    re.IGNORECASE,
)
_SAYS_WHAT = re.compile("=[^*&]")  # in a kind's name: some value says what its links do
_NUMBERED_ITEM = re.compile(r"(/[^/\d]{1,30}/)\d+/?$")


class UrlAndQuery(NamedTuple):
    host: str
    path: str
    subject: str  # host and path, the same for every page of a list and for all of its views
    pairs: frozenset[Pair]  # without those that name a page of a list. Each value in a=x,y is a pair
    is_paged: bool  # whether it has one of those
    says_twice: bool  # as ?a=1&a=1 does, which a link that only appends a filter leads to


@lru_cache(maxsize=8192)
def address(url: str) -> UrlAndQuery:
    place, _, query = url[:_MOST_READ].partition("://")[2].partition("?")
    host, _, path = place.partition("/")
    host, path = host.rpartition("@")[2], unquote(f"/{path}")
    parts = [unquote_plus(part) for part in _SEPARATOR.split(query) if part]
    named = [part.partition("=") for part in parts if not _PAGING.fullmatch(part)]
    pairs = frozenset((name, value) for name, _, values in named for value in _LIST.split(values))
    subject = host + _PAGE_IN_PATH.sub("", path.rstrip("/"))
    return UrlAndQuery(host, path, subject, pairs, len(named) < len(parts), len(set(parts)) < len(parts))


def is_variant(page: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Whether the link is this page with other parameters. Another page of the same list is no variant."""
    return link.subject == page.subject and link.pairs != page.pairs


def is_combination(page_url: str, link_url: str) -> bool:
    """Whether the link keeps a parameter of this page and has at least one more. Other dates do not count."""
    page, link = address(page_url), address(link_url)
    return (
        is_variant(page, link)
        and len(link.pairs) > 1
        and not link.pairs.isdisjoint(page.pairs)
        and len(added_pairs(page, link)) <= MOST_CHANGES
        and not _is_other_month(page_url, link_url)
    )


def _is_other_month(page_url: str, link_url: str) -> bool:
    """A time of day added to an undated page, as in "changes since 09:54", is a filter like any other."""
    here, there = shape(page_url).month, shape(link_url).month
    if there is None or here is not None:
        return there not in (None, here)
    return not any(_MOMENT.search(value) for _, value in address(link_url).pairs - address(page_url).pairs)


def added_pairs(page: UrlAndQuery, link: UrlAndQuery) -> set[Pair]:
    """What the link adds to the page's query, except the time of day, which is new on every page."""
    return {pair for pair in link.pairs - page.pairs if not _MOMENT.search(pair[1])}


def changed_names(page: UrlAndQuery, link: UrlAndQuery) -> set[str]:
    """The parameters that the link adds or alters, or failing that removes."""
    return {name for name, _ in link.pairs - page.pairs or page.pairs - link.pairs}


def is_other_format(page: UrlAndQuery, link: UrlAndQuery) -> bool:
    """As list.csv?sort=name is to list?sort=name."""
    return (
        link.path != page.path
        and page.pairs <= link.pairs
        and _EXTENSION.sub("", link.path) == _EXTENSION.sub("", page.path)
    )


def is_export(page: UrlAndQuery, link: UrlAndQuery) -> bool:
    """As list?sort=name&format=csv is of list?sort=name."""
    return link.subject == page.subject and bool(_formats(link.pairs - page.pairs))


def _formats(pairs: Set[Pair]) -> set[Pair]:
    return {pair for pair in pairs if _FORMAT.fullmatch(pair[1])}


def names_an_item(pairs: Set[Pair]) -> bool:
    return any(_NAMES_AN_ITEM.fullmatch(f"{name}={value}") for name, value in pairs)


def choice_made(page: UrlAndQuery, link: UrlAndQuery) -> str:
    """What one of the page's own controls sets, as "dir=up&sort=name". Empty for any other link."""
    added = link.pairs - page.pairs
    if link.subject != page.subject or len(added) > MOST_CHANGES or link.is_paged:
        return ""
    return "&".join(map("=".join, sorted(added)))[:MAX_LABEL]


def adds_a_filter(page: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Whether the link repeats the page's whole query and adds to it, in this format or another."""
    is_same_list = link.subject == page.subject or is_other_format(page, link)
    return is_same_list and bool(page.pairs) and page.pairs < link.pairs


def is_description(page: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Whether a link to another path spells out this view at length, as one to export or share it does."""
    query = "&".join(map("=".join, link.pairs - page.pairs))
    return link.subject != page.subject and (len(query) > _LONGEST_PLAIN_QUERY or query.count(" ") > 3)


def returns_to(page: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Whether the link carries this page's address, as /login?next=/here does."""
    own = (page.path, page.host + page.path)
    values = (value.partition("?")[0].rpartition("://")[2] for _, value in link.pairs - page.pairs)
    return any(value in own for value in values)


@lru_cache(maxsize=8192)
def names_in(place: UrlAndQuery) -> frozenset[str]:
    """What the path and each value end in. One of these is the name of the page."""
    names = map(_last_name, (place.path, *(value for _, value in place.pairs)))
    return frozenset(name for name in names if len(name) > 2 and not name.isdigit())


def _last_name(path: str) -> str:
    return path.partition("?")[0].rstrip("/").rpartition("/")[2].rpartition(":")[2].replace(" ", "_")


def view_kind(page: UrlAndQuery, link: UrlAndQuery) -> str | None:
    """A name shared by links that do the same to other pages, such as `example.org/*?print=1`.

    None unless the link is a variant with other parameters, not just other values, or names this page in one.
    """
    if link.host != page.host or not link.pairs:
        return None
    if all(_EDITION.fullmatch("=".join(pair)) for pair in link.pairs - page.pairs) and is_variant(page, link):
        return None
    own = names_in(page)
    echoes = {pair for pair in link.pairs if _last_name(pair[1]) in own}
    if link.subject == page.subject:
        if link.pairs <= page.pairs or {name for name, _ in link.pairs} == {name for name, _ in page.pairs}:
            return None
        # Numbered items, as in /ticket/7, are a part of the site with exports of its own.
        folder = _NUMBERED_ITEM.search(page.path)
        place, shown = f"{folder[1]}*" if folder else "/*", link.pairs - page.pairs
        shown = frozenset(_formats(shown)) or shown
    elif echoes or returns_to(page, link):
        place, shown = link.path, link.pairs
    else:
        return None
    return _label(link.host, place, shown, echoes)


def kinds_for_other_pages(link: UrlAndQuery) -> list[str]:
    """The kinds that the link would be of, on the page that one of its values names."""
    pairs = link.pairs if 1 < len(link.pairs) <= _MOST_PAIRS else ()
    labels = (_label(link.host, link.path, link.pairs, {pair}) for pair in pairs)
    return [label for label in labels if _SAYS_WHAT.search(label)]


def variant_kind(link: UrlAndQuery) -> str | None:
    """The kind that the link would be of on its own page without a query, if it may be a view of that."""
    plain = link._replace(pairs=frozenset())
    return view_kind(plain, link) if may_be_view(plain, link) else None


def narrower_kinds(link: UrlAndQuery) -> list[str]:
    """The kinds that the link would be of, on the page that has just one of its parameters."""
    pairs = link.pairs if 2 < len(link.pairs) <= _MOST_PAIRS else ()
    labels = (_label(link.host, "/*", link.pairs - {pair}, set()) for pair in pairs)
    return [label for label in labels if _SAYS_WHAT.search(label)]


def plainer_kinds(page: UrlAndQuery, link: UrlAndQuery) -> list[str]:
    """The kinds that the link would be of, without the parameters that only carry this page's query along."""
    plain = link._replace(pairs=frozenset(pair for pair in link.pairs if not _carries_query(page, pair)))
    if plain.pairs == link.pairs:
        return []
    return [*filter(None, [view_kind(page, plain)]), *kinds_for_other_pages(plain)]


def _carries_query(page: UrlAndQuery, pair: Pair) -> bool:
    """As `back=sort%3Dname` does on a page with `sort=name`."""
    if "=" not in pair[1]:
        return False
    inner = address(f"http://{page.host}/?{pair[1]}")
    return {name for name, _ in inner.pairs} <= {name for name, _ in page.pairs} and (
        page.is_paged if inner.is_paged else not inner.pairs.isdisjoint(page.pairs)
    )


def _label(host: str, path: str, pairs: Set[Pair], echoes: Set[Pair]) -> str:
    spelt = {
        f"{name}={value if (name, value) not in echoes and _WORD_VALUE.fullmatch(value) else '*'}"
        for name, value in pairs
    }
    return f"{host}{_NUMBER.sub('*', path)}?{'&'.join(sorted(spelt))}"[:MAX_LABEL]


def may_be_view(page: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Whether the address alone suggests a view of this page, rather than an item such as ?id=7."""
    if is_other_format(page, link) or returns_to(page, link):
        return True
    return is_variant(page, link) and bool(link.pairs) and not names_an_item(link.pairs - page.pairs)
