"""Each launch's crawl.log, in Heritrix's format. It is written from the database, so no line is lost or doubled."""

import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.warc.files import disk_faults

_LINES_AT_ONCE = 5000


class _Logged(NamedTuple):
    id: int
    logged_at: float
    status: int
    payload_size: int | None
    url: str
    path: str
    via: str | None
    mime: str | None
    date: str | None
    milliseconds: int | None
    digest: str | None
    notes: str
    start: int | None
    size: int | None
    name: str | None  # of its WARC
    source: str | None


def catch_up(services: Services, launch: Launch) -> int:
    """Appends the lines that this machine's copy lacks. Returns the id of the last capture in it."""
    folder = services.settings.dir / launch.folder
    with disk_faults("write to", folder / "crawl.log"):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "crawl.log").open("ab") as log, (folder / ".crawl.log.position").open("a+b") as note:
            fcntl.flock(log, fcntl.LOCK_EX)
            if (last := _resume(services, launch, log, note)) is None:
                _remove_if_empty(folder)
                return 0
            while rows := _rows_after(services, "c.launch_id = :launch", {"launch": launch.id}, last):
                log.write("".join(map(format_line, rows)).encode())
                log.flush()
                last = rows[-1].id
                note.truncate(0)
                note.write(f"{last} {os.fstat(log.fileno()).st_size} {_stamp(rows[-1].logged_at)}\n".encode())
                note.flush()
    return last


def _remove_if_empty(folder: Path) -> None:
    """Removes the empty log and folder that opening a just-deleted job's log has recreated."""
    log = folder / "crawl.log"
    with suppress(OSError):  # the deletion may be removing them too, or has kept the WARCs
        if not (log.exists() and log.stat().st_size):
            log.unlink(missing_ok=True)
            (folder / ".crawl.log.position").unlink(missing_ok=True)
            folder.rmdir()
            folder.parent.rmdir()


def _stamp(logged_at: float | None) -> int:
    return round((logged_at or 0) * 1000)


def _resume(services: Services, launch: Launch, log: BinaryIO, note: BinaryIO) -> int | None:
    """The last capture that is known to be in the log. Anything after it is cut off. None if the job was deleted."""
    note.seek(0)
    written = note.read()
    words = written.split() if written.endswith(b"\n") else []
    last, size, stamp = map(int, words) if len(words) == 3 and all(map(bytes.isdigit, words)) else (0, 0, 0)
    present = os.fstat(log.fileno()).st_size
    with services.db.read() as tx:
        if not tx.value("SELECT 1 FROM launches WHERE id = :id", id=launch.id):
            return None
        # A database that was restored from a backup gives its ids out again.
        is_same = stamp == _stamp(tx.value("SELECT logged_at FROM captures WHERE id = :id", id=last))
    if present < size or not is_same:
        last, size = 0, 0
    if present != size:
        log.truncate(size)
    return last


def lines_where(services: Services, condition: str, parameters: Mapping[str, Any]) -> Iterator[bytes]:
    """The lines of the captures `c` that meet a condition."""
    last = 0
    while rows := _rows_after(services, condition, parameters, last):
        yield "".join(map(format_line, rows)).encode()
        last = rows[-1].id


def _rows_after(
    services: Services, condition: str, parameters: Mapping[str, Any], last: int
) -> list[_Logged]:
    with services.db.read() as tx:
        return tx.rows(
            _Logged,
            f"""SELECT c.id, c.logged_at, c.status, c.payload_size, c.url, c.path, c.via, c.mime, c.date,
                      c.milliseconds, c.digest, c.notes, c.start, c.size, w.name, COALESCE(s.source, s.url) AS source
               FROM captures c LEFT JOIN warcs w ON w.id = c.warc_id LEFT JOIN seeds s ON s.id = c.seed_id
               WHERE {condition} AND c.id > :last ORDER BY c.id LIMIT :most""",
            last=last,
            most=_LINES_AT_ONCE,
            **parameters,
        )


@lru_cache(16)  # a commit's lines share their time
def _log_time(logged_at: float) -> str:
    return datetime.fromtimestamp(logged_at, UTC).isoformat(timespec="milliseconds")[:-6]


def format_line(row: _Logged) -> str:
    began = "".join(filter(str.isdigit, row.date[:23])) + f"+{row.milliseconds}" if row.date else None
    size = "-" if row.payload_size is None else row.payload_size
    words = (
        row.url,
        row.path,
        row.via,
        row.mime or "unknown",
        "#000",
        began,
        row.digest,
        row.source,
        row.notes,
    )
    columns = " ".join(["%20".join(word.split()) if word else "-" for word in words])
    details = (
        {"warcFilename": row.name, "warcFileOffset": row.start, "contentSize": row.size} if row.name else {}
    )
    return f"{_log_time(row.logged_at)}Z {row.status:>5} {size:>10} {columns} {to_json(details)}\n"


def catch_up_all(services: Services) -> None:
    with services.db.read() as tx:
        behind = launches.load(tx, tx.column("SELECT id FROM launches WHERE NOT logged"))
    for launch in behind.values():
        last = catch_up(services, launch)
        if launch.ended_at:
            with services.db.write(durable=False) as tx:
                # A block adds lines to a launch that has ended, and may have done so just now.
                tx.run(
                    """UPDATE launches SET logged = TRUE WHERE id = :id AND ended_at = :end
                       AND NOT EXISTS (SELECT 1 FROM captures WHERE launch_id = :id AND id > :last)""",
                    id=launch.id,
                    end=launch.ended_at,
                    last=last,
                )
