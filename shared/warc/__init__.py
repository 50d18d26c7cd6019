"""WARC 1.1 files: packing records, writing, reading back, and recovery after a kill."""

from shared.warc.member import DamagedRecord
from shared.warc.reader import Reply, read_record
from shared.warc.records import Original, Packed, pack_exchange
from shared.warc.recovery import Orphan, Stored, orphan
from shared.warc.writer import WarcWriter

__all__ = [
    "DamagedRecord",
    "Original",
    "Orphan",
    "Packed",
    "Reply",
    "Stored",
    "WarcWriter",
    "orphan",
    "pack_exchange",
    "read_record",
]
