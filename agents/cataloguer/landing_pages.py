"""What a landing page says of the documents that it links to."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from hirsel.shared.rules.document_facts import Facts, merged, tidied
from hirsel.shared.rules.document_kinds import file_name, is_document, without_scheme
from hirsel.shared.web.urls import resolve

MAX_LINKS = 20_000
MAX_CAPTION = 3000  # characters; a longer block is more than one link's surroundings
CAPTION_LEVELS = 4

# The names of meta elements, best first: Highwire Press, Dublin Core, PRISM, GOV.UK, Open Graph.
_TITLES = ("citation_title", "dc.title", "eprints.title")
_DATES = (
    *("citation_publication_date", "citation_date", "dc.issued", "dc.date.issued", "dc.date"),
    *("prism.publicationdate", "govuk:first-published-at", "article:published_time", "book:release_date"),
    *("dc.created", "dc.date.created", "date"),
)
_AUTHORS = ("citation_author", "citation_authors", "dc.creator", "eprints.creators_name")
_PUBLISHERS = (
    *("citation_publisher", "citation_technical_report_institution", "citation_dissertation_institution"),
    *("dc.publisher", "govuk:primary-publishing-organisation", "publisher"),
)
_IDENTIFIERS = (
    *("citation_doi", "citation_isbn", "prism.doi", "prism.isbn", "book:isbn"),
    *("dc.identifier", "dc.identifier.doi", "dc.identifier.isbn"),
)
_WORKS = re.compile(r"Article|Report|Book|Thesis|Chapter|CreativeWork|DigitalDocument|Publication")
_FORMAT_NOTE = re.compile(r"[(\[][^()\[\]]*\b(pdf|docx?|xlsx?|od[ts]|[\d.]+ ?[km]i?b)\b[^()\[\]]*[)\]]", re.I)
_EMPTY_WORDS = re.compile(
    r"\b(click|here|download|view|open|read|get|the|this|a|as|in|full|text|more|link|file|document|version"
    r"|now|pdf|word|excel|docx?|xlsx?|[\d.]+ ?[km]i?b)\b|https?://\S+|\W",
    re.IGNORECASE,
)


class LandingPage(Struct, frozen=True):
    declared: Facts = Facts()  # in fields that are made for describing a publication
    apparent: Facts = Facts()  # its heading, its site's name and the like
    subjects: tuple[str, ...] = ()  # the files that it says it describes
    links: dict[str, Facts] = {}  # by URL: a link's own words, and the identifiers beside it


def read_page(url: str, html: str) -> LandingPage:
    tree = LexborHTMLParser(html)
    base = tree.css_first("base[href]")
    url = (base and resolve(base.attributes["href"] or "", url)) or url
    meta = _meta_elements(tree)
    declared = tidied(
        titles=_values(meta, _TITLES),
        dates=_values(meta, _DATES),
        authors=next((meta[name] for name in _AUTHORS if meta[name]), []),
        publishers=_values(meta, _PUBLISHERS),
        identifiers=_values(meta, _IDENTIFIERS),
    )
    declared = merged(declared, *map(_of_work, _works(tree)))
    tree.strip_tags(["script", "style", "template"])
    apparent = tidied(
        titles=meta["og:title"] + [node.text() for tag in ("h1", "title") for node in tree.css(tag)[:3]],
        dates=[node.attributes["datetime"] or "" for node in tree.css("time[datetime]")[:1]],
        authors=meta["author"],
        publishers=meta["og:site_name"],
        text=tree.text(separator=" "),
    )
    subjects = tuple(filter(None, (resolve(each, url) for each in meta["citation_pdf_url"])))
    return LandingPage(declared, apparent, subjects, _links(tree, url))


def describe(urls: Collection[str], file: Facts, page: LandingPage) -> Facts:
    """Merges the file's metadata with the landing page's. `urls` are its URL, then any that redirected to it."""
    link = merged(*(page.links[url] for url in urls if url in page.links))
    name = Facts(title=file_name(next(iter(urls))))
    if _is_about(page, urls):
        return merged(page.declared, file, link, page.apparent, name)
    # A page of many documents shares its publisher with them, and perhaps its date, but not its title.
    publisher, date = Facts(publisher=page.declared.publisher), Facts(date=page.declared.date)
    return merged(publisher, file, link, date, Facts(publisher=page.apparent.publisher), name)


def _is_about(page: LandingPage, urls: Collection[str]) -> bool:
    own = set(map(without_scheme, urls))
    if page.subjects:
        return not own.isdisjoint(map(without_scheme, page.subjects))
    # Downloads with no file extension, such as /get?id=7, are recognised by having this URL's shape.
    shapes = set(map(_shape, own))
    others = (link for link in map(without_scheme, page.links) if link not in own)
    return not any(is_document(link, None) or _shape(link) in shapes for link in others)


def _shape(url: str) -> str:
    path, mark, _ = url.partition("?")
    return re.sub(r"\d+", "0", path) + mark


def _meta_elements(tree: LexborHTMLParser) -> defaultdict[str, list[str]]:
    meta = defaultdict(list)
    for node in tree.css("meta[content]"):
        name = (node.attributes.get("name") or node.attributes.get("property") or "").strip().lower()
        meta[re.sub(r"^dc(terms)?[.:]", "dc.", name)].append(node.attributes["content"] or "")
    return meta


def _values(meta: defaultdict[str, list[str]], names: tuple[str, ...]) -> list[str]:
    return [value for name in names for value in meta[name]]


def _works(tree: LexborHTMLParser) -> Iterator[dict[str, Any]]:
    """The publications in the page's JSON-LD."""
    for script in tree.css('script[type="application/ld+json"]'):
        with suppress(ValueError, RecursionError):
            for top in _objects(json.loads(script.text(), strict=False)):
                for item in (top, *_objects(top.get("@graph")), *_objects(top.get("mainEntity"))):
                    if _WORKS.search(str(item.get("@type"))):
                        yield item


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _of_work(work: dict[str, Any]) -> Facts:
    def texts(*keys: str) -> list[str]:
        values = [work.get(key) for key in keys]
        items = [item for value in values for item in (value if isinstance(value, list) else [value])]
        named = [item.get("value") or item.get("name") if isinstance(item, dict) else item for item in items]
        return [each for each in named if isinstance(each, str)]

    return tidied(
        titles=texts("headline", "name"),
        dates=texts("datePublished", "dateCreated"),
        authors=texts("author"),
        publishers=texts("publisher"),
        identifiers=texts("isbn", "identifier", "sameAs"),
    )


def _links(tree: LexborHTMLParser, base: str) -> dict[str, Facts]:
    anchors = [
        (url, node)
        for node in tree.css("a[href]")[:MAX_LINKS]
        if (url := resolve(node.attributes["href"] or "", base))
    ]
    documents_in: defaultdict[int, set[str]] = defaultdict(set)
    for url, node in anchors:
        if is_document(url, None):
            for block in _blocks_around(node):
                documents_in[block.mem_id].add(url)
    links: dict[str, Facts] = {}
    for url, node in anchors:
        own = [block for block in _blocks_around(node) if documents_in.get(block.mem_id) == {url}]
        captions = [text for block in own if len(text := block.text(separator=" ")) <= MAX_CAPTION]
        words = (node.text(separator=" "), node.attributes.get("title") or "")
        facts = tidied(titles=filter(None, map(_as_title, words)), text=" ".join(captions))
        links[url] = merged(links[url], facts) if url in links else facts
    return links


def _blocks_around(node: LexborNode) -> Iterator[LexborNode]:
    def ancestors(inner: LexborNode) -> Iterator[LexborNode]:
        while (outer := inner.parent) is not None and outer.tag != "body":
            yield (inner := outer)

    return islice(ancestors(node), CAPTION_LEVELS)


def _as_title(words: str) -> str | None:
    """A link's text as a title, without any `(PDF, 2 MB)`. Text that only invites a click is no title."""
    title = _FORMAT_NOTE.sub("", " ".join(words[:MAX_CAPTION].split()))
    return title if _EMPTY_WORDS.sub("", title) else None
