"""Places that keep files for good: a folder, HDFS or S3."""

from shared.stores.addresses import open_store
from shared.stores.errors import Conflict, Mismatch, NotStored, StoreAway
from shared.stores.store import Entry, Store, Stored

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
