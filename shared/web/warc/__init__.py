"""WARC 1.1 files: packing records, writing, reading back, and recovery after a kill."""

from hirsel.shared.web.warc.member import DamagedRecord
from hirsel.shared.web.warc.reader import Reply, read_record
from hirsel.shared.web.warc.records import Original, Packed, pack_exchange
from hirsel.shared.web.warc.recovery import Orphan, RecoveredRecord, orphan
from hirsel.shared.web.warc.writer import WarcWriter

__all__ = [
    "DamagedRecord",
    "Original",
    "Orphan",
    "Packed",
    "RecoveredRecord",
    "Reply",
    "WarcWriter",
    "orphan",
    "pack_exchange",
    "read_record",
]
