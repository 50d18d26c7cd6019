"""Copies a record of any tool's WARC into a gzip member of its own, framed as the standard asks."""

import os
import re
import uuid
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

from isal import isal_zlib

from hirsel.shared.web.warc.member import inflater_at
from hirsel.shared.web.warc.scanner import Framed

_PIECE = 256 * 1024
_GZIP, _LEVEL = 31, 2
_STRICT_HEADER = re.compile(rb"WARC/[0-9.]+\r\n(?:[\w-]+:[^\r\n]*+\r\n)*+\r\n")
_FOLD = re.compile(rb"\n[ \t]+")
_END = b"\r\n\r\n"

Changes = Mapping[str, str | None]  # WARC fields to set. None removes one


def derived_id(seed: str) -> str:
    """An id for a record that has none. It is the same each time that the record is read."""
    return f"<{uuid.uuid5(uuid.NAMESPACE_URL, seed).urn}>"


def is_copied_as_it_is(record: Framed[Any], changes: Changes) -> bool:
    is_strict = record.ending == _END and _STRICT_HEADER.fullmatch(record.header) is not None
    return record.is_gzip and is_strict and not changes


def as_member(file: BinaryIO, record: Framed[Any], changes: Changes) -> Iterator[bytes]:
    """The record's own gzip member, if that will do. In any case its block is unchanged."""
    if is_copied_as_it_is(record, changes):
        yield from _stretch(file, record.offset, record.length)
        return
    deflater = isal_zlib.compressobj(_LEVEL, wbits=_GZIP)
    yield deflater.compress(_strict_header(record.header, changes))
    yield from map(deflater.compress, _block(file, record))
    yield deflater.compress(_END) + deflater.flush()


def _strict_header(header: bytes, changes: Changes) -> bytes:
    if not changes and _STRICT_HEADER.fullmatch(header):
        return header
    version, *lines = _FOLD.sub(b" ", header.replace(b"\r", b"")).split(b"\n")
    changed = {name.lower().encode() for name in changes}
    fields = [(name.strip(), value.strip()) for name, _, value in (line.partition(b":") for line in lines)]
    fields = [(name, value) for name, value in fields if name and name.lower() not in changed]
    fields += [(name.encode(), value.encode()) for name, value in changes.items() if value is not None]
    return b"\r\n".join([version.strip(), *(b"%s: %s" % field for field in fields), b"", b""])


def _block(file: BinaryIO, record: Framed[Any]) -> Iterator[bytes]:
    skip, left = len(record.header), record.block_size
    if not record.is_gzip:
        yield from _stretch(file, record.offset + skip, left)
        return
    for piece in iter(inflater_at(file, record.offset, record.offset + record.length).read, b""):
        wanted = piece[skip : skip + left]
        skip, left = max(0, skip - len(piece)), left - len(wanted)
        yield wanted


def _stretch(file: BinaryIO, offset: int, length: int) -> Iterator[bytes]:
    for start in range(offset, offset + length, _PIECE):
        yield os.pread(file.fileno(), min(_PIECE, offset + length - start), start)
