"""Settling which WARCs and which lines of the crawl log belong to a checkpoint's package."""

from datetime import datetime
from typing import Any

from hirsel.shared.base.errors import TransientError
from hirsel.shared.capture.fetcher.salvage import salvage
from hirsel.shared.preservation import packages
from hirsel.shared.preservation.checkpoints import take, warcs_of_originals
from hirsel.shared.preservation.heritrix_jobs import gather
from hirsel.shared.preservation.packages import WARC_KINDS, Package
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services

# A crawl log line goes with the WARC that holds its record, so that it is in exactly one package.
IN_LOG = """c.launch_id = :launch
            AND (c.warc_id IN :warcs OR c.warc_id IS NULL AND c.id > :after AND c.id <= :until)"""


def settle(services: Services, package: Package) -> None:
    """Waits for the package's WARCs to be sealed, which fixes its list of files and its crawl log."""
    if package.is_heritrix:
        gather(services, package)
        return
    if _still_open(services, package):
        salvage(services, ())  # their writer may be dead, with no fetcher left to notice
    if still_open := _still_open(services, package):
        raise TransientError(f"The fetcher on {still_open[0].node} has yet to seal {still_open[0].name}.")
    with services.db.write() as tx:
        _settle_files(tx, package)
    with services.db.read() as tx:  # these searches grow with the launch
        holders = _holders_of_originals(tx, package)
        sql = f"SELECT c.date, c.logged_at FROM captures c WHERE {IN_LOG} ORDER BY c.id LIMIT 1"
        first = tx.one(sql, **log_bounds(tx, package))
    with services.db.write() as tx:
        for launch_id in holders:
            take(tx, launch_id, package.store, delete_local=False)
        if first:
            began = datetime.fromisoformat(first.date).timestamp() if first.date else first.logged_at
            packages.update(tx, package.id, started_at=began)


def log_bounds(tx: Tx, package: Package) -> dict[str, Any]:
    """The parameters of IN_LOG."""
    ids = [file.warc_id for file in packages.files(tx, package.id, WARC_KINDS)]
    return {"launch": package.launch_id, "warcs": ids, "after": package.log_after, "until": package.log_until}


def _rows(tx: Tx, package: Package) -> list[Any]:
    return tx.all(
        """SELECT f.id AS file_id, f.name, w.node, w.size, w.state
           FROM package_files f LEFT JOIN warcs w ON w.id = f.warc_id WHERE f.package_id = :id ORDER BY f.id""",
        id=package.id,
    )


def _still_open(services: Services, package: Package) -> list[Any]:
    with services.db.read() as tx:
        return [row for row in _rows(tx, package) if row.state == "open"]


def _settle_files(tx: Tx, package: Package) -> None:
    for row in _rows(tx, package):
        if row.state == "sealed":
            packages.update_file(tx, row.file_id, size=row.size)
        elif row.state == "lost":
            leave_out(tx, package, row.name, f"{row.name} was lost on {row.node}.")
        else:  # it was empty, so it was deleted
            tx.run("DELETE FROM package_files WHERE id = :id", id=row.file_id)


def leave_out(tx: Tx, package: Package, name: str, why: str) -> None:
    """Drops a lost WARC from the package. If it turns up, a fetcher recovers it for a later checkpoint."""
    tx.run("DELETE FROM package_files WHERE package_id = :id AND name = :name", id=package.id, name=name)
    tx.run("UPDATE warcs SET state = 'lost' WHERE name = :name", name=name)
    packages.note(tx, package.id, f"{why} It is left out.")


def _holders_of_originals(tx: Tx, package: Package) -> list[int]:
    """The launches, of any job, that hold unpackaged originals of this package's revisits."""
    untaken = (row for row in warcs_of_originals(tx, package) if not row.package and row.state != "lost")
    return sorted({row.launch_id for row in untaken if row.launch_id})
