"""Copies records with their cookie values masked, for WARCs that were sealed with a login session in them."""

import hashlib
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from zlib_ng import zlib_ng

from hirsel.shared.web.http.cookie_masks import mask_cookie_lines, mask_set_cookie
from hirsel.shared.web.http.exchange import sha1_label
from hirsel.shared.web.http.headers import Headers
from hirsel.shared.web.http.spool import Spool
from hirsel.shared.web.warc.member import Member

_MAX_HEAD = 4 * 2**20
_SMALL = 2**20  # records up to this many bytes get the best compression
_END_OF_HEAD = re.compile(rb"\n\r{0,2}\n")
_GZIP_FRAME = 18  # bytes of a member's header and trailer
_COMMENT = 0x10


def masked_headers(headers: Headers) -> Headers:
    """A parsed reply's headers, with the Set-Cookie values masked."""
    return [
        (name, mask_set_cookie(value) if name.startswith("set-cookie") else value) for name, value in headers
    ]


def masked_copy(member: Member, spool_dir: Path, *, pad_to: int = 0) -> Spool | None:
    """The masked record as a gzip member, or None if it has nothing to mask. The payload is unchanged."""
    head, rest = _split(member)
    masked, names = mask_cookie_lines(head)
    if masked == head:
        return None
    already = filter(None, member.fields.get("hirsel-masked", "").split(", "))
    changes = {"Hirsel-Masked": ", ".join(dict.fromkeys([*already, *names]))}
    return _packed(member, changes, chain([masked], rest), spool_dir, pad_to)


def copy_with_fields(member: Member, changes: dict[str, str], spool_dir: Path, *, mask: bool) -> Spool:
    head, rest = _split(member)
    return _packed(member, changes, chain([mask_cookie_lines(head)[0] if mask else head], rest), spool_dir, 0)


def _split(member: Member) -> tuple[bytes, Iterator[bytes]]:
    """Splits a record's block into its HTTP head and the rest."""
    if not member.fields.get("content-type", "").lower().startswith("application/http"):
        return b"", member.block
    seen = b""
    for piece in member.block:
        seen += piece
        if end := _END_OF_HEAD.search(seen):
            head, seen = seen[: end.end()], seen[end.end() :]
            break
        if len(seen) > _MAX_HEAD:
            return b"", chain([seen], member.block)
    else:
        head, seen = seen, b""
    if not re.match(rb"\s*(HTTP/|ICY |[A-Z-]+ \S+ HTTP/)", head, re.IGNORECASE):  # a reply that is all body
        return b"", chain([head, seen], member.block)
    return head, chain([seen], member.block)


def _packed(
    member: Member, changes: dict[str, str], block: Iterable[bytes], spool_dir: Path, pad_to: int
) -> Spool:
    with closing(Spool(spool_dir)) as plain, closing(Spool(spool_dir)) as deflated:
        digest = hashlib.sha1(usedforsecurity=False)
        for piece in block:
            digest.update(piece)
            plain.write(piece)
        changes = changes | {
            "WARC-Block-Digest": sha1_label(digest.digest()),
            "Content-Length": str(plain.size),
        }
        record = chain([_header(member.header, changes)], plain, [b"\r\n\r\n"])
        trailer = _deflate(record, deflated.write, 9 if plain.size <= _SMALL else 3)
        # Pad with a gzip comment, so that the copy has the length that existing indexes give.
        spare = pad_to - _GZIP_FRAME - deflated.size
        copy = Spool(spool_dir)
        copy.write(b"\x1f\x8b\x08" + bytes([_COMMENT if spare > 0 else 0]) + b"\0\0\0\0\0\xff")
        for piece in chain([b" " * (spare - 1) + b"\0"] if spare > 0 else [], deflated, [trailer]):
            copy.write(piece)
        return copy


def _header(stored: bytes, changes: dict[str, str]) -> bytes:
    changed = {name.lower().encode() for name in changes}
    kept = [line for line in stored.split(b"\r\n") if line.partition(b":")[0].lower() not in changed]
    return b"\r\n".join([*kept, *(f"{name}: {value}".encode() for name, value in changes.items()), b"", b""])


def _deflate(pieces: Iterable[bytes], write: Callable[[bytes], None], level: int) -> bytes:
    """Compresses the pieces into `write`, and returns the gzip trailer."""
    deflater, checksum, size = zlib_ng.compressobj(level, wbits=-15), 0, 0
    for piece in pieces:
        write(deflater.compress(piece))
        checksum, size = zlib_ng.crc32(piece, checksum), size + len(piece)
    write(deflater.flush())
    return struct.pack("<II", checksum, size & 0xFFFFFFFF)
