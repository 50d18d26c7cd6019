"""Tells a page's menus, mastheads, sidebars and footers from its content.

It goes by what the markup calls each part, and in doubt says content. Extractors that guess from the look of the text
drop short lines, tables and comments, which an archive must be able to find.
"""

import re
from functools import lru_cache
from typing import Literal

from selectolax.lexbor import LexborNode

_TAGS = ("nav", "aside", "header", "footer")
_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar"})
# A loose net, which `is_surrounding` narrows. These lack a first letter, so that either case matches.
_FRAGMENTS = ("av", "enu", "ooter", "eader", "ide", "rumb", "asthead", "ookie", "agina")
_NAMED = ",".join(f"[{name}*={part}]" for name in ("class", "id") for part in _FRAGMENTS)
CANDIDATES = f"{','.join(_TAGS)},:is(div,ul,ol,table,td,p,section,form):is([role],{_NAMED})"

_PLACE = r"(?:(?:site|page|global|main|top|left|right|primary|secondary|sphinx|doc|bottom)[-_]?)?"
_FURNITURE = re.compile(
    rf"{_PLACE}(?:footer|side-?bar|masthead|breadcrumbs?|nav(?:bar|igation|header|footer)?)(?:[-_]?\d|[-_]wrapper)?"
    r"|(?:site|global)[-_]?header|cookie[-_]?(?:banner|bar|notice|consent)"
)
# A restaurant's menu is content, so these names count only on something that is mostly links.
_LIST_OF_LINKS = re.compile(
    r"(?:.*[-_])?(?:\w*menu|\w*nav|navigation|header|footer|sidebar|pagination)(?:[-_].*)?"
)
_OF_CONTENT = ":is(main,[role=main],h1)"
_HEADINGS = ":is(h1,h2,h3)"
_SCANT = 60  # characters, such as "Skip to content" and a copyright line
_TEXT_TAGS = frozenset({"article", "main", "section", "blockquote"})
_TEXT_CLASSES = frozenset({"section", "chapter", "sect1", "post", "entry-content"})


def is_surrounding(element: LexborNode) -> bool:
    tag, attributes = element.tag, element.attributes
    if tag == "nav" or attributes.get("role") in _ROLES:
        return not _holds_content(element)
    names = f"{attributes.get('id') or ''} {attributes.get('class') or ''}"
    kind = "furniture" if tag in _TAGS else _kind_of_name(names[:500])
    if kind is None:
        return False
    # Within an article, a header holds its title and byline, and a sidebar a quotation or a box of facts.
    if kind == "furniture" and not _is_within_text(element):
        return not _holds_content(element)
    return (
        tag not in ("header", "footer") and _is_mostly_links(element) and not element.css_first(_OF_CONTENT)
    )


def may_be_missing(body: LexborNode, content: str, surroundings: str) -> bool:
    """Whether so little is left of a page, with nothing to mark it as content, that the content was taken too."""
    is_scant = len(content) < _SCANT and len(surroundings) > 2 * len(content)
    return is_scant and not body.css_first(_OF_CONTENT)


def is_plainly_surrounding(element: LexborNode) -> bool:
    """For such a page. A heading with text of its own is its content, whatever is around them."""
    has_text = element.tag != "footer" and element.css_first(_HEADINGS) and not _is_mostly_links(element)
    return not has_text and is_surrounding(element)


@lru_cache(maxsize=4096)
def _kind_of_name(names: str) -> Literal["furniture", "links"] | None:
    words = [word for word in names.lower().split() if len(word) < 60]
    if any(map(_FURNITURE.fullmatch, words)):
        return "furniture"
    return "links" if any(map(_LIST_OF_LINKS.fullmatch, words)) else None


def _is_within_text(element: LexborNode) -> bool:
    parent = element.parent
    while parent is not None and parent.tag != "body":
        attributes = parent.attributes
        if parent.tag in _TEXT_TAGS or attributes.get("role") == "main":
            return True
        if not _TEXT_CLASSES.isdisjoint((attributes.get("class") or "").split()):
            return True
        parent = parent.parent
    return False


def _holds_content(element: LexborNode) -> bool:
    """A tag that was never closed, or a wrapper named after its layout, may hold the whole page."""
    # A heading that is a link is the site's name.
    return any(each.tag != "h1" or not each.css_first("a") for each in element.css(_OF_CONTENT))


def _is_mostly_links(element: LexborNode) -> bool:
    linked = sum(len(link.text(strip=True)) for link in element.css("a[href]"))
    return 2 * linked > len(element.text(strip=True))
