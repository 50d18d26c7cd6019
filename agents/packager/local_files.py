"""Deletes local WARCs once their stored copies are verified."""

from contextlib import suppress
from pathlib import Path

from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.base.remedies import Remark
from hirsel.shared.preservation import packages
from hirsel.shared.preservation.local_warcs import local_copy
from hirsel.shared.preservation.locks import turn_at
from hirsel.shared.preservation.packages import WARC_KINDS, WRITTEN, File, Package
from hirsel.shared.preservation.steps import stop
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import Mismatch, open_store
from hirsel.shared.runtime.stores.streams import RunningDigest, pieces_of_file
from hirsel.shared.web.warc.files import disk_faults


def clear_all(services: Services) -> None:
    """Deletes this machine's WARCs, for every package that asks for that."""
    with services.db.read() as tx:
        asking = packages.where(
            tx,
            """delete_local AND stopped IS NULL AND stage IN :stages AND id IN
               (SELECT package_id FROM package_files WHERE kind IN ('warc', 'viral') AND NOT cleared)""",
            stages=WRITTEN,
        )
    for package in asking:
        with suppress(TransientError):  # an unreachable store must not hold up the others
            clear(services, package)


def clear(services: Services, package: Package) -> None:
    """Deletes a package's local WARCs. If any differs from its copy, none is deleted and the package stops."""
    if not (package.delete_local and package.is_written and _ready(services, package)):
        return
    with turn_at(services, package.id) as ours:
        with services.db.read() as tx:
            package = packages.get(tx, package.id)
        if not ours or package.stopped:
            return
        ready = _ready(services, package)
        try:
            for file, path in ready:
                _compare(services, package, file, path)
        except TransientError:
            raise
        except HirselError as error:
            stop(services, package, Remark(f"{error.remark.text} No local file was deleted.", error.remedy))
            return
        for file, path in ready:
            if path:
                with disk_faults("delete", path):
                    path.unlink(missing_ok=True)
            with services.db.write() as tx:
                packages.update_file(tx, file.id, cleared=True)


def _ready(services: Services, package: Package) -> list[tuple[File, Path | None]]:
    """This machine's WARCs that are extracted, indexed and served from the store. A missing one has no path."""
    with services.db.read() as tx:
        files = [
            file for file in packages.files(tx, package.id, WARC_KINDS) if file.stored and not file.cleared
        ]
        rows = tx.all(
            """SELECT id, node, store IS NULL
                      OR id IN (SELECT warc_id FROM captures WHERE launch_id = :launch AND to_extract)
                      OR id IN (SELECT warc_id FROM captures WHERE launch_id = :launch AND to_index) AS needed
               FROM warcs WHERE id IN :ids""",
            ids=[file.warc_id for file in files if file.warc_id],
            launch=package.launch_id or 0,
        )
    needed = {row.id for row in rows if row.needed}
    elsewhere = {row.id for row in rows if row.node != services.settings.node}
    found = [(file, local_copy(services, file)) for file in files if file.warc_id not in needed]
    return [(file, path) for file, path in found if path or (file.warc_id and file.warc_id not in elsewhere)]


def _compare(services: Services, package: Package, file: File, path: Path | None) -> None:
    """Rehashes both the local file and its copy, which may be old, or have been made on another machine."""
    if path is None:
        return
    store = open_store(package.store, services.settings)
    store.verify(file.path, str(file.sha512))
    with disk_faults("read", path):
        if RunningDigest().add(pieces_of_file(path)).sha512 != file.sha512:
            raise Mismatch(f"{path} does not match its copy in {store.address}.")
        if Path(store.path_of(file.path)).resolve() == path.resolve():
            raise HirselError(f"{path} is itself the stored copy.")
