"""The addresses among the strings of a script or of JSON.

The code is not parsed. The search starts from what marks an address (a file's ending, a key such as `href`, a call
such as `window.open`), which is rare, and then checks that a whole string surrounds it.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from hirsel.shared.web.links.found import ROOTED, Hop
from hirsel.shared.web.links.guesses import endings

LONGEST = 2000  # characters of one address
_CONTEXT = 80
_MOST_TRIED = 50_000  # places in one piece of code
_LONG_CODE = 2**20  # characters; beyond this, addresses with neither an ending nor a root are not sought

_ESCAPE = re.compile(
    r"""\\\\*+(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[/"'nrt]|)"""
)  # a literal start is found fast
_ENTITIES = {"&amp;": "&", "&#038;": "&", "&quot;": '"', "&#39;": "'", "&lt;": "<", "&gt;": ">"}

_ENDING = re.compile(
    rf"""\.(?=[a-zA-Z]\w{{1,7}}+["'`)?# ,|])(?i:{endings.EMBEDS}|{endings.DOCUMENTS})"""
    rf"""(?:[?#][^\s"'`<>()]{{0,{LONGEST}}}+)?+"""
    r"""(?=["'`)]|( [\d.]{1,6}[wx]\b)|[,|] ?[\w/.])"""
)
_BACK_TO_QUOTE = re.compile(r"""[^"'`<>\n]*+""")
_CSS_URL = re.compile(r"url\(\s*", re.IGNORECASE)
_SEPARATOR = re.compile(rf"(?i:\.(?:{endings.EMBEDS}))(?: [\d.]+[wx])?[,|] ?| [\d.]+[wx], ?")
_STRING = re.compile(rf"""(["'`])([^\s"'`<>]{{1,{LONGEST}}}+)\1(?!\s*+(?:\+|\.concat\())""")
# These are matched against the text before a string.
_GOES_TO = re.compile(
    r"(?:\blocation(?:\.href)?\s*=|\blocation\.(?:assign|replace)\(|(?:\bwindow\.|(?<![\w.$]))open\()\s*\Z"
)
_PAGE_KEY = re.compile(
    r"""(?:\b(?:href|link|permalink)["']?\s*[:=]|["'](?:url|(?:page|next|html|canonical)_?url|next)["']\s*:)\s*\Z""",
    re.IGNORECASE,
)
_ANCHOR = re.compile(r"<a\s[^<>]*\Z")
_PICTURE_KEY = re.compile(
    r"""(?:src|image|img|thumb|thumbnail|poster|photo|picture|avatar|logo)(?:_?url)?["']?\s*[:=]\s*\Z""",
    re.IGNORECASE,
)
# Each starts with a literal, which makes the search many times faster, and ends just inside a string.
_ROOT = re.compile(r"""/(?:(?<=["'`]/)|(?<=["'`](http:)/)|(?<=["'`](https:)/))""")
_AFTER_WORDS = [
    re.compile(rf"""{word}["']?\s{{0,3}}[:=(]\s{{0,3}}["'`](?=[\w?.])(?!https?:/)""")
    for word in ("href", r"location(?:\.assign|\.replace)?", "open", "src")
]
_IMPORTS = re.compile(r"(?:\bfrom|\bimport\s*\(?|\bURL\()\s*\Z")
_LOADS = re.compile(r"(?:\bsrc\s*=|Worker\(|[sS]cripts?\()\s*\Z")
_JOINED_TO = re.compile(r"(?:\+=?|\.concat\((?:[^()]*,)?)\s*\Z")
_PUBLIC_PATH = re.compile(r"\b\w+\.p\s*\+\s*\Z")  # as bundlers call the site's root
_COMPARED = re.compile(r"(?:[=!]==?|\bcase|\b(?:endsWith|indexOf|includes|require|replace|split)\()\s*\Z")
_COMMENT_LINE = re.compile(r"(?:\A|\n)[ \t]*(?:\*|//)[^\n]*\Z")
_HASHED = re.compile(r"[.-](?=[\w-]*[\dA-Z])[\w-]{8,}\.\w+\Z")
# A placeholder, a pattern, a selector, a list or a scheme other than HTTP.
_NO_ADDRESS = re.compile(
    r"""[{}<>*^|\\\x00-\x1f"`]|\$[\w(]|%(?![0-9a-fA-F]{2})|/:[a-zA-Z]|\[\w*\][^=\[]|__[A-Z]+__|\.\.\.|[?=&]\Z"""
    r"|\A(?!https?://|/)[^/?]*:|\A[#@~\s,;&(\[-]|\A\.(?!\.?/)|\A(?:https?:)?//+\Z|(?:\A|/)node_modules/"
    r"|\A(?:https?:)?//(?:[\w.-]+\.)?(?:w3\.org|schema\.org|purl\.org|example\.(?:com|org|net))(?:/|\Z)"
)


class Mention(NamedTuple):
    reference: str
    hop: Hop
    is_import: bool = False  # relative to the script, and not to the page that runs it


def may_be_address(text: str) -> bool:
    return 0 < len(text) <= LONGEST and not _NO_ADDRESS.search(text)


def is_rooted(reference: str) -> bool:
    return reference.startswith(ROOTED)


def mentions_in(code: str, *, is_library: bool = False) -> Iterator[Mention]:
    """`is_library` is for script files, which are full of names that only their own code can complete."""
    code = _unescaped(code)
    yield from _by_ending(code, is_library)
    yield from _by_key(code)


def _unescaped(code: str) -> str:
    """Removes any number of layers of escapes, so that JSON or HTML within a string reads as if it stood alone."""
    if "\\" in code:
        parts = _ESCAPE.split(code.replace("\\/", "/"))
        parts[1::2] = map(_character, parts[1::2])
        code = "".join(parts)
    if "&" in code:
        for entity, character in _ENTITIES.items():
            code = code.replace(entity, character)
    return code


@lru_cache(maxsize=4096)
def _character(escape: str) -> str:
    if number := escape[1:]:
        return "\\" if 0xD800 <= int(number, 16) < 0xE000 else chr(int(number, 16))
    return "\n" if escape.isalpha() else escape or "\\"


def _by_ending(code: str, is_library: bool) -> Iterator[Mention]:
    done = 0
    for ending in islice(_ENDING.finditer(code), _MOST_TRIED):
        # Each stretch of code is looked at once, however many endings it has.
        window = code[max(done, ending.start() - LONGEST) : ending.start()]
        unquoted = _BACK_TO_QUOTE.match(window[::-1])
        start, end = ending.start() - (unquoted.end() if unquoted else 0), ending.end()
        text, opener, closer = code[start:end], code[start - 1 : start], code[end]
        is_listed = closer in ",|" or ending[1] is not None
        follows_another, done = start == done > 0, end
        if closer == ")":
            *outside, text = _CSS_URL.split(text)
            if outside and may_be_address(text):
                yield Mention(text, Hop.GUESSED_EMBED)
        elif follows_another or is_listed:
            if follows_another:
                text = _SEPARATOR.split(f".js{text}")[-1]
            is_whole = follows_another or (opener in "\"'`" and "(" not in text)
            if is_whole and " " not in text and may_be_address(text) and endings.is_shown(text):
                yield Mention(text, Hop.GUESSED_EMBED)
        elif opener == closer and may_be_address(text):
            before = code[max(0, start - 1 - _CONTEXT) : start - 1]
            if mention := _whole_string(text, before, code[end + 1 : end + 5].lstrip(), is_library):
                yield mention


def _whole_string(text: str, before: str, after: str, is_library: bool) -> Mention | None:
    is_key = after[:1] == ":" and before.rstrip().endswith(("{", ",")) and not is_rooted(text)
    if (
        is_key
        or after.startswith(("==", "!="))
        or _COMPARED.search(before)
        or _COMMENT_LINE.search(f".{before}")
    ):
        return None
    if " " in text and not (text.startswith((*ROOTED, "./", "../")) or "/" in text.partition(" ")[0]):
        return None
    if _JOINED_TO.search(before) and not text.startswith("http"):
        is_bundled = _PUBLIC_PATH.search(before) and not is_rooted(text)
        return Mention(f"/{text}", Hop.GUESSED_EMBED) if is_bundled else None
    if _IMPORTS.search(before):
        is_package = before.rstrip()[-4:] != "URL(" and not text.startswith((*ROOTED, "./", "../"))
        return None if is_package else Mention(text, _hop_by_ending(text), is_import=True)
    if not is_rooted(text) and not _LOADS.search(before):
        if endings.is_script(text):  # else the name of a module or a product
            is_chunk = "/" in text and _HASHED.search(text)
            return Mention(text, Hop.GUESSED_EMBED, text.startswith(".")) if is_chunk else None
        if "/" not in text and is_library:
            return None
    return Mention(text, _hop_by_ending(text))


def _hop_by_ending(text: str) -> Hop:
    return Hop.GUESSED_EMBED if endings.is_embed(text) else Hop.GUESSED_LINK


def _by_key(code: str) -> Iterator[Mention]:
    """Addresses with no telling ending, known by the name that they are given or the call that they are passed to."""
    roots = islice(_ROOT.finditer(code), _MOST_TRIED)
    quotes = [root.start() - len(root[1] or root[2] or "") - 1 for root in roots]
    for pattern in _AFTER_WORDS if len(code) < _LONG_CODE else ():
        quotes += (word.end() - 1 for word in islice(pattern.finditer(code), _MOST_TRIED))
    for quote in sorted(quotes):
        if not (string := _STRING.match(code, quote)):
            continue
        text, before = string[2], code[max(0, quote - _CONTEXT) : quote]
        if endings.is_embed(text) or not may_be_address(text) or _COMMENT_LINE.search(f".{before}"):
            continue
        if _GOES_TO.search(before):
            # A bare word is the verb of a request, the name of a window or a place.
            if any(mark in text for mark in "/.?"):
                yield Mention(text, Hop.GUESSED_LINK)
        elif _PAGE_KEY.search(before):
            if is_rooted(text) or endings.is_program(text) or _ANCHOR.search(before):
                yield Mention(text, Hop.GUESSED_LINK)
        elif (
            _PICTURE_KEY.search(before) and (is_rooted(text) or endings.is_program(text)) and text[-1] != "/"
        ):
            yield Mention(text, Hop.GUESSED_EMBED)
