"""The URLs that a style sheet loads."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

MAX_CSS_LENGTH = 8 * 2**20
_MAX_REMEMBERED_LENGTH = 64 * 1024

# The last alternative is a function whose name is spelt with escapes.
_MAY_LOAD = re.compile(r"url\(|@import|image-set\(|\\[\w\s\\-]{1,30}\(", re.IGNORECASE)
# tinycss2 is slow on inline data, and fails on a number with more digits than Python converts.
_BALLAST = re.compile(r"(?<=;base64,)[\w+/=]{200,}|(?<!\d)\d{1000,}", re.ASCII)
# Each _BALLAST match is swapped for its index between two noncharacters, and restored if it is in a URL.
_STAND_IN = re.compile("\ufdd0(\\d+)\ufdd1")
_TAKE_STRINGS = frozenset({"url", "src", "image-set", "-webkit-image-set"})
# URLs in the prelude of these at-rules are names or conditions, and are never loaded.
_INERT_PRELUDES = frozenset({"namespace", "supports", "document", "-moz-document"})


def css_references(css: str) -> Iterable[str]:
    """The URLs in a style sheet or a style attribute, in order."""
    return _remembered(css) if len(css) <= _MAX_REMEMBERED_LENGTH else _references(css)


@lru_cache(maxsize=128)
def _remembered(css: str) -> tuple[str, ...]:
    """Cached, because a site's template puts the same styles into every page."""
    return tuple(_references(css))


def _references(css: str) -> Iterator[str]:
    if not _MAY_LOAD.search(css):
        return
    import tinycss2

    ballast: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        ballast.append(found[0])
        return f"\ufdd0{len(ballast) - 1}\ufdd1"

    def put_back(found: re.Match[str]) -> str:
        place = int(found[1][:9])
        return ballast[place] if place < len(ballast) else found[0]

    light = _BALLAST.sub(set_aside, css[:MAX_CSS_LENGTH])
    tokens = tinycss2.parse_component_value_list(light, skip_comments=True)
    # A stack, not recursion: brackets can nest without end.
    stack = [_scan(tokens, takes_strings=False)]
    while stack:
        item = next(stack[-1], None)
        if item is None:
            stack.pop()
        elif isinstance(item, str):
            is_inline = item[:5].lower() == "data:"  # never fetched, so it need not be restored
            yield item if is_inline or not ballast else _STAND_IN.sub(put_back, item)
        elif item.type == "function":
            stack.append(_scan(item.arguments, takes_strings=item.lower_name in _TAKE_STRINGS))
        else:
            stack.append(_scan(item.content, takes_strings=False))


def _scan(tokens: list[Any], takes_strings: bool) -> Iterator[Any]:
    """The URLs on one level, and the functions and blocks that may hold more."""
    at_rule = ""
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        kind = token.type
        if kind == "at-keyword":
            at_rule = token.lower_value
        elif kind == "{} block":
            at_rule = ""
            yield token
        elif kind == "literal" and token.value == ";":
            at_rule = ""
        elif at_rule in _INERT_PRELUDES or _is_cut_short(following):
            continue
        elif kind == "url" or (kind == "string" and (takes_strings or at_rule == "import")):
            yield token.value
        elif kind in ("function", "() block", "[] block"):
            yield token


def _is_cut_short(following: Any) -> bool:
    return following is not None and following.type == "error" and following.kind.startswith("eof-in")
