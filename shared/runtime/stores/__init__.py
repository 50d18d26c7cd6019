"""Long-term file storage: a folder, HDFS or S3."""

from hirsel.shared.runtime.stores.addresses import open_store
from hirsel.shared.runtime.stores.errors import Conflict, Mismatch, NotStored, StoreAway
from hirsel.shared.runtime.stores.store import Entry, Store, Stored

__all__ = [
    "Conflict",
    "Entry",
    "Mismatch",
    "NotStored",
    "Store",
    "StoreAway",
    "Stored",
    "open_store",
]
