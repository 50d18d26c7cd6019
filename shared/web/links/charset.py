"""The charset of a document, decided as a browser decides it."""

import codecs
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Literal

from hirsel.shared.web.links.headers import Headers, declared_charset, media_type
from hirsel.shared.web.urls.charsets import web_codec

Syntax = Literal["html", "xml", "css", "text"]

# The standard looks at 1,024 bytes, but browsers start again if they meet a later declaration.
_META_WINDOW = 64 * 1024
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
}
_UNMARKED_UTF16 = re.compile(b"(<\0[!?a-zA-Z]\0)|\0<\0[!?a-zA-Z]")
_META = re.compile(
    rb"<(?:!--.*?(?:-->|\Z)|script\b.*?(?:</script|\Z)|meta[\s/]([^>]*))", re.IGNORECASE | re.DOTALL
)
_ATTRIBUTE = re.compile(rb"""([^\s=/]++)\s*+(?:=\s*+(?:"([^"]*)|'([^']*)|(\S*)))?["']?""")
_CHARSET = re.compile(rb"""charset\s*+=\s*+["']?\s*+([\w.:-]+)""")
_XML_DECLARATION = re.compile(rb"""\s*+<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.:-]+)""")
_CSS_DECLARATION = re.compile(rb'@charset "([\w.:-]+)";')
# Python's cp1252 lacks five bytes that browsers map to themselves.
_WINDOWS_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))


class PageSource:
    """A document's markup. Most are read as the bytes that were sent, and never need decoding whole."""

    def __init__(self, utf8: bytes, encoding: str) -> None:
        self.utf8 = utf8  # may have invalid sequences
        self.encoding = encoding  # the label of the charset that it was sent in

    @cached_property
    def text(self) -> str:
        return self.utf8.decode(errors="replace")


def page_source(headers: Headers, data: bytes, syntax: Syntax) -> PageSource:
    data, declared = _declared(headers, data, syntax)
    label = declared or _guess(data, syntax)
    codec = web_codec(label)
    is_utf8 = codec and (codec.name == "utf-8" or (codec.name == "cp1252" and data.isascii()))
    return PageSource(data if is_utf8 else _decode_as(data, label).encode(errors="replace"), label)


def decode_text(headers: Headers, data: bytes, *, detect: bool = False) -> str:
    """The text of a body whose content coding has been removed. Bad bytes become U+FFFD."""
    return decode(headers, data, syntax_of(media_type(headers)), detect=detect)[0]


def syntax_of(declared: str) -> Syntax:
    if declared in ("text/html", ""):
        return "html"
    return "xml" if declared.endswith("xml") else "css" if declared == "text/css" else "text"


def decode(headers: Headers, data: bytes, syntax: Syntax, *, detect: bool = False) -> tuple[str, str]:
    """The text, and the label of the charset that it was in.

    With `detect`, an undeclared charset is told from the bytes. That is slow, and is for those who read the words.
    """
    data, declared = _declared(headers, data, syntax)
    if detect and not declared and not data.isascii():
        import chardet  # slow to import

        eras = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
        label = chardet.detect(data, encoding_era=eras, prefer_superset=True)["encoding"] or "utf-8"
        return data.decode(label, "replace"), label
    label = declared or _guess(data, syntax)
    return _decode_as(data, label), label


def _declared(headers: Headers, data: bytes, syntax: Syntax) -> tuple[bytes, str | None]:
    """The data without a byte order mark, and the first known charset that it or its headers declare."""
    for mark, label in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return data[len(mark) :], label
    return data, next(filter(web_codec, _declarations(headers, data, syntax)), None)


def _decode_as(data: bytes, label: str) -> str:
    codec = web_codec(label)
    if codec is None or codec.name == "cp1252":
        return codecs.charmap_decode(data, "strict", _WINDOWS_1252)[0]
    if codec.name == "replacement":
        return "\ufffd"
    return codec.decode(data, "replace")[0]


def _declarations(headers: Headers, data: bytes, syntax: Syntax) -> Iterator[str]:
    if label := declared_charset(headers):
        yield label
    if unmarked := _UNMARKED_UTF16.match(data):
        yield "utf-16le" if unmarked[1] else "utf-16be"
    for written in _declarations_within(data, syntax):
        label = written.decode().lower()
        codec = web_codec(label)
        # A declaration that could be read as ASCII was not in UTF-16, whatever it says.
        yield "utf-8" if codec and codec.name.startswith("utf-16") else label


def _declarations_within(data: bytes, syntax: Syntax) -> Iterator[bytes]:
    if syntax == "html":
        for tag in _META.finditer(data, 0, _META_WINDOW):
            if (
                tag[1]
                and b"charset" in (lowered := tag[1].lower())
                and (label := _remembered(lowered[:1000]))
            ):
                yield label
    if declaration := (_CSS_DECLARATION if syntax == "css" else _XML_DECLARATION).match(data):
        yield declaration[1]


def _meta_charset(tag: bytes) -> bytes | None:
    attributes = {name: b"".join(values) for name, *values in _ATTRIBUTE.findall(tag)}
    if b"charset" in attributes:
        tag = b"charset=" + attributes[b"charset"]
    elif attributes.get(b"http-equiv") != b"content-type":
        return None
    declared = _CHARSET.search(tag)
    return declared[1] if declared else None


_remembered = lru_cache(maxsize=64)(_meta_charset)


def _guess(data: bytes, syntax: Syntax) -> str:
    if data.isascii():
        return "windows-1252" if syntax == "html" else "utf-8"
    try:
        codecs.utf_8_decode(data, "strict", False)  # the body may be cut inside a character
    except UnicodeDecodeError:
        return "windows-1252"
    return "utf-8"
