"""The result of link extraction, and the resolving of a document's references into URLs."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import Literal

import msgspec

from hirsel.shared.web.urls import resolve
from hirsel.shared.web.video.stream import Stream
from hirsel.shared.web.viewers.contents import ViewerContents

MAX_LINKS = 200_000
MAX_GUESSES = 10_000
MAX_LINK_CHARACTERS = 32 * 2**20  # in total: a long base URL makes every short reference long
ROOTED = ("/", "http://", "https://")  # how a reference starts if its page's path plays no part
_MAX_CACHED_LENGTH = 300


class Hop(StrEnum):
    LINK = "L"
    EMBED = "E"
    REDIRECT = "R"
    SITEMAP = "M"  # a sitemap file named by an index
    LISTED = "I"  # a URL listed in a sitemap
    # These two are assigned by Hirsel, not found in pages. They end in M so that they are read as sitemaps.
    SEEDS_SITEMAP = "SM"  # a sitemap named by a seed that is a sitemap index
    GUESS = "XM"  # /sitemap.xml
    # An X before the last letter marks a guess: see rules/guesses.py.
    GUESSED_LINK = "XL"
    GUESSED_EMBED = "XE"
    TILE = "TXE"  # inferred from a viewer's grid, where many in a row may be missing
    ICON = "FXE"  # /favicon.ico


Kind = Literal["html", "css", "svg", "sitemap", "feed", "stream", "other"]

_STRENGTH = {Hop.LISTED: 0, Hop.LINK: 1, Hop.SITEMAP: 2, Hop.EMBED: 3, Hop.REDIRECT: 4}
_BLANKS = "".join(map(chr, range(0x21)))
_PATHLESS = re.compile(r"(?:https?:)?(?:\?|$)|[^\t\n\r]{0,6}[\t\n\r]", re.IGNORECASE)
_PLAIN_PATH = re.compile(r"(?:[\w~-][\w.~-]*+/?)++", re.ASCII)  # resolved by appending it
_MEANT_FOR_HTTP = re.compile(r"https?:|(?![a-z][a-z0-9+.-]*:)", re.IGNORECASE)


class Found(msgspec.Struct):
    links: dict[str, Hop] = {}  # in document order
    guesses: dict[str, Hop] = {}  # addresses that are not links, and may be none at all
    has_more_guesses: bool = False  # a limit ended the reading while it was still finding them
    labels: dict[str, str] = {}  # the words on the controls that name some of those
    pdf: bytes = b""  # if it is one; its links are read in a sandbox
    kind: Kind = "other"
    title: str | None = None
    text: str = ""
    script_text: str = ""  # the phrases in its inline scripts, if its text was wanted
    drawings: list[str] = []  # the path data of its inline SVG, likewise
    notes: list[str] = []
    videos: list[str] = []  # the links that are videos
    refresh: str | None = None  # the target of a refresh within a minute, unresolved
    login_form: str | None = None  # a hash of a short page that asks for a password
    stream: Stream | None = None  # if it is a video's manifest
    viewer: ViewerContents | None = None  # if it is an image viewer's manifest or descriptor

    def guess(self, url: str, hop: Hop) -> bool:
        """Whether it was added."""
        if url in self.links or url in self.guesses:
            return False
        if len(self.guesses) >= MAX_GUESSES:
            self.has_more_guesses = True
            return False
        self.guesses[url] = hop
        return True

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


class References:
    """Collects a document's unresolved references, each with its strongest hop, until the base URL is known."""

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
        """Fast path for links without fragments. A known reference keeps its hop, as none in a page is weaker."""
        hops, link = self.hops, Hop.LINK
        for reference in references:
            hops.setdefault(reference, link)

    def resolve_into(self, found: Found, url: str, base: str | None = None, encoding: str = "utf-8") -> None:
        """Resolves the references into `found`. `url` is the document's, and `base` that of its <base>, if any."""
        if not self.hops:
            return
        base = base or url
        directory = base[: base.partition("?")[0].rfind("/") + 1]
        # Menus mostly name pages in full or from the root, and so are the same in every directory.
        root = directory[: directory.find("/", 8) + 1] or directory
        room = _MAX_CACHED_LENGTH - len(directory)
        links = found.links
        characters = sum(map(len, links))
        for reference, hop in self.hops.items():
            start = root if reference.startswith(ROOTED) else directory
            link = _resolve_in_directory(reference, start, encoding) if len(reference) < room else ""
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
    """Resolves a reference against a directory, so that its pages share the cache. "" if the page matters."""
    if _PLAIN_PATH.fullmatch(reference) and (root := _resolved(directory)):
        return root + reference
    if _PATHLESS.match(reference.strip(_BLANKS)):
        return ""
    return resolve(reference, directory, encoding)
