"""Keeps a payload for a second reader, since a record is read only once."""

from collections.abc import Iterator


def copied(pieces: Iterator[bytes], into: list[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        into.append(piece)
        yield piece
