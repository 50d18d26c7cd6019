"""Long-term file storage: a folder, HDFS or S3."""

from hirsel.shared.runtime.stores.addresses import open_store
from hirsel.shared.runtime.stores.errors import Mismatch, NotStored, StoreAway, StoreConflict
from hirsel.shared.runtime.stores.store import Store
