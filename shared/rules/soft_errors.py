"""Recognizes the pages that sites serve, with status 200, for addresses that they do not have."""

import html
import re
from hashlib import blake2b
from urllib.parse import quote, unquote

from hirsel.shared.web.urls import split

MOST_READ = 256 * 1024

_UNSEEN = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_TAG = re.compile(r"<[^<>]*+>")
_SOURCE = re.compile(r"""\ssrc\s*+=\s*+["']?+([^"'\s<>]*+)""")
_VARIES = re.compile(r"\b(?=[a-z_:.-]{0,40}\d)[\w:.-]{8,}")  # a time, or a request's number
_HEADING = re.compile(r"<(?:title|h1)\b[^<>]*+>([^<]{0,200})")
_NOT_FOUND = re.compile(
    r"\A\W*(?:error\W*)?404\W*\Z|not found|nicht gefunden|introuvable|non trouv[eé]|n[oã]o? encontrad|non trovat"
    r"|niet gevonden|nie znaleziono|не найден|見つかりません|未找到|页面不存在"
)


def look_of(url: str, markup: str) -> str:
    """A hash of a page's words and pictures, which is the same for pages that differ only in quoting their URL."""
    target, markup = split(url).target, markup.lower()
    path = target.partition("?")[0]
    sources = _SOURCE.findall(markup)
    if path != "/":
        for echo in (
            target,
            html.escape(target),
            unquote(target),
            quote(target, safe=""),
            path,
            unquote(path),
        ):
            markup = markup.replace(echo.lower(), "")
    text = _VARIES.sub("", _TAG.sub(" ", _UNSEEN.sub("<", markup)))
    return digest_of(" ".join([*text.split(), *sources]))


def digest_of(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def says_not_found(markup: str) -> bool:
    return any(map(_NOT_FOUND.search, _HEADING.findall(markup.lower())[:2]))
