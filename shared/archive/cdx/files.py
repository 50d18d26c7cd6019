"""Adding WARC files to the index, and rebuilding it from them. No file is moved or altered."""

import filecmp
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import Struct

from hirsel.shared.archive.cdx import store
from hirsel.shared.archive.cdx.file_lines import Provenance, lines_in
from hirsel.shared.archive.cdx.store import Line
from hirsel.shared.archive.warcs import COLUMNS, locate, named, whereabouts
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.named_files import files_under
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import NotStored, StoreAway, open_store
from hirsel.shared.runtime.stores.layout import MANIFESTS, VIRAL
from hirsel.shared.web.warc.files import is_viral, open_either
from hirsel.shared.web.warc.scanner import WarcFault

SUFFIXES = (".warc", ".warc.gz", ".warc.open", ".warc.gz.open")
MAX_FAULTS_SHOWN = 100  # per file

_BATCH = 1000
_NO_LAUNCH = 0
_END = 2**62
_MISSING = "is missing, so its lines were removed. Put it back and rebuild again."


class FileResult(Struct):
    """The result of indexing one file. `problem` says why it could not be read at all."""

    path: Path | str
    lines: int = 0
    faults: list[WarcFault] = []
    fault_count: int = 0
    problem: str | None = None
    viral: bool = False  # infected, and so not indexed

    def add_fault(self, fault: WarcFault) -> None:
        self.fault_count += 1
        if len(self.faults) < MAX_FAULTS_SHOWN:
            self.faults.append(fault)


def add_file(services: Services, path: Path) -> FileResult:
    """Indexes a WARC, replacing any lines that the index already has for it."""
    outcome = FileResult(path, viral=_is_quarantined(path))
    if outcome.viral:
        return outcome
    try:
        _index(services, path.parent.resolve() / path.name.removesuffix(".open"), outcome)
    except InputError as error:
        outcome.problem = str(error)
    except OSError as error:
        outcome.problem = f"cannot be read: {error.strerror}."
    return outcome


def rebuild(services: Services) -> Iterator[FileResult]:
    """Reindexes every WARC in the database or the data folder. The index stays usable meanwhile."""
    settings, done = services.settings, set()
    for warc in _known_warcs(services):
        if path := locate(settings, warc):
            done.add(path.resolve())
            yield add_file(services, path)
        elif warc.viral:
            continue
        elif warc.store:
            yield _index_stored(services, warc)
        elif warc.node == settings.node and warc.size:
            _forget(services, warc.name)
            yield FileResult(Path(warc.root, warc.folder, warc.name), problem=_MISSING)
    for path in sorted(files_under(settings.dir, SUFFIXES)):
        if path.with_name(path.name.removesuffix(".open")).resolve() not in done:
            yield add_file(services, path)


def was_forgotten(services: Services) -> bool:
    """Whether the data folder has WARCs but the database has none, as when the database was lost."""
    return not any(_known_warcs(services)) and any(files_under(services.settings.dir, SUFFIXES))


def nodes_out_of_reach(services: Services) -> list[str]:
    """Other machines that hold WARCs which a rebuild here cannot read."""
    settings = services.settings
    warcs = (warc for warc in _known_warcs(services) if warc.node != settings.node and not warc.store)
    return sorted({warc.node for warc in warcs if not locate(settings, warc)})


def read_file(path: Path, outcome: FileResult) -> Iterator[Line]:
    """A file's lines, without touching the index."""
    outcome.viral = _is_quarantined(path)
    if outcome.viral:
        return
    with path.open("rb", buffering=0) as file:
        yield from _lines(file, _size_of(file), path.name.removesuffix(".open"), outcome)


def _is_quarantined(path: Path) -> bool:
    """Whether a WARC is infected: by its name, or for another crawler's, by its folder in a store."""
    above = path.absolute().parent.parent
    return is_viral(path.name) or (above.name == VIRAL and (above.parent / MANIFESTS).is_dir())


def _index_stored(services: Services, warc: Any) -> FileResult:
    outcome = FileResult(whereabouts(services.settings, warc))
    try:
        with open_store(warc.store, services.settings).as_file(warc.store_key, services.settings.dir) as file:
            if (size := _size_of(file)) < warc.size:
                outcome.add_fault(WarcFault(size, f"the file ends here, but it had {warc.size} bytes"))
            for start, stop, batch in _batches(_lines(file, size, warc.name, outcome), _END):
                with services.db.write() as tx:
                    _replace(tx, warc.name, start, stop, batch)
    except NotStored:
        _forget(services, warc.name)
        outcome.problem = _MISSING
    except StoreAway as error:
        outcome.problem = f"cannot be read, and keeps its lines. {error}"
    return outcome


def _known_warcs(services: Services) -> Iterator[Any]:
    after = 0
    while True:
        with services.db.read() as tx:
            sql = f"SELECT {COLUMNS} FROM warcs WHERE id > :after ORDER BY id LIMIT {_BATCH}"
            warcs = tx.all(sql, after=after)
        if not warcs:
            return
        yield from warcs
        after = warcs[-1].id


def _index(services: Services, final: Path, outcome: FileResult) -> None:
    if not str(final).isprintable():
        raise InputError("has a path that is not plain UTF-8 text. Rename it.")
    with services.db.read() as tx:
        known = named(tx, final.name)
    with open_either(final) as file:
        size, end = _size_of(file), _END
        is_home = known is None or _takes_its_place(services, known, final, file)
        if known and known.state == "open":
            # Index only what its writer has committed. The rest may be truncated, or the writer will index it.
            size = end = min(size, known.size)
        elif known and known.launch_id and size < known.size:
            outcome.add_fault(WarcFault(size, f"the file ends here, but it had {known.size} bytes"))
        lines = _lines(file, size, final.name, outcome, provenance := Provenance())
        for start, stop, batch in _batches(lines, end):
            with services.db.write() as tx:
                # Do not register a file with no captures: its name stays free for another file.
                if start == 0 and is_home and (batch or known):
                    _register(tx, services, final, size)
                _note_provenance(tx, final.name, provenance)
                _replace(tx, final.name, start, stop, batch)


def _size_of(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def _lines(
    file: BinaryIO, size: int, name: str, outcome: FileResult, provenance: Provenance | None = None
) -> Iterator[Line]:
    if not _size_of(file) and not str(file.name).endswith(".open"):
        outcome.add_fault(WarcFault(0, "the file is empty"))
    for found in lines_in(file, size, name, provenance):
        if isinstance(found, WarcFault):
            outcome.add_fault(found)
        else:
            outcome.lines += 1
            yield found


def _batches(lines: Iterable[Line], end: int) -> Iterator[tuple[int, int, list[Line]]]:
    """(start, stop, lines) batches, whose offset ranges together cover the file up to `end`."""
    start = 0
    batch: list[Line] = []
    for line in lines:
        if len(batch) == _BATCH:
            yield start, line.start, batch
            start, batch = line.start, []
        batch.append(line)
    yield start, end, batch


def _forget(services: Services, name: str) -> None:
    batches.delete_all(services.db, "cdx", "filename, start", "filename = :name", name=name)


def _replace(tx: Tx, name: str, start: int, stop: int, lines: list[Line]) -> None:
    sql = "DELETE FROM cdx WHERE filename = :name AND start >= :start AND start < :stop"
    tx.run(sql, name=name, start=start, stop=stop)
    store.add(tx, lines)


def _note_provenance(tx: Tx, name: str, provenance: Provenance) -> None:
    """Stores what the file says of its origin, if the database does not know its launch."""
    tx.run(
        "UPDATE warcs SET part_of = :part_of, needs_mask = needs_mask OR :has_login "
        "WHERE name = :name AND launch_id = :none",
        part_of=provenance.part_of,
        has_login=provenance.has_login,
        name=name,
        none=_NO_LAUNCH,
    )


def _takes_its_place(services: Services, known: Any, final: Path, file: BinaryIO) -> bool:
    """True if this is the registered WARC of that name, perhaps moved. False for a copy. Otherwise raises."""
    if other := locate(services.settings, known):
        with open_either(other) as other_file:
            if os.path.sameopenfile(file.fileno(), other_file.fileno()):
                return True
            if filecmp.cmp(file.name, other_file.name, shallow=False):
                return False
    elif known.size == _size_of(file) and _starts_as_indexed(services, file, known):
        # A copy in a store must never be registered as the local file, because local files get deleted.
        return bool(known.node == services.settings.node and not known.store)
    where = other or f"{Path(known.root, known.folder, known.name)} on {known.node}"
    raise InputError(f"is not the same as {where}, and the index knows files by name alone. Rename this one.")


def _starts_as_indexed(services: Services, file: BinaryIO, known: Any) -> bool:
    with services.db.read() as tx:
        sql = "SELECT start, timestamp, length FROM cdx WHERE filename = :name ORDER BY start LIMIT 1"
        indexed = tx.one(sql, name=known.name)
    lines = (line for line in lines_in(file, known.size, known.name) if isinstance(line, Line))
    first = next(lines, None)
    return indexed is None or (first is not None and (first.start, first.timestamp, first.length) == indexed)


def _register(tx: Tx, services: Services, final: Path, size: int) -> None:
    settings = services.settings
    inside = final.is_relative_to(data := settings.dir.resolve())  # then it moves with the data folder
    tx.run(
        """INSERT INTO warcs (launch_id, name, node, root, folder, size, state, seen_at)
           VALUES (:none, :name, :node, :root, :folder, :size, 'sealed', :now)
           ON CONFLICT (name) DO UPDATE SET root = :root, folder = :folder,
               size = CASE WHEN warcs.launch_id = :none THEN :size ELSE warcs.size END""",
        none=_NO_LAUNCH,
        name=final.name,
        node=settings.node,
        root=str(settings.dir if inside else final.parent),
        folder=str(final.parent.relative_to(data)) if inside else "",
        size=size,
        now=tx.now,
    )
