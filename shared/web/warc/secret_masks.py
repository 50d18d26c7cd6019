"""Masking secrets in what is about to be archived, however they are encoded."""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator
from copy import copy
from functools import lru_cache
from html.entities import html5
from pathlib import Path
from urllib.parse import quote, unquote

from msgspec import structs

from hirsel.shared.base.masks import MASK
from hirsel.shared.web.http import Cookie, Exchange
from hirsel.shared.web.http.cookie_masks import mask_cookie_lines, mask_set_cookie
from hirsel.shared.web.http.cookie_roles import is_credential
from hirsel.shared.web.http.exchange import sha1_label
from hirsel.shared.web.http.spool import Spool
from hirsel.shared.web.links import decoded_body, media_type

MAX_SCRUBBED = 32 * 2**20  # bytes of a reply, once it is inflated
NOTE = "masked:secret"

_FRAMING = ("content-length", "content-encoding", "transfer-encoding")
_FRAMING_LINE = re.compile(rf"^({'|'.join(_FRAMING)})[ \t]*:.*\n".encode(), re.IGNORECASE | re.MULTILINE)
_LENGTH = re.compile(rb"^(Content-Length: )\d+", re.MULTILINE)
_SETTING_COOKIES = ("set-cookie", "set-cookie2")
_LONG_RUN = re.compile("[A-Za-z0-9]{12,}")
# A secret that is a plain word is masked only as a whole value, not as a field's name or as part of a URL.
_VALUE_BEGINS = rb"(?:(?<![A-Za-z0-9/._-])|(?<=%[0-9A-F]{2}))(?<!type=)(?<!type=\")(?<!name=\")"
_VALUE_ENDS = rb"(?![A-Za-z0-9/=_-]|\.[A-Za-z0-9]|\":)"


class Scrubber:
    """Masks secrets. A plain word or number could be ordinary text, so it is masked only if `thorough`."""

    def __init__(self, secrets: tuple[str, ...], *, thorough: bool = False) -> None:
        self.secrets = secrets
        # Also mask long alphanumeric runs: a site that echoes a secret may drop or garble its punctuation.
        runs = {
            run for each in secrets for run in _LONG_RUN.findall(each) if not (run.isalpha() or run.isdigit())
        }
        ordered = sorted({*secrets, *runs}, key=len, reverse=True)
        self._patterns = [_pattern(each) for each in ordered if each and (thorough or is_distinctive(each))]

    def with_sessions(self, cookies: Iterable[Cookie]) -> "Scrubber":
        """A copy that also masks these cookies' session ids, which sites repeat in links, scripts and headers."""
        ids = {c.value.strip('"') for c in cookies if c.private and is_credential(c.name, c.value)}
        spellings = {each for value in ids for each in (value, unquote(value), quote(value, safe=""))}
        wider = copy(self)
        if spellings:
            ordered = sorted(spellings, key=len, reverse=True)
            wider._patterns = [*self._patterns, [re.compile(re.escape(each.encode())) for each in ordered]]
        return wider

    def data(self, data: bytes) -> bytes:
        for patterns in self._patterns:
            for pattern in patterns:
                data = pattern.sub(MASK.encode(), data)
        return data

    def text(self, text: str) -> str:
        return (
            self.data(text.encode(errors="surrogatepass")).decode(errors="replace")
            if self.finds(text)
            else text
        )

    def finds(self, text: str) -> bool:
        data = text.encode(errors="surrogatepass")
        return any(pattern.search(data) for patterns in self._patterns for pattern in patterns)

    def exchange(self, exchange: Exchange, spool_dir: Path, *, cookies: bool = False) -> Exchange:
        """A masked exchange, to use instead of the original. With `cookies`, cookie values are masked too."""
        head, _, body = exchange.request.partition(b"\r\n\r\n")
        masked = list(exchange.masked)
        if cookies:
            head, names = mask_cookie_lines(head)
            masked += names
        clean_head, clean_body = self.data(head), self.data(body)
        if (clean_head, clean_body) != (head, body):
            masked.append("password")
            clean_head = _LENGTH.sub(rb"\g<1>%d" % len(clean_body), clean_head)
        clean = structs.replace(
            exchange,
            url=self.text(exchange.url),
            request=clean_head + b"\r\n\r\n" + clean_body,
            masked=tuple(dict.fromkeys(masked)),
        )
        if cookies:
            _mask_set_cookies(clean)
        if self._patterns:
            self._scrub_reply(clean, spool_dir)
        return clean

    def _scrub_reply(self, exchange: Exchange, spool_dir: Path) -> None:
        head, payload = self.data(exchange.head), self._scrubbed_payload(exchange)
        if head == exchange.head and payload is None:
            return
        exchange.notes = [*exchange.notes, NOTE]
        exchange.headers = [
            (name, self.data(value.encode("latin-1", "replace")).decode("latin-1"))
            for name, value in exchange.headers
        ]
        if payload is not None:
            kept = [header for header in exchange.headers if header[0] not in _FRAMING]
            exchange.headers = [*kept, ("content-length", str(len(payload)))]
            if head:
                lines = _FRAMING_LINE.sub(b"", head).rstrip(b"\r\n")
                head = lines + b"\r\nContent-Length: %d\r\n\r\n" % len(payload)
            exchange.body.close()
            exchange.body = Spool(spool_dir)
            exchange.body.write(payload)
            exchange.payload_size = len(payload)
            exchange.payload_digest = sha1_label(hashlib.sha1(payload, usedforsecurity=False).digest())
        exchange.head = head

    def _scrubbed_payload(self, exchange: Exchange) -> bytes | None:
        """The decoded payload with secrets masked, or None if it holds no secret."""
        kind = media_type(exchange.headers)
        if kind.startswith(("image/", "video/", "audio/", "font/")) and not kind.endswith("xml"):
            return None
        payload = decoded_body(exchange.headers, exchange.payload(), MAX_SCRUBBED + 1)
        clean = self.data(payload)
        if clean == payload:
            return None
        if len(payload) > MAX_SCRUBBED:
            exchange.truncated = "length"
        return clean


def _mask_set_cookies(exchange: Exchange) -> None:
    exchange.head, exchange.masked_in_reply = mask_cookie_lines(exchange.head)
    exchange.headers = [
        (name, mask_set_cookie(value) if name in _SETTING_COOKIES else value)
        for name, value in exchange.headers
    ]


def is_distinctive(secret: str) -> bool:
    plain = secret.isascii() and (secret.isdigit() or (secret.isalpha() and secret[1:].islower()))
    return len(secret) >= (12 if plain else 6)


@lru_cache(256)
def _pattern(secret: str) -> list[re.Pattern[bytes]]:
    spelt = b"".join(map(_spellings, secret))
    if not is_distinctive(secret):
        spelt = _VALUE_BEGINS + spelt + _VALUE_ENDS
    # Separate patterns, because a pattern that starts with a literal is searched much faster.
    return [re.compile(spelt), *(re.compile(each) for each in dict.fromkeys(_recodings(secret)))]


@lru_cache(1024)
def _spellings(character: str) -> bytes:
    """A pattern for a character however it is escaped: in HTML, a URL, a nested URL, a script or JSON."""
    number, utf16 = ord(character), character.encode("utf-16-be").hex()
    codings = {character.encode(), character.encode("cp1252", "ignore")} - {b""}
    escapes = [
        *("".join(f"%(?:25)?{byte:02x}" for byte in coding) for coding in codings),
        "".join(rf"\\{{1,2}}u{utf16[at : at + 4]}" for at in range(0, len(utf16), 4)),
        rf"\\x{number:02x}",
        f"&(?:amp;)?#0*{number};",
        f"&#x0*{number:x};",
        f"%26%23{number}%3b",
    ]
    if not (character.isascii() and character.isalnum()):
        escapes += [f"&(?:amp;)?{name}" for name, text in html5.items() if text == character and ";" in name]
    if character == " ":
        escapes += [r"\+", "%2b"]
    plain = [re.escape(coding) for coding in codings]
    if not character.isascii():
        plain.append(rb"[\x80-\xff]{1,8}|\?")  # in some other charset, or garbled
    elif not character.isalnum():
        plain.insert(0, rb"\\{1,3}" + plain[0])
    return b"(?:(?i:" + "|".join(escapes).encode() + b")|" + b"|".join(plain) + b")"


def _recodings(secret: str) -> Iterator[bytes]:
    """Patterns for the secret in hexadecimal, UTF-16, and Base64 at each of its three alignments."""
    data = secret.encode()
    if len(data) < 6:
        return
    yield from (data.hex().encode(), data.hex().upper().encode(), re.escape(secret.encode("utf-16-le")[:-1]))
    for lead in range(3):
        coded = base64.b64encode(b"\0" * lead + data)
        sure = coded[(lead * 8 + 5) // 6 : (lead + len(data)) * 8 // 6]
        yield re.sub(rb"[+/]", lambda sign: _BASE64_SIGNS[sign[0]], sure)


_BASE64_SIGNS = {b"+": rb"(?:[+-]|%2[Bb])", b"/": rb"(?:\\?/|_|%2[Ff])"}
