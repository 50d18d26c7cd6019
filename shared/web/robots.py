"""robots.txt by RFC 9309.

Protego matches paths against rules. Groups are formed and chosen here, because Protego ends a group at any
extension line and applies the group for "hir" to "hirsel".
"""

import codecs
import math
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote, unquote_to_bytes

from protego import Protego

from hirsel.shared.web.urls import resolve

MAX_ROBOTS_BYTES = 512 * 1024

_FIELDS = {
    "agent": r"use[rg][-_ ]?agent",
    "allow": r"allow",
    "disallow": r"d[ie]ss?all?[oa]w|diasllow",
    "delay": r"crawl[-_ ]?delay",
    "sitemap": r"site-?maps?",
}
_ANY_FIELD = "|".join(f"(?P<{name}>{spellings})" for name, spellings in _FIELDS.items())
_FIELD = re.compile(rf"(?:{_ANY_FIELD})(?:\s*+:|\s|$)", re.IGNORECASE)
_BARE_SITEMAP = re.compile(r"https?://(?=\S*sitemap)\S+", re.IGNORECASE)
_BYTE_ORDER_MARK = re.compile(b"^\xef(?:\xbb\xbf?)?")  # editors have been known to leave half of one
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")

# What word processors and web pages leave in pasted text: spaces of every width, and marks that show nothing.
_SPACES = " \t\v\f\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_MARKS = "\xad\u061c\u180e\ufeff" + "".join(
    map(chr, [*range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x206A)])
)
# A no-break space in Latin-1, encoded twice or in HTML; a byte-order mark encoded twice.
_MISCODED = ("%A0", "\xc2\xa0", "&nbsp;", "\xef\xbb\xbf")
_BLANKS = re.compile(f"(?:{'|'.join(_MISCODED)}|[\\s{_MARKS}])*+")
# For searching a reversed value. An %A0 after another high byte, as in %C3%A0, is part of a letter.
_BLANKS_BACKWARDS = re.compile(f"(?:0A%(?![0-9A-F][89A-F]%(?<!0A%))|\xa0\xc2|;psbn&|[\\s{_MARKS}])*+")
_AS_TYPED = str.maketrans(
    dict.fromkeys(_SPACES, " ") | dict.fromkeys(_MARKS, "") | dict.fromkeys("\u2010\u2011\u2013", "-")
)
_COLON = re.compile("[:\uff1a]")

_CONTACT = re.compile(r"(?<![^\s(;,])(?:\+|https?:|www\.|[^\s();,@]*+@)[^\s();,]*")
_PRODUCT_BOUNDARY = re.compile(r"[();,]|/[^\s();,]*")
_PRODUCT = re.compile(r"[\w-]+(?:\.[\w-]+)*")
# Words that appear in almost every User-Agent header, and so identify no crawler.
_BOILERPLATE = re.compile(
    "mozilla|compatible|applewebkit|khtml|like|gecko|chrome|safari|firefox|version|mobile|msie"
    "|windows|win64|x11|x64|linux|android|macintosh|intel|rv|u"
)

_ESCAPES_PROTEGO_BLURS = re.compile(r"(?:%[89A-F][0-9A-F])+|%3F|%24", re.IGNORECASE)


def robots_text(body: bytes) -> str:
    """The text of a robots.txt, fit to store. Bytes that are not UTF-8 become percent-escapes."""
    head = body[:MAX_ROBOTS_BYTES]
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = head.decode("utf-16", "replace")
    else:
        text = _BYTE_ORDER_MARK.sub(b"", head).decode("utf-8", "surrogateescape")
        text = _UNDECODED_BYTE.sub(lambda byte: f"%{ord(byte[0]) - 0xDC00:02X}", text)
    if len(body) > MAX_ROBOTS_BYTES:
        # Drop the last, partial line: "Disallow: /a" cut to "Disallow: /" would forbid the whole site.
        text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1]
    return text.replace("\0", "")


class Robots:
    """The rules of one robots.txt. `user_agent` is always a whole User-Agent header."""

    def __init__(self, text: str) -> None:
        self._groups: list[list[str]] = []
        self._groups_of: dict[str, set[int]] = {}
        self._delays: dict[str, float] = {}
        self._sitemaps: list[str] = []
        self._matchers: dict[tuple[str, bool], Protego] = {}
        self._read(text)

    def allows(self, url: str, user_agent: str) -> bool:
        if not self._groups:
            return True
        key = self._name_for(user_agent), "index.html" in url
        if key not in self._matchers:
            self._matchers[key] = self._matcher(*key)
        # Use a dummy host: the real one does not matter, and urllib rejects some that browsers accept.
        target = url.partition("://")[2].partition("/")[2]
        return self._matchers[key].can_fetch(f"http://host/{_keep_distinct(target)}", "*")

    def crawl_delay(self, user_agent: str) -> float | None:
        return self._delays.get(self._name_for(user_agent))

    def sitemaps(self, robots_url: str) -> list[str]:
        urls = (resolve(reference, robots_url) for reference in self._sitemaps)
        return list(dict.fromkeys(url for url in urls if url))

    def _read(self, text: str) -> None:
        # Only a rule ends a group's list of agents, but a Crawl-delay applies just to the agents directly above it.
        latest_agents: set[str] = set()
        delayed_runs: list[tuple[set[str], list[float]]] = []
        previous, has_rules = "", True
        for field, value in _records(text):
            if field == "sitemap":
                self._sitemaps += [value] if value else []
                continue
            if field == "agent":
                if has_rules:
                    self._groups.append([])
                    has_rules = False
                if previous != "agent":
                    latest_agents = set()
                    delayed_runs.append((latest_agents, []))
                name = _group_name(value)
                latest_agents.add(name)
                self._groups_of.setdefault(name, set()).add(len(self._groups) - 1)
            elif self._groups and field == "delay":
                delayed_runs[-1][1].extend(_seconds(value))
            elif self._groups:
                has_rules = True
                self._groups[-1] += [f"{field}: {_pattern(value)}"] if value else []
            previous = field
        for agents, delays in delayed_runs:
            if delays:
                self._slow_down(agents, max(delays))

    def _slow_down(self, agents: set[str], delay: float) -> None:
        for name in agents:
            self._delays[name] = max(delay, self._delays.get(name, 0.0))

    def _name_for(self, user_agent: str) -> str:
        return next((name for name in _products(user_agent) if name in self._groups_of), "*")

    def _matcher(self, name: str, for_index_pages: bool) -> Protego:
        rules = [rule for group in self._groups_of.get(name, ()) for rule in self._groups[group]]
        if not for_index_pages:
            # Protego, like Google, would take "Allow: /a/index.html" to allow "/a/" too.
            rules = [
                rule for rule in rules if not (rule.startswith("allow") and rule.endswith("/index.html"))
            ]
        return Protego.parse("\n".join(["user-agent: *", *rules]))


def _records(text: str) -> Iterator[tuple[str, str]]:
    for raw_line in re.split("[\r\n\x85\u2028\u2029]+", text):
        line = _with_plain_name(_trimmed(raw_line.partition("#")[0]))
        if field := _FIELD.match(line):
            yield str(field.lastgroup), _trimmed(line[field.end() :])
        elif _BARE_SITEMAP.fullmatch(line):
            yield "sitemap", line


def _trimmed(text: str) -> str:
    """Strips spaces and invisible marks from the ends only: inside a path they are significant."""
    start, end = _BLANKS.match(text), _BLANKS_BACKWARDS.match(text[::-1])
    return text[start.end() if start else 0 : len(text) - (end.end() if end else 0)]


def _with_plain_name(line: str) -> str:
    name, *value = _COLON.split(line, maxsplit=1)
    before_path, slash, path = name.partition("/")  # the colon may be missing
    for blank in _MISCODED:
        before_path = before_path.replace(blank, " ")
    if slash:
        return before_path.translate(_AS_TYPED) + line[len(name) - len(path) - 1 :]
    return ":".join([before_path.translate(_AS_TYPED), *value])


@lru_cache(maxsize=256)
def _products(user_agent: str) -> tuple[str, ...]:
    """The product names in a User-Agent header, without versions and contact addresses."""
    phrases = _PRODUCT_BOUNDARY.split(_CONTACT.sub(";", user_agent[:1024].lower()))
    words = (_PRODUCT.match(phrase.strip()) for phrase in phrases)
    return tuple(word[0] for word in words if word and not _BOILERPLATE.fullmatch(word[0]))


def _group_name(value: str) -> str:
    value = value[:1024].replace("%A0", " ").translate(_AS_TYPED)
    if value.split(maxsplit=1)[:1] == ["*"]:
        return "*"
    return next(iter(_products(value.lstrip("*"))), "")


def _seconds(value: str) -> Iterator[float]:
    with suppress(ValueError):
        seconds = float(value.replace(",", "."))
        if math.isfinite(seconds) and seconds >= 0:
            yield seconds


def _pattern(value: str) -> str:
    path = value.removesuffix("$")
    return _keep_distinct(quote(path, string.punctuation, errors="replace")) + value[len(path) :]


def _keep_distinct(path: str) -> str:
    """Re-encodes what Protego would confuse: %3F with ?, a literal $ with the anchor, and non-UTF-8 bytes."""
    return _ESCAPES_PROTEGO_BLURS.sub(_respell, path.replace("$", "%24"))


def _respell(escapes: re.Match[str]) -> str:
    octets = unquote_to_bytes(escapes[0])
    if not octets.isascii() and "\ufffd" not in octets.decode("utf-8", "replace"):
        return escapes[0]
    return "".join(f"%01{octet:02X}" for octet in octets)
