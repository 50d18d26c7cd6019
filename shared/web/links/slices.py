"""Splits large pages, to keep HTML parsing time linear in their size.

Building a tree is quadratic in its depth and in one tag's attribute count, and unclosed formatting elements are
copied into every later paragraph. None of that structure matters for finding links.
"""

import re
from collections.abc import Iterator

MAX_TAGS_AT_ONCE = 12_000
MAX_ATTRIBUTES = 500
_TAGS_IN_A_SLICE = 3000
_HARMLESS_TAGS = 1000

# Only formatting tags with attributes: the parser itself keeps at most three identical ones.
_FORMATTING = re.compile(
    rb"<(?=[bcefinstuBCEFINSTU])(?i:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/])"
)
# The parser drops a cell that is outside a table, which would lose its `background` attribute.
_TABLE_PART = re.compile(rb"<[tT](?i:[dhr]|body|head|foot)(?=\s)")
_VOID = b"<wbr"

_RAW_TEXT = b"|".join(
    rb"%s(?=[\s/>])(?:[^<]++|<(?!/%s))*+" % (name, name)
    for name in (b"script", b"style", b"textarea", b"title", b"xmp", b"iframe", b"noembed", b"noframes")
)
_TAG = rb"""[a-z](?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+"""
_COMMENT = rb"!(?=--)(?:[^-]++|-(?!-!?>))*+"
_SLICE = re.compile(
    rb"(?:[^<]*+<(?:/|(?=[stxin])(?:%s)|%s|%s)?+){1,%d}+[^<]*+"
    % (_RAW_TEXT, _TAG, _COMMENT, _TAGS_IN_A_SLICE),
    re.IGNORECASE,
)
_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_CROWDED_TAG = re.compile(
    rb"(<[a-zA-Z][^\s/><]*+(?:%s){%d}+)(?:%s)++" % (_ATTRIBUTE, MAX_ATTRIBUTES, _ATTRIBUTE)
)
_LONG_TAG = 16 * 1024


def slices(markup: bytes) -> Iterator[bytes]:
    """Pieces that are safe to parse one by one. None starts inside a tag, comment or script."""
    markup = _thin_out_attributes(markup)
    tags = markup.count(b"<")
    if tags > _HARMLESS_TAGS:
        markup = _FORMATTING.sub(_VOID, markup)
    if tags <= MAX_TAGS_AT_ONCE:
        yield markup
        return
    position = 0
    while piece := _SLICE.match(markup, position):
        yield _TABLE_PART.sub(_VOID, piece[0])
        position = piece.end()


def _thin_out_attributes(markup: bytes) -> bytes:
    """Cuts tags to MAX_ATTRIBUTES. Looks only at long stretches without "<", so ordinary pages cost little."""
    kept, done = [], 0
    for position in range(0, len(markup) - _LONG_TAG, _LONG_TAG):
        if position < done or markup.find(b"<", position, position + _LONG_TAG) >= 0:
            continue
        start = markup.rfind(b"<", done, position)
        crowded = _CROWDED_TAG.match(markup, start) if start >= 0 else None
        end = crowded.end() if crowded else position + _LONG_TAG
        kept.append(markup[done : crowded.end(1)] + b" " if crowded else markup[done:end])
        done = end
    return b"".join([*kept, markup[done:]]) if kept else markup
