"""SQLite keeps a batch's scratch pages in memory, and lets a report's go to disk."""

from contextlib import closing

from hirsel.shared.runtime.db.database import open_database

ON_DISK, IN_MEMORY = 0, 2


def test_only_batches_keep_their_scratch_pages_in_memory(embedded_settings):
    def place(tx):
        return tx.value("PRAGMA temp_store")

    embedded_settings.dir.mkdir(parents=True, exist_ok=True)
    with closing(open_database(embedded_settings)) as db:
        places = [db.in_parallel(place), db.query(place), db.apply(place)]
        with db.write() as tx:
            places.append(place(tx))
    assert places == [IN_MEMORY, ON_DISK, IN_MEMORY, ON_DISK]
