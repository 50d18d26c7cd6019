"""The guesses of a page: in its scripts, its attributes, its menus and its conditional comments."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from hirsel.shared.web.links.charset import PageSource
from hirsel.shared.web.links.elements import add_element
from hirsel.shared.web.links.found import MAX_GUESSES, Found, Hop, References
from hirsel.shared.web.links.guesses.attributes import attributes_of, mentions_among
from hirsel.shared.web.links.guesses.menus import MAX_MENUS, menu_references
from hirsel.shared.web.links.guesses.strings import Mention, mentions_in
from hirsel.shared.web.links.tag_filter import Token
from hirsel.shared.web.urls import cdx_key, resolve

MAX_CODE_LENGTH = 8 * 2**20
_MOST_ELEMENTS = 50_000
_MOST_LABELS = 200
_MAX_REMEMBERED_LENGTH = 8192
_MAX_LONG_LENGTH = 2**18

_VALUE = r"""\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>"']*+)"""
_ATTRIBUTES = rf"""(?:[\s/]*+[^\s/<>="']++(?:{_VALUE})?+){{0,100}}+[\s/]*+>"""
_TELLING = r"""data-|on[a-z]|flashvars|[^\s/<>="']++\s*+=\s*+["']?+(?:[{\[]|\s*+javascript:)"""
_ELEMENT = re.compile(
    rf"""<(?:!--(?P<comment>.*?)(?:-->|\Z)
        |(?P<script>script(?=[\s>]){_ATTRIBUTES})(?P<code>(?:[^<]++|<(?!/script))*+)
        |(?:textarea|xmp|style)(?=[\s>])(?:[^<]++|<(?!/(?:textarea|xmp|style)))*+
        |(?P<tag>(?:param(?=\s)|[a-z][^\s/<>]*+(?:\s++(?!{_TELLING})[^\s/<>="']++(?:{_VALUE})?+){{0,100}}+\s++
                 (?={_TELLING})){_ATTRIBUTES}))""",
    re.ASCII | re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_ANY_TAG = re.compile(rf"<([a-zA-Z][\w-]*+){_ATTRIBUTES}")
_LABEL = re.compile(r"(?:\s*+<(?!/(?:a|button)\b)[^<>]*+>){0,5}+([^<]{0,100})")
# The commonest elements, which hold no guess.
_ORDINARY = re.compile(
    r"<(?:a|link|meta|img|title)(?: (?:href|src|rel|name|content|title|alt|class|type|accesskey|xmlns(?::\w++)?)="
    r"""(?:"[^"({]*+"|'[^'({]*+'))*+ ?/?>"""
)
_GUESSED = {Hop.EMBED: Hop.GUESSED_EMBED, Hop.LINK: Hop.GUESSED_LINK}


def add_page_guesses(
    found: Found, url: str, base: str | None, page: PageSource, tokens: list[Token] | None
) -> None:
    """Call it once the page's links are in `found`. `tokens` are what the tag filter kept, if it ran."""
    mentions: dict[str, Hop] = {}
    labels: dict[str, str] = {}
    encoding, room = page.encoding, _MOST_ELEMENTS
    menus = MAX_MENUS if tokens is None else 0
    for element in (each[0] for each in _ELEMENT.finditer(page.text)) if tokens is None else tokens:
        if element[0] != "<":
            continue
        named = _remembered(element) if len(element) <= _MAX_REMEMBERED_LENGTH else _named_by_long(element)
        if named is None:
            continue
        if (room := room - 1) < 0:
            break
        menus += element[1:7].lower() == "select"
        for reference, hop, _ in named:
            mentions.setdefault(reference, hop)
            if hop is Hop.GUESSED_LINK and len(labels) < _MOST_LABELS and reference not in labels:
                labels[reference] = _label_of(element, page.text)
        if len(mentions) > MAX_GUESSES:
            found.has_more_guesses = True
            break
    choices, has_more = menu_references(page.text, encoding, menus) if menus else ([], False)
    found.has_more_guesses |= has_more
    # A form escapes characters that a link need not. Replay takes the two for one address.
    is_escaped = any("%" in reference for reference, _ in choices)
    linked = {cdx_key(link) for link in found.links if "?" in link} if is_escaped else ()
    for reference, label in choices:
        if linked and (link := resolve(reference, base or url, encoding)) and cdx_key(link) in linked:
            continue
        mentions.setdefault(reference, Hop.GUESSED_LINK)
        labels[reference] = label
    for reference, hop in mentions.items():
        link = resolve(reference, base or url, encoding)
        if link and link != url and found.guess(link, hop) and labels.get(reference):
            found.labels[link] = labels[reference]


def _named_by(markup: str) -> tuple[Mention, ...] | None:
    """None for an ordinary element, which does not count towards the limit."""
    return None if _ORDINARY.match(markup) else tuple(islice(_mentions(markup), MAX_GUESSES + 1))


_remembered = lru_cache(maxsize=4096)(_named_by)  # a site's pages repeat most of their elements
_remembered_long = lru_cache(maxsize=16)(_named_by)  # and many have the same libraries inline


def _named_by_long(markup: str) -> tuple[Mention, ...] | None:
    return _remembered_long(markup) if len(markup) <= _MAX_LONG_LENGTH else _named_by(markup)


def _mentions(markup: str) -> Iterator[Mention]:
    for element in _ELEMENT.finditer(markup):
        if tag := element["tag"] or element["script"]:
            yield from mentions_among(attributes_of(f"<{tag}"), is_parameter=tag[:5].lower() == "param")
        if code := element["code"]:
            yield from mentions_in(code[:MAX_CODE_LENGTH])
        elif (comment := element["comment"]) and comment.startswith("[if"):
            yield from _for_old_browsers(comment)


def _for_old_browsers(markup: str) -> Iterator[Mention]:
    """What a conditional comment names is a guess too, since sites drop those files and no reader notices."""
    references = References()
    for tag in _ANY_TAG.finditer(markup):
        add_element(references, tag[1].lower(), attributes_of(tag[0]))
    for reference, hop in references.hops.items():
        if reference.strip():
            yield Mention(reference, _GUESSED[hop])


def _label_of(element: str, page: str) -> str:
    """The words on a control, which may show that it deletes or buys although its address does not."""
    if element[1:7].lower() == "script" or (start := page.find(element, 0, MAX_CODE_LENGTH)) < 0:
        return ""
    attributes, inside = attributes_of(element), _LABEL.match(page, start + len(element))
    words = (inside[1] if inside else "", *map(attributes.get, ("value", "aria-label", "title", "alt")))
    return next((each.strip()[:100] for each in words if each and each.strip()), "")
