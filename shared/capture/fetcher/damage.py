"""Finding WARCs of unfinished launches that something else has cut, deleted, changed or replaced."""

import logging
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from hirsel.shared.archive import warcs
from hirsel.shared.frontier.steer.lost_records import forget
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.warc.files import disk_faults, open_either, open_name
from hirsel.shared.web.warc.integrity import holds_record

log = logging.getLogger(__name__)


def check_sealed(services: Services, launch_ids: Collection[int] | None = None) -> None:
    """Checks this machine's sealed WARCs, of these launches or all unfinished ones. Reads only changed files."""
    with services.db.read() as tx:
        if launch_ids is None:
            launch_ids = tx.column("SELECT id FROM launches WHERE ended_at IS NULL AND imported_at IS NULL")
        files = warcs.only_copies(tx, services.settings.node, launch_ids)
    for warc in files:
        path = warcs.locate(services.settings, warc)
        if not _is_sound(services, warc, path):
            write_off(services, warc, path)


def _is_sound(services: Services, warc: warcs.WarcRow, path: Path | None) -> bool:
    if path is None:
        return False
    try:
        found = path.stat()
    except OSError:  # it is being recovered or moved to a store, and is looked at again later
        return True
    if found.st_size != warc.size:
        return False
    if found.st_mtime > warc.seen_at:
        if _check_records(services, warc, path)[1]:
            return False
        with services.db.write(durable=False) as tx:
            tx.run("UPDATE warcs SET seen_at = :at WHERE id = :id", id=warc.id, at=found.st_mtime)
    return True


def settle_losses(services: Services, warc: warcs.WarcRow, path: Path) -> bool:
    """Before recovery, requeues a file's lost captures. Returns whether to keep it: at most its end is lost."""
    whole, lost = _check_records(services, warc, path)
    if not lost:
        return True
    if not whole or whole[-1] > lost[0]:
        write_off(services, warc, path)
        return False
    count = forget(services.db, warc, lost[0])
    log.warning("%s has been cut short. Its last %d captures are fetched again.", warc.name, count)
    return True


def write_off(services: Services, warc: warcs.WarcRow, path: Path | None) -> None:
    """Gives up a WARC: renames what is left of it to *.damaged, and requeues its captures."""
    with services.db.read() as tx:
        if tx.value(
            "SELECT store FROM warcs WHERE id = :id", id=warc.id
        ):  # it has only just been moved there
            return
    if path:
        with disk_faults("set aside", path):
            for name in (path, open_name(path)):
                with suppress(FileNotFoundError):
                    name.rename(path.with_name(f"{path.name}.damaged"))
    if count := forget(services.db, warc):
        fate = "damaged" if path else "missing"
        log.warning("%s is %s. Its %d captures are fetched again.", warc.name, fate, count)
    with services.db.write() as tx:
        warcs.lose(tx, warc.id)


def _check_records(services: Services, warc: warcs.WarcRow, path: Path) -> tuple[list[int], list[int]]:
    """The offsets of its committed captures: those that can be read, and those that cannot."""
    with services.db.read() as tx:
        places = tx.all(
            """SELECT start, length, record_id FROM captures WHERE warc_id = :id AND warc_id IS NOT NULL
               ORDER BY start""",
            id=warc.id,
        )
    whole: list[int] = []
    lost: list[int] = []
    with disk_faults("read", path), open_either(path) as file:
        for start, length, record_id in places:
            file.seek(start)
            (whole if holds_record(file, length, record_id) else lost).append(start)
    return whole, lost
