"""Checks that a record in a WARC file is still intact."""

import io
from typing import BinaryIO

from zlib_ng import zlib_ng

from hirsel.shared.web.warc.member import DamagedRecord, Member

_END = b"\r\n\r\n"


def holds_record(stream: BinaryIO, length: int, record_id: str) -> bool:
    """Reads the whole record, so that gzip's checksum reveals any changed byte."""
    try:
        member = Member(stream, length, "")
        if member.fields.get("warc-record-id") != record_id:
            return False
        for _ in member.block:
            pass
    except DamagedRecord:
        return False
    return True


def holds_ends(start: bytes, last_four: bytes, record_id: str) -> bool:
    """A cheap check from a record's two ends: gzip's trailing size must match the size that its header implies."""
    try:
        member = Member(io.BytesIO(start), len(start), "")
    except DamagedRecord:
        return False
    header_size = zlib_ng.decompressobj(31).decompress(start, len(start)).find(_END) + len(_END)
    size = (header_size + member.block_size + len(_END)) % 2**32
    return member.fields.get("warc-record-id") == record_id and last_four == size.to_bytes(4, "little")
