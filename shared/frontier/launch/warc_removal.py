"""Deleting the captures of a job: they leave the index at once, and each file goes when nothing needs it."""

import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from more_itertools import chunked

from hirsel.shared.archive import warcs, withdrawn
from hirsel.shared.archive.warcs import WarcRow
from hirsel.shared.base.errors import HirselError
from hirsel.shared.frontier.lease.claims import LEASE_SECONDS
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.warc.files import open_name

_IN_WARC = "warc_id = :id AND warc_id IS NOT NULL"
_STILL_TO_STORE = """SELECT f.warc_id FROM package_files f
                         WHERE f.warc_id IN :ids AND f.warc_id IS NOT NULL AND NOT f.stored"""


def left_by_deleted_jobs(tx: Tx) -> dict[str, list[WarcRow]]:
    """The WARCs that outlived their jobs and are still replayed, by the name of the job's folder."""
    found = defaultdict(list)
    for row in tx.rows(
        WarcRow,
        f"""SELECT {warcs.COLUMNS} FROM warcs w WHERE launch_id <> 0 AND NOT withdrawn
            AND NOT EXISTS (SELECT 1 FROM launches WHERE id = w.launch_id) ORDER BY id""",
    ):
        found[Path(row.folder).parent.name].append(row)
    return dict(found)


def stop_reuse(services: Services, files: Collection[WarcRow]) -> None:
    """Returns once no fetcher can write another revisit of these files' records."""
    if far := next((row for row in files if not _is_in_reach(services.settings, row)), None):
        raise HirselError(f"{far.name} is on {far.node}, out of reach from here. Nothing was deleted.")
    for row in files:
        with services.db.read() as tx:
            ids = tx.column(f"SELECT id FROM captures WHERE {_IN_WARC} AND reusable", id=row.id)
        for batch in chunked(ids, batches.AT_ONCE):
            with batches.write(services.db, durable=True) as tx:
                tx.run("UPDATE captures SET reusable = FALSE WHERE id IN :ids", ids=batch)
    _let_leases_drain(services.db)


def withdraw(tx: Tx, files: Collection[WarcRow]) -> None:
    tx.run("UPDATE warcs SET withdrawn = TRUE WHERE id IN :ids", ids=[row.id for row in files])


def remove_unneeded(services: Services) -> list[Path]:
    """Deletes the withdrawn WARCs that nothing needs, and returns their paths. Another machine's are left to it."""
    settings, removed = services.settings, []
    with services.db.read() as tx:
        ids = withdrawn.unneeded(tx)
        ids -= set(tx.column(_STILL_TO_STORE, ids=ids))
        files = tx.rows(WarcRow, f"SELECT {warcs.COLUMNS} FROM warcs WHERE id IN :ids", ids=ids)
    for row in files:
        if not _is_in_reach(settings, row):
            continue
        # The file goes first: one that outlived its row would be indexed again by a rebuild.
        if path := warcs.locate(settings, row):
            path.unlink(missing_ok=True)
            open_name(path).unlink(missing_ok=True)
            removed.append(path)
        batches.delete_all(services.db, "cdx", "filename, start", "filename = :name", name=row.name)
        batches.delete_all(services.db, "captures", "id", _IN_WARC, id=row.id)
        with services.db.write() as tx:
            tx.run("DELETE FROM warcs WHERE id = :id", id=row.id)
        remove_if_no_warcs(settings.dir / row.folder)
    return removed


def remove_if_no_warcs(folder: Path) -> None:
    if folder.is_dir() and not any(folder.glob("*.warc.gz*")):
        for log in folder.glob("*crawl.log*"):
            log.unlink()
        with suppress(OSError):  # whatever else is there, a person put there
            folder.rmdir()
            folder.parent.rmdir()


def _is_in_reach(settings: Settings, row: WarcRow) -> bool:
    return bool(row.node == settings.node or row.store or warcs.locate(settings, row))


def _let_leases_drain(db: Database) -> None:
    """Waits for current leases to end: a fetcher may have chosen an original for a revisit not yet committed."""
    with db.read() as tx:
        held = tx.column("SELECT id FROM leases WHERE expires_at > :now", now=tx.now)
    deadline = time.monotonic() + LEASE_SECONDS
    while held and time.monotonic() < deadline:
        time.sleep(0.1)
        with db.read() as tx:
            held = tx.column("SELECT id FROM leases WHERE id IN :ids", ids=held)
