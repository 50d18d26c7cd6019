"""A fast path that reads a filtered page without the HTML parser, if no tag's meaning depends on its context."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache

from hirsel.shared.web.links.elements import URL_ATTRIBUTES, add_attributes, add_css
from hirsel.shared.web.links.found import Hop, References
from hirsel.shared.web.links.tag_filter import Token, is_idle, reference_of

_MAX_REMEMBERED_LENGTH = 1000
_SPACE = r"[ \t\n\f]"
# No character reference but &amp;, and no carriage return, so that a value is as it is written.
_TEXT = r"[^{0}&\r]*+(?:&(?:amp;|[a-zA-Z0-9]++=)[^{0}&\r]*+)*+"
_VALUE = f""""({_TEXT.format('"')})"|'({_TEXT.format("'")})'|([\\w.:-]++)(?![^ >])"""
_ATTRIBUTE = re.compile(rf"{_SPACE}++([a-z][a-z0-9:_-]*+)(?:=(?:{_VALUE}))?+")
_START_TAG = re.compile(rf"<([a-z][a-z0-9]*+)((?:{_ATTRIBUTE.pattern})*+){_SPACE}*+/?>")
_TITLE = re.compile(r'<title(?: (?:xmlns|lang|id)[\w:]*+="[^"]*+")*+>(.*)</title>', re.DOTALL)

_CHANGE_THE_REST = frozenset({"base", "select", "svg", "template", "title", "video"})
# The parser drops or renames none of these.
_STEADY = frozenset({"a", "area", "div", "iframe", "img", "input", "link", "meta", "script", "span", "style"})

Named = tuple[tuple[str, Hop], ...]


def read_plainly(tokens: Iterable[Token]) -> tuple[References, str] | None:
    """The references and the title as written, or None if the page needs the parser."""
    references, title = References(), ""
    hops, link = references.hops, Hop.LINK
    for token in dict.fromkeys(tokens):
        if token[0] != "<":
            hops.setdefault(reference_of(token), link)
        elif token[1] == "t" and (whole := _TITLE.fullmatch(token)):
            title = title or html.unescape(whole[1]).strip()
        else:
            named = _remembered(token) if len(token) <= _MAX_REMEMBERED_LENGTH else _named_by(token)
            if named is None:
                return None
            for reference, hop in named:
                references.add(reference, hop)
    return references, title


def _named_by(element: str) -> Named | None:
    """The references in a tag (with its content, if that is raw text), or None if it needs the parser."""
    if element[1] == "/" or is_idle(element):
        return ()
    start = _START_TAG.match(element)
    if not start or start[1] in _CHANGE_THE_REST or ".m3u8" in element or ".mpd" in element:
        return None
    tag, pairs = start[1], _ATTRIBUTE.findall(start[2])
    attributes = {name: "".join(value).replace("&amp;", "&") for name, *value in pairs}
    is_refresh = attributes.get("http-equiv", "").strip().lower() == "refresh"
    if len(attributes) < len(pairs) or "srcdoc" in attributes or is_refresh:
        return None
    if not ("href" in attributes or "src" in attributes or "(" in attributes.get("style", "")):
        if URL_ATTRIBUTES.intersection(attributes) - {"style"} or tag == "param":
            return None
        if tag not in ("meta", "style"):
            return ()
    if tag not in _STEADY:
        return None
    references = References()
    add_attributes(references, tag, attributes)
    if tag == "style":
        add_css(references, element[start.end() : -len("</style>")])
    return tuple(references.hops.items())


_remembered = lru_cache(maxsize=4096)(_named_by)  # a site's pages repeat most of their elements
