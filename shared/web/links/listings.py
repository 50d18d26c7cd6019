"""The URLs in sitemaps, feeds and web app manifests."""

import html.entities
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from hirsel.shared.web.links.found import MAX_LINKS, Hop, References
from hirsel.shared.web.urls import resolve

MAX_XML_DEPTH = 64
_STEP = 2**18

_ABSOLUTE = re.compile(r"https?://[^<>\n]+", re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]+")
_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(\w+;)?", re.DOTALL
)
_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_UNKNOWN_ENTITY = "\ufdd0"  # a noncharacter, so no document has it

# By the local names of parent and element: namespaces are too often wrong to be relied on.
_SITEMAP_TEXT = {
    ("url", "loc"): Hop.LISTED,
    ("urlset", "url"): Hop.LISTED,
    ("sitemap", "loc"): Hop.SITEMAP,
    ("sitemapindex", "sitemap"): Hop.SITEMAP,
    ("image", "loc"): Hop.EMBED,
    ("video", "thumbnail_loc"): Hop.EMBED,
    ("video", "content_loc"): Hop.EMBED,
    ("video", "player_loc"): Hop.EMBED,
}
_FEED_TEXT = {
    ("item", "link"): Hop.LINK,
    ("channel", "link"): Hop.LINK,
    ("image", "url"): Hop.EMBED,
    ("feed", "icon"): Hop.EMBED,
    ("feed", "logo"): Hop.EMBED,
}
_FEED_MEDIA = {
    "enclosure": ("url", "resource"),
    "content": ("url", "src"),
    "thumbnail": ("url",),
    "image": ("href",),
}
_FEED_RELATIONS = {
    "alternate": Hop.LINK,
    "next": Hop.LINK,
    "prev-archive": Hop.LINK,
    "related": Hop.LINK,
    "enclosure": Hop.EMBED,
}


def add_text_sitemap(references: References, text: str) -> None:
    for line in _LINE.finditer(text):
        if len(references.hops) > MAX_LINKS:
            return
        if _ABSOLUTE.fullmatch(line[0].strip()):
            references.add(line[0].strip(), Hop.LISTED)


def add_manifest(references: References, text: str) -> None:
    manifest = _from_json(text)
    images = [*_objects(manifest, "icons"), *_objects(manifest, "screenshots")]
    images += [icon for shortcut in _objects(manifest, "shortcuts") for icon in _objects(shortcut, "icons")]
    for image in images:
        _add_members(references, image, Hop.EMBED, "src")


def add_json_feed(references: References, text: str) -> None:
    feed = _from_json(text)
    _add_members(references, feed, Hop.LINK, "home_page_url", "next_url")
    _add_members(references, feed, Hop.EMBED, "icon", "favicon")
    for item in _objects(feed, "items"):
        _add_members(references, item, Hop.LINK, "url", "external_url")
        _add_members(references, item, Hop.EMBED, "image", "banner_image")
        for attachment in _objects(item, "attachments"):
            _add_members(references, attachment, Hop.EMBED, "url")


def _from_json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _add_members(references: References, parent: object, hop: Hop, *keys: str) -> None:
    for key in keys:
        if isinstance(parent, dict) and isinstance(reference := parent.get(key), str):
            references.add(reference, hop)


def _objects(parent: object, key: str) -> Iterator[dict[str, Any]]:
    members = parent.get(key) if isinstance(parent, dict) else None
    if isinstance(members, list):
        yield from (member for member in members if isinstance(member, dict))


def add_xml_listing(references: References, xml: str, url: str, *, is_feed: bool) -> bool:
    """Adds the URLs in an XML sitemap or feed. Returns False if it is nested too deep to read to the end.

    `xml` starts at the root element. With the DOCTYPE left out, no entity can be expanded or loaded.
    """
    from lxml import etree

    listing = (_Feed if is_feed else _Sitemap)(references, url)
    parser = etree.XMLParser(target=listing, recover=True, resolve_entities=False, no_network=True)
    xml = _AMPERSAND.sub(_mend_ampersand, _ILLEGAL_IN_XML.sub("", xml))
    # Never close the parser: that would complete a truncated element, and so yield half a URL.
    for position in range(0, len(xml), _STEP):
        if len(references.hops) > MAX_LINKS or listing.depth > MAX_XML_DEPTH:
            return listing.depth <= MAX_XML_DEPTH
        parser.feed(xml[position : position + _STEP].encode("utf-8", "replace"))
    return True


def _mend_ampersand(found: re.Match[str]) -> str:
    """Many sitemaps leave the ampersands of a query bare."""
    if not found[0].startswith("&"):
        return found[0]
    if not found[1]:
        return "&amp;"
    return html.escape(html.entities.html5.get(found[1], _UNKNOWN_ENTITY))


def _local(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2].lower()


class _Listing(ABC):
    """Receives the events of lxml's parser, so that no tree is built."""

    def __init__(self, references: References, url: str) -> None:
        self._references = references
        self._names = [""]
        self._bases = [url]
        self._text: list[str] = []

    @property
    def depth(self) -> int:
        return len(self._names)

    def start(self, tag: str, attrib: Mapping[str, str]) -> None:
        # When it resolves no entities, libxml2 hands over an attribute's ampersands still escaped.
        attributes = {_local(name): value.replace("&#38;", "&") for name, value in attrib.items()}
        base = self._bases[-1]
        self._bases.append((resolve(attributes["base"], base) or base) if "base" in attributes else base)
        self._names.append(_local(tag))
        self._text.clear()
        self._opened(self._names[-1], attributes)

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        if len(self._names) > 1:
            self._closed(self._names[-2], self._names[-1], "".join(self._text).strip())
            del self._names[-1], self._bases[-1], self._text[:]

    def close(self) -> None:
        self._text.clear()

    def _add(self, reference: str | None, hop: Hop | None) -> None:
        if reference and hop and _UNKNOWN_ENTITY not in reference:
            is_rebased = self._bases[-1] != self._bases[0]
            self._references.add(resolve(reference, self._bases[-1]) if is_rebased else reference, hop)

    @abstractmethod
    def _opened(self, name: str, attributes: dict[str, str]) -> None: ...

    @abstractmethod
    def _closed(self, parent: str, name: str, text: str) -> None: ...


class _Sitemap(_Listing):
    def _opened(self, name: str, attributes: dict[str, str]) -> None:
        if name == "link" and attributes.get("rel") == "alternate":
            self._add(attributes.get("href"), Hop.LISTED)

    def _closed(self, parent: str, name: str, text: str) -> None:
        if name.endswith("loc") or _ABSOLUTE.fullmatch(text):
            self._add(text, _SITEMAP_TEXT.get((parent, name)))


class _Feed(_Listing):
    _has_link = False
    _guid_is_link = True
    _guid: str | None = None

    def _opened(self, name: str, attributes: dict[str, str]) -> None:
        if name == "item":
            self._has_link, self._guid = False, None
        elif name == "guid":
            self._guid_is_link = attributes.get("ispermalink", "true").lower() != "false"
        elif name == "link":
            self._add(attributes.get("href"), _FEED_RELATIONS.get(attributes.get("rel", "alternate")))
        for attribute in _FEED_MEDIA.get(name, ()):
            self._add(attributes.get(attribute), Hop.EMBED)

    def _closed(self, parent: str, name: str, text: str) -> None:
        self._add(text, _FEED_TEXT.get((parent, name)))
        if name == "link" and text:
            self._has_link = True
        elif name == "guid" and _ABSOLUTE.fullmatch(text):
            self._guid = text
        elif name == "item" and (self._guid_is_link or not self._has_link):
            self._add(self._guid, Hop.LINK)
