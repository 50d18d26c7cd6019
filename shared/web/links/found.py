"""What a response leads to, and how references become that."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import Literal

import msgspec

from hirsel.shared.web.urls import resolve
from hirsel.shared.web.video.stream import Stream

MAX_LINKS = 200_000
MAX_LINK_CHARACTERS = 32 * 2**20  # a long base makes a long URL of every short reference
_MAX_CACHED_LENGTH = 300


class Hop(StrEnum):
    LINK = "L"
    EMBED = "E"
    REDIRECT = "R"
    SITEMAP = "M"  # a sitemap file named by an index
    LISTED = "I"  # a URL listed in a sitemap
    # No page names these. They end in M since they are read as any sitemap is.
    SEEDS_SITEMAP = "SM"  # one named by a seed that is itself an index
    GUESS = "XM"  # /sitemap.xml


Kind = Literal["html", "css", "svg", "sitemap", "feed", "stream", "other"]

_STRENGTH = {Hop.LISTED: 0, Hop.LINK: 1, Hop.SITEMAP: 2, Hop.EMBED: 3, Hop.REDIRECT: 4}
_BLANKS = "".join(map(chr, range(0x21)))
_PATHLESS = re.compile(r"(?:https?:)?(?:\?|$)|[^\t\n\r]{0,6}[\t\n\r]", re.IGNORECASE)
_PLAIN_PATH = re.compile(r"(?:[\w~-][\w.~-]*+/?)++", re.ASCII)  # which resolving only appends
_MEANT_FOR_HTTP = re.compile(r"https?:|(?![a-z][a-z0-9+.-]*:)", re.IGNORECASE)


class Found(msgspec.Struct):
    links: dict[str, Hop] = {}  # in document order
    kind: Kind = "other"
    title: str | None = None
    text: str = ""
    script_text: str = ""  # the phrases in its inline scripts, if its text was wanted
    drawings: list[str] = []  # likewise, the outlines of its inline drawings
    notes: list[str] = []
    videos: list[str] = []  # those of the links that a page would play
    refresh: str | None = None  # as written: where the page sends its reader within a minute
    login_form: str | None = None  # its look, if it is a short page that asks for a password
    stream: Stream | None = None  # if it is a video's manifest

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


class References:
    """The references of one document as written, each with its strongest hop, until the base is known."""

    def __init__(self) -> None:
        self.hops: dict[str, Hop] = {}

    def add(self, reference: str | None, hop: Hop) -> None:
        if reference is None:
            return
        reference = reference.partition("#")[0]
        known = self.hops.get(reference)
        if known is None or (known is not hop and _STRENGTH[hop] > _STRENGTH[known]):
            self.hops[reference] = hop

    def add_links(self, references: list[str]) -> None:
        """They have no fragments. No hop that a page can give is weaker than a link."""
        hops, link = self.hops, Hop.LINK
        for reference in references:
            hops.setdefault(reference, link)

    def resolve_into(self, found: Found, url: str, base: str | None = None, encoding: str = "utf-8") -> None:
        """Add them to `found`. `url` is the document's own; `base` is given where it is another."""
        base = base or url
        directory = base[: base.partition("?")[0].rfind("/") + 1]
        room = _MAX_CACHED_LENGTH - len(directory)
        links = found.links
        characters = sum(map(len, links))
        for reference, hop in self.hops.items():
            link = _resolve_in_directory(reference, directory, encoding) if len(reference) < room else ""
            if link == "":
                # src="" and url(#id) load nothing, and href="#top" stays on the page.
                if not reference.strip(_BLANKS) and (hop is Hop.EMBED or base == url):
                    continue
                link = resolve(reference, base, encoding)
            if link is None:
                if _MEANT_FOR_HTTP.match(reference.lstrip(_BLANKS)):
                    found.note("bad-links")
            elif (known := links.get(link)) is None:
                characters += len(link)
                if len(links) >= MAX_LINKS or characters > MAX_LINK_CHARACTERS:
                    found.note("link-limit")
                    return
                links[link] = hop
            elif _STRENGTH[hop] > _STRENGTH[known]:
                links[link] = hop


_resolved = lru_cache(maxsize=256)(resolve)


@lru_cache(maxsize=16384)
def _resolve_in_directory(reference: str, directory: str, encoding: str) -> str | None:
    """What all pages of a directory resolve it to; "" if that may depend on the page."""
    if _PLAIN_PATH.fullmatch(reference) and (root := _resolved(directory)):
        return root + reference
    if _PATHLESS.match(reference.strip(_BLANKS)):
        return ""
    return resolve(reference, directory, encoding)
