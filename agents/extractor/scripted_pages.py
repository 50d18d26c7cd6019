"""Telling from a page's markup whether its scripts build it, so that without a render it would be incomplete."""

import re
from typing import Literal

from hirsel.agents.extractor.page_traits import handlers_in
from hirsel.agents.extractor.templates import lowered, scripts_in, text_of
from hirsel.shared.base.jit_patterns import JitPattern

_BARE = 80  # characters of text
_SNIPPET = 2000  # bytes
_LOOKED_AT = 256 * 1024
_EMPTY = JitPattern(
    rb"""<(?!script|textarea|iframe|a\b|span)([a-z][\w-]*)\s[^<>]{0,200}?\bid=["']?([\w-]++)[^<>]{0,500}+>\s*(?:loading[^<>]{0,10})?</\1"""
)
_APP_IDS = frozenset(
    {b"app", b"root", b"__next", b"__nuxt", b"___gatsby", b"react-root", b"svelte", b"q-app", b"app-root"}
)
_APP_ELEMENT = JitPattern(rb"<app-root[^<>]{0,200}>[^<>]{0,40}</|\sng-app\b")
_SHOWN = JitPattern(rb"<(?:img|video|audio|iframe|frame|object|embed|input)\b")
_FILLS = re.compile(
    rb"innerhtml|insertadjacenthtml|replacechildren|\.append\(|\.appendchild\(|\.html\(|textcontent|innertext|document\.write"
)
_ASKS = re.compile(rb"\bfetch\(|xmlhttprequest|\.ajax\(|\.getjson\(|\bimport\(")
_MAKES = re.compile(rb"""createelement\(["'](?:a|img)["']|<(?:a|img)\s""")
_COUNTERS = re.compile(
    rb"google-?analytics|googletagmanager|gtag|_paq|matomo|piwik|fbq\(|analytics\.js|plausible"
)


def scripts_of(markup: bytes) -> Literal["some", "build"] | None:
    """Gives "build" if scripts build the page, "some" if they only run in it, and None if none would run."""
    markup = lowered(markup)
    scripts = scripts_in(markup)
    if not scripts:
        return "some" if handlers_in(markup) else None
    own = [
        (attributes, code) for attributes, code in scripts if not _COUNTERS.search(attributes + code[:2000])
    ]
    if not own:
        return "some"
    empty = set(_EMPTY.findall(markup, b"$2"))
    if empty & _APP_IDS or _APP_ELEMENT.is_in(markup):
        return "build"
    # A long script is a library, which can do all of this but seldom does as the page opens.
    snippets = (code for _, code in own if len(code) < _SNIPPET)
    if any(_FILLS.search(code) and (_ASKS.search(code) or _MAKES.search(code)) for code in snippets):
        return "build"
    size = len(markup) - sum(len(code) for _, code in scripts)
    is_bare = size < _LOOKED_AT and not _SHOWN.is_in(markup) and len(text_of(markup)) < _BARE
    return "build" if is_bare else "some"
