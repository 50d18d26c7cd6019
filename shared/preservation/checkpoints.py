"""Checkpoints: each puts a launch's unpackaged WARCs into a new package. Fetchers seal them and start new files."""

import time
from typing import Any

from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.new_launches import file_name_for
from hirsel.shared.preservation import packages
from hirsel.shared.preservation.packages import WARC_KINDS, Package
from hirsel.shared.runtime.db.database import LAUNCHES, Tx

_UNTAKEN = """state <> 'lost' AND NOT EXISTS
              (SELECT 1 FROM package_files f WHERE f.warc_id = w.id AND f.warc_id IS NOT NULL)"""


def take(tx: Tx, launch_id: int, store: str, *, delete_local: bool) -> Package | None:
    """Creates a package, or returns None if nothing is new. The launch's job may have been deleted."""
    launch = launches.load(tx, [launch_id]).get(launch_id)
    if launch and launch.state == launches.IMPORTING:  # its crawl log is not whole yet
        return None
    launches.mark_checkpointed(tx, launch_id)
    files = tx.all(
        f"SELECT id, name, folder, size, viral FROM warcs w WHERE launch_id = :id AND {_UNTAKEN}",
        id=launch_id,
    )
    after = tx.value("SELECT MAX(log_until) FROM packages WHERE launch_id = :id", id=launch_id) or 0
    until = tx.value("SELECT MAX(id) FROM captures WHERE launch_id = :id", id=launch_id) or 0
    if not (files or (launch and _has_failures_after(tx, launch_id, after))):
        return None
    stream = file_name_for(launch.job_id) if launch else files[0].folder.split("/")[1]
    last = tx.value("SELECT MAX(number) FROM packages WHERE stream = :stream", stream=stream) or 0
    package = packages.create(
        tx,
        name=f"{stream}-cp{last + 1:05}-{time.strftime('%Y%m%d%H%M%S', time.gmtime(tx.now))}",
        stream=stream,
        number=last + 1,
        job_id=launch.job_id if launch else stream,
        launch_id=launch_id,
        launch_number=launch and launch.number,
        folder=launch.folder if launch else files[0].folder,
        store=store,
        log_after=after,
        log_until=max(after, until),
        started_at=tx.now,
        delete_local=delete_local,
    )
    for warc in files:
        kind = "viral" if warc.viral else "warc"
        packages.add_file(tx, package, kind, warc.name, warc_id=warc.id, size=warc.size)
    tx.ring(LAUNCHES)
    return package


def _has_failures_after(tx: Tx, launch_id: int, capture_id: int) -> bool:
    sql = "SELECT 1 FROM captures WHERE launch_id = :id AND id > :after AND warc_id IS NULL LIMIT 1"
    return bool(tx.value(sql, id=launch_id, after=capture_id))


def launches_due(tx: Tx, every: float) -> list[int]:
    """The launches that have ended since their last checkpoint, or have run `every` seconds without one (0: never)."""
    return tx.column(
        """SELECT id FROM launches
           WHERE ended_at > COALESCE(checkpointed_at, 0)
              OR ended_at IS NULL AND imported_at IS NULL AND COALESCE(checkpointed_at, started_at) < :since
           ORDER BY id""",
        since=tx.now - every if every else 0.0,
    )


def warcs_of_originals(tx: Tx, package: Package) -> list[Any]:
    """The outside WARCs that the package's revisits refer to. `stored` and `package` are null if unpackaged."""
    return tx.all(
        """SELECT w.name, w.launch_id, w.state, f.stored, f.path, f.size, p.name AS package, p.stopped
           FROM warcs w LEFT JOIN package_files f ON f.warc_id = w.id AND f.warc_id IS NOT NULL
                        LEFT JOIN packages p ON p.id = f.package_id
           WHERE w.id NOT IN :ids AND w.id IN
                 (SELECT o.warc_id FROM captures r JOIN captures o ON o.id = r.original_id
                  WHERE r.warc_id IN :ids AND r.warc_id IS NOT NULL)
           ORDER BY w.id""",
        ids=[file.warc_id for file in packages.files(tx, package.id, WARC_KINDS) if file.warc_id],
    )
