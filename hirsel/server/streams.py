"""Streaming responses from blocking iterators."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain

from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

PIECE = 256 * 1024


def text_answer(parts: Iterable[str], media_type: str) -> Response:
    """Streams text. The first piece is made before the status is sent, so an early error gets its own status."""
    pieces = _gathered(parts)
    first = next(pieces)
    if len(first) < PIECE:
        return Response(first, media_type=media_type)
    return StreamingResponse(chain([first], pieces), media_type=media_type)


def _gathered(parts: Iterable[str]) -> Iterator[bytes]:
    piece = bytearray()
    for part in parts:
        piece += part.encode()
        if len(piece) >= PIECE:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


class ClosingAnswer(StreamingResponse):
    """A streaming response that always closes its source, since Waybacks often hang up half way."""

    def __init__(
        self, pieces: Iterator[bytes], source: ExitStack, status: int, headers: dict[str, str]
    ) -> None:
        super().__init__(pieces, status, headers)
        self._source = source

    def close(self) -> None:
        """For an answer that will never be sent."""
        self._source.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._source:
            await super().__call__(scope, receive, send)
