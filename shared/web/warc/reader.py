"""Reads one record back from a WARC, with the same HTTP parser that the client uses."""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from msgspec import Struct

from hirsel.shared.web.http.headers import Headers
from hirsel.shared.web.http.parser import ReplyParser, UnreadableReply, read_payload
from hirsel.shared.web.warc.member import DamagedRecord, Member


class Reply(Struct):
    """`payload` is de-chunked but keeps its content coding. It is lazy, and may raise DamagedRecord."""

    status: int
    headers: Headers
    payload: Iterator[bytes]
    fields: dict[str, str]


def read_record(stream: BinaryIO, length: int, place: str = "a WARC record") -> Reply:
    """The record at the stream's position. `place` names it in errors."""
    member = Member(stream, length, place)
    return reply_in(member.fields, member.block, place)


def reply_in(fields: dict[str, str], block: Iterator[bytes], place: str) -> Reply:
    content_type = fields.get("content-type", "")
    if not content_type.lower().startswith("application/http"):
        return Reply(200, [("content-type", content_type)] if content_type else [], block, fields)
    parser = ReplyParser()
    try:
        for piece in block:
            start = parser.feed(piece)[1]
            if parser.status:
                payload = chain([start] if start else [], read_payload(parser, block))
                return Reply(parser.status, parser.headers, payload, fields)
        start = parser.finish()[1]
    except UnreadableReply as error:
        raise DamagedRecord(place, f"the server {error}") from error
    # An empty block is the revisit of a reply that had no status line.
    return Reply(parser.status or 200, parser.headers, iter([start] if start else []), fields)
