"""Turning an exchange into compressed WARC records. Safe to call from many threads."""

import hashlib
import os
import random
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from isal import isal_zlib
from msgspec import Struct
from zlib_ng import zlib_ng

from hirsel.shared.base import clock
from hirsel.shared.web.http.exchange import Exchange, sha1_label
from hirsel.shared.web.http.spool import MOST_IN_MEMORY, Spool
from hirsel.shared.web.warc.density import is_dense

Fields = dict[str, str]

_GZIP = 31
_LEVEL = 2
_TINY = 1500  # bytes; for smaller records, custom Huffman tables cost more than they save
_END = b"\r\n\r\n"
_PROFILES = "http://netpreserve.org/warc/1.1/revisit/"
_VARIANTS = dict(zip("0123456789abcdef", "89ab" * 4, strict=True))
_LINE_BREAKS = re.compile(r"[\x00-\x1f\x7f]+")

_chance = random.Random()  # avoids a system call for each record id
os.register_at_fork(after_in_child=_chance.seed)


class Original(Struct):
    """The whole response that a revisit stands for."""

    record_id: str
    url: str
    date: str
    digest: str


class Packed(Struct):
    """Two gzip members: the response or revisit, of `length` bytes, and then its request."""

    record_id: str
    date: str
    length: int
    members: Spool

    @property
    def size(self) -> int:
        return self.members.size

    def close(self) -> None:
        self.members.close()


def pack_exchange(
    exchange: Exchange,
    spool_dir: Path,
    *,
    original: Original | None = None,
    not_modified: bool = False,
    more_fields: Fields | None = None,
) -> Packed:
    record_id, date = _new_id(), _warc_date(datetime.fromtimestamp(exchange.started, UTC))
    shared = {"WARC-Date": date, "WARC-Target-URI": exchange.url}
    if exchange.address:
        shared["WARC-IP-Address"] = exchange.address.partition("%")[0]
    members = Spool(spool_dir)
    try:
        if original is None:
            fields = _response_fields(exchange, record_id, shared) | (more_fields or {})
            _pack(members, fields, exchange.head, exchange.body, stored=is_dense(exchange))
        else:
            _pack(
                members, _revisit_fields(exchange, record_id, shared, original, not_modified), exchange.head
            )
        length = members.size
        _pack(members, _request_fields(exchange, record_id, shared), exchange.request)
    except BaseException:
        members.close()
        raise
    return Packed(record_id, date, length, members)


def pack_resource(url: str, content_type: str, content: bytes, spool_dir: Path) -> tuple[Packed, str]:
    """A `resource` record for content that Hirsel made itself, and its digest."""
    record_id, date = _new_id(), _warc_date(clock.moment())
    digest = sha1_label(hashlib.sha1(content, usedforsecurity=False).digest())
    fields = {"WARC-Type": "resource", "WARC-Record-ID": record_id, "WARC-Date": date, "WARC-Target-URI": url}
    members = Spool(spool_dir)
    _pack(members, fields | {"Content-Type": content_type, "WARC-Payload-Digest": digest}, content)
    return Packed(record_id, date, members.size, members), digest


def pack_warcinfo(name: str, info: Mapping[str, str]) -> bytes:
    fields = {
        "WARC-Type": "warcinfo",
        "WARC-Record-ID": _new_id(),
        "WARC-Date": _warc_date(clock.moment()),
        "WARC-Filename": name,
        "Content-Type": "application/warc-fields",
    }
    return _compressed(fields, [_lines({"format": "WARC File Format 1.1", **info})])


def revisit_profile(*, not_modified: bool) -> str:
    return _PROFILES + ("server-not-modified" if not_modified else "identical-payload-digest")


def _reply_fields(kind: str, exchange: Exchange, record_id: str, shared: Fields) -> Fields:
    fields = {"WARC-Type": kind, "WARC-Record-ID": record_id, **shared}
    fields["Content-Type"] = "application/http;msgtype=response"
    if exchange.notes:
        fields["Hirsel-Notes"] = ", ".join(exchange.notes)
    if exchange.masked_in_reply:
        fields["Hirsel-Masked"] = ", ".join(exchange.masked_in_reply)
    return fields


def _response_fields(exchange: Exchange, record_id: str, shared: Fields) -> Fields:
    fields = _reply_fields("response", exchange, record_id, shared)
    fields["WARC-Payload-Digest"] = exchange.payload_digest
    if exchange.truncated:
        fields["WARC-Truncated"] = exchange.truncated
    return fields


def _revisit_fields(
    exchange: Exchange, record_id: str, shared: Fields, original: Original, not_modified: bool
) -> Fields:
    fields = _reply_fields("revisit", exchange, record_id, shared)
    if not not_modified:
        fields["WARC-Truncated"] = "length"  # its body is left out: WARC 1.1, section 6.7.2
    return fields | {
        "WARC-Profile": revisit_profile(not_modified=not_modified),
        "WARC-Refers-To": original.record_id,
        "WARC-Refers-To-Target-URI": original.url,
        "WARC-Refers-To-Date": original.date,
        # Replay finds the original by this digest, so it must not be the digest of a 304's empty body.
        "WARC-Payload-Digest": original.digest,
    }


def _request_fields(exchange: Exchange, reply_id: str, shared: Fields) -> Fields:
    fields = {"WARC-Type": "request", "WARC-Record-ID": _new_id(), **shared, "WARC-Concurrent-To": reply_id}
    fields["Content-Type"] = "application/http;msgtype=request"
    if exchange.masked:
        fields["Hirsel-Masked"] = ", ".join(exchange.masked)
    return fields


def _pack(into: Spool, fields: Fields, head: bytes, body: Spool | None = None, stored: bool = False) -> None:
    """Writes one record as a gzip member. Reads `body` twice: for its digest, then to compress it."""
    if body is None or body.size <= MOST_IN_MEMORY:
        # Compress in one call: each call releases the GIL, and must then wait to get it back.
        into.write(_compressed(fields, [head, *(body or ())], stored))
        return
    deflater = isal_zlib.compressobj(_LEVEL, wbits=_GZIP)
    output = deflater.compress(_header(fields, chain([head], body)) + head)
    for piece in body:
        output += deflater.compress(piece)
        if len(output) > 65536:
            into.write(output)
            output = b""
    into.write(output + deflater.compress(_END) + deflater.flush())


def _compressed(fields: Fields, block: list[bytes], stored: bool = False) -> bytes:
    record = b"".join([_header(fields, block), *block, _END])
    if stored:
        return zlib_ng.compress(record, 0, _GZIP)  # isal has no level that only stores
    return isal_zlib.compress(record, _LEVEL if len(record) > _TINY else 0, _GZIP)


def _header(fields: Fields, block: Iterable[bytes]) -> bytes:
    digest, size = hashlib.sha1(usedforsecurity=False), 0
    for piece in block:
        digest.update(piece)
        size += len(piece)
    label = sha1_label(digest.digest()).encode()
    return b"WARC/1.1\r\n%bWARC-Block-Digest: %b\r\nContent-Length: %d\r\n\r\n" % (
        _lines(fields),
        label,
        size,
    )


def _lines(fields: Mapping[str, str]) -> bytes:
    lines = list(map(": ".join, fields.items()))
    if not "".join(lines).isprintable():
        lines = [_LINE_BREAKS.sub(" ", line) for line in lines]
    return ("\r\n".join(lines) + "\r\n").encode(errors="replace")


def _new_id() -> str:
    """A version 4 UUID, in a fifth of the time that the `uuid` module takes."""
    digits = _chance.getrandbits(128).to_bytes(16).hex()
    variant = _VARIANTS[digits[16]]
    return f"<urn:uuid:{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}>"


def _warc_date(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds").replace("+00:00", "Z")
