"""Removing content codings, within a limit, from bodies that may be cut, damaged or mislabelled."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from zlib_ng import zlib_ng

from hirsel.shared.web.links.headers import Headers, header_values

MAX_CODINGS = 5
GZIP_MAGIC = b"\x1f\x8b"

_MAX_GZIP_MEMBERS = 10_000
_STEP = 16 * 1024
# A decoder may need this much before it gives anything: a block of zstd is up to 128 KiB.
_READ_AHEAD = 256 * 1024
_CODINGS = frozenset({"gzip", "x-gzip", "deflate", "br", "zstd"})
_ZSTD_MAGIC = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_BINARY = re.compile(b"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")

# Takes input slices and yields output pieces of at most `limit` bytes. Raises _Damaged on bad input.
_Decoder = Callable[[Iterable[bytes], int], Iterator[bytes]]


class _Damaged(Exception):
    pass


class LazyBody:
    """A response body that is read no further than asked. What was decoded for one reader is kept for the next."""

    def __init__(self, headers: Headers, chunks: Iterable[bytes]) -> None:
        self.headers = headers
        listed = ",".join(
            header_values(headers, "content-encoding") + header_values(headers, "transfer-encoding")
        )
        names = (name.strip() for name in listed.lower().split(","))
        self._codings = [name for name in names if name in _CODINGS][-MAX_CODINGS:]
        self._chunks = iter(chunks)
        self._raw = self._decoded = b""
        self._good_for = 0.0  # the highest limit that `_decoded` answers

    def read(self, limit: int, *, is_last_read: bool = False) -> bytes:
        """Up to `limit` decoded bytes, from the start."""
        if not self._codings:
            return self.read_coded(limit)
        if limit > self._good_for:
            most = limit + _READ_AHEAD
            data = self.read_coded(most)
            is_whole = len(data) < most
            # Other codings are decoded ahead even then, since only that tells them from mislabelled text.
            if is_last_read and len(self._codings) == 1 and data.startswith(GZIP_MAGIC):
                most = limit
            for coding in reversed(self._codings):
                data = remove_coding(data, coding, most)
                is_whole &= len(data) < most
            self._decoded, self._good_for = data, math.inf if is_whole else limit
        return self._decoded[:limit]

    def close(self) -> None:
        """Takes no more from the source. What was taken can still be read."""
        self._chunks = iter(())

    def read_coded(self, size: int) -> bytes:
        pieces, length = [self._raw] if self._raw else [], len(self._raw)
        while length < size and (chunk := next(self._chunks, None)) is not None:
            pieces.append(chunk)
            length += len(chunk)
        self._raw = b"".join(pieces)
        return self._raw[:size]


def decoded_body(headers: Headers, body: Iterable[bytes], limit: int) -> bytes:
    return LazyBody(headers, body).read(limit, is_last_read=True)


def remove_coding(data: bytes, coding: str, limit: int) -> bytes:
    """Decodes by magic number, or failing that by `coding`. Data that was not encoded is returned unchanged."""
    if data.startswith(GZIP_MAGIC):
        return _salvage(partial(_inflate, window_bits=31, members=_MAX_GZIP_MEMBERS), data, limit)[0]
    if _ZSTD_MAGIC.match(data):
        return _unzstd(data, limit)
    if data[:1] and data[0] & 0x8F == 8 and int.from_bytes(data[:2]) % 31 == 0:
        decoder: _Decoder = partial(_inflate, window_bits=15)
    elif coding == "br":
        decoder = _unbrotli
    elif coding == "deflate":
        decoder = partial(_inflate, window_bits=-15)
    else:
        return data
    output, whole = _salvage(decoder, data, limit)
    # These codings have no reliable magic number, so plain text can look like the start of a stream.
    return output if whole or (output and _BINARY.search(data, 0, 1024)) else data


def _salvage(decoder: _Decoder, data: bytes, limit: int) -> tuple[bytes, bool]:
    """The output up to the limit or the first fault, and whether there was no fault."""
    reached = len(data)

    def slices(careful_from: int) -> Iterator[bytes]:
        nonlocal reached
        for reached in range(0, careful_from, _STEP):
            yield data[reached : reached + _STEP]
        for position in range(careful_from, min(careful_from + _STEP, len(data))):
            yield data[position : position + 1]

    output, whole = _collect(decoder(slices(len(data)), limit), limit)
    if not whole:
        # A failing decoder drops the good output of its last slice, so feed that slice again byte by byte.
        output, _ = _collect(decoder(slices(reached), limit), limit)
    return output, whole


def _collect(pieces: Iterator[bytes], limit: int) -> tuple[bytes, bool]:
    output, room = [], limit
    try:
        for piece in pieces:
            output.append(piece[:room])
            if (room := room - len(piece)) <= 0:
                break
    except _Damaged:
        return b"".join(output), False
    return b"".join(output), True


def _inflate(slices: Iterable[bytes], limit: int, window_bits: int, members: int = 1) -> Iterator[bytes]:
    stream = zlib_ng.decompressobj(window_bits)
    for rest in slices:
        while rest:
            if stream.eof:
                members -= 1
                if not members:
                    raise _Damaged
                stream = zlib_ng.decompressobj(window_bits)
            try:
                yield stream.decompress(rest, limit)
            except zlib_ng.error:  # type: ignore[misc]  # its stub declares an instance
                raise _Damaged from None
            rest = stream.unused_data
    if not stream.eof:
        raise _Damaged


def _unbrotli(slices: Iterable[bytes], limit: int) -> Iterator[bytes]:
    import brotli

    stream, most = brotli.Decompressor(), min(limit, 2**20)
    try:
        for piece in slices:
            output = stream.process(piece, output_buffer_limit=most)
            while output:
                yield output
                output = b"" if stream.is_finished() else stream.process(b"", output_buffer_limit=most)
    except brotli.error:
        raise _Damaged from None
    if not stream.is_finished():
        raise _Damaged


def _unzstd(data: bytes, limit: int) -> bytes:
    import zstandard

    def pieces() -> Iterator[bytes]:
        reader = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
        try:
            while piece := reader.read1(128 * 1024):
                yield piece
        except zstandard.ZstdError:
            raise _Damaged from None

    return _collect(pieces(), limit)[0]
