"""Long-term file storage: a folder, HDFS or S3."""

from hirsel.shared.runtime.stores.addresses import open_store
from hirsel.shared.runtime.stores.errors import Conflict, Mismatch, NotStored, StoreAway
from hirsel.shared.runtime.stores.store import Entry, Store, StoredFile

__all__ = [
    "Conflict",
    "Entry",
    "Mismatch",
    "NotStored",
    "Store",
    "StoreAway",
    "StoredFile",
    "open_store",
]
