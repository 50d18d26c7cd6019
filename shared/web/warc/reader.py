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
    return reply_in(Member(stream, length, place))


def reply_in(member: Member) -> Reply:
    fields = member.fields
    content_type = fields.get("content-type", "")
    if not content_type.lower().startswith("application/http"):
        return Reply(200, [("content-type", content_type)] if content_type else [], member.block, fields)
    parser = ReplyParser()
    try:
        for piece in member.block:
            start = parser.feed(piece)[1]
            if parser.status:
                payload = chain([start] if start else [], read_payload(parser, member.block))
                return Reply(parser.status, parser.headers, payload, fields)
        start = parser.finish()[1]
    except UnreadableReply as error:
        raise DamagedRecord(member.place, f"the server {error}") from error
    # An empty block is the revisit of a reply that had no status line.
    return Reply(parser.status or 200, parser.headers, iter([start] if start else []), fields)
