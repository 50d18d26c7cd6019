"""The steps of an import. The user's files are only ever read.

1. Each file is read, and its new records are copied. A journal notes them, one file at a time.
2. The journal's captures are traced back to seeds.
3. The launch is made, and gets its rows in small transactions.

Until the third step the database is untouched, so files with nothing new leave no trace.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from hirsel.shared.base.errors import Conflict, InputError, TransientError
from hirsel.shared.base.named_files import files_at
from hirsel.shared.base.problems import Findings, SourcePosition
from hirsel.shared.base.stored_text import storable
from hirsel.shared.curation.imports import provenance
from hirsel.shared.curation.imports.containers import ENDINGS, read_source
from hirsel.shared.curation.imports.journal import Journal
from hirsel.shared.curation.imports.limits import UnpackLimit
from hirsel.shared.curation.imports.model import (
    ImportedFile,
    ImportProgress,
    ImportResult,
    ImportSource,
    OnProgress,
)
from hirsel.shared.curation.imports.registration import register
from hirsel.shared.curation.imports.warc_copy import SourceReading
from hirsel.shared.curation.takedowns.new_captures import screen_stopped_import
from hirsel.shared.frontier.imported import import_launches
from hirsel.shared.frontier.launch.new_launches import file_name_for
from hirsel.shared.frontier.login_sites import EVERY_SITE
from hirsel.shared.jobs.job_shape import JOB
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.warc.files import disk_faults, sync_folder, try_lock


def sources_at(paths: Iterable[Path]) -> list[ImportSource]:
    """The named files, whatever their endings, and the archives under the named folders."""
    found = files_at(paths, ENDINGS, "WARC, ARC or WACZ")
    if closed := next((path for path in found if not os.access(path, os.R_OK)), None):
        raise InputError(f"{closed} cannot be read. Check its permissions.")
    return [ImportSource(path, storable(str(path)) or "") for path in found]


def job_id_in(written: str) -> str:
    """The id, if a job file could have it."""
    at = SourcePosition(Findings(), "the job")
    job_id = JOB.read({"id": written}, at).get("id")
    at.findings.raise_errors()
    if not job_id:
        raise InputError("Give the job an id.")
    return str(job_id)


def import_files(
    services: Services,
    job_id: str,
    sources: Sequence[ImportSource],
    *,
    with_login: bool = False,
    on_progress: OnProgress = lambda _: None,
) -> ImportResult:
    """First finishes the job's interrupted import, if it has one. With no sources, that is all that it does."""
    settings = services.settings
    stats = [(source.name, source.path.stat()) for source in sources]
    asked = [with_login, *((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats)]
    request = hashlib.sha256(msgspec.json.encode(asked)).hexdigest()
    with _only_import(settings, job_id):
        with _journal(settings, job_id) as journal:
            earlier = _finish_earlier(services, job_id, journal, on_progress)
            is_same, is_empty = journal.fact("request") == request, journal.fact("request") is None
            with services.db.read() as tx:
                last_file = provenance.last_file(tx, job_id)
            may_go_on = is_same and journal.fact("last_file") == last_file and not journal.fact("began")
        if earlier or is_empty or (sources and not may_go_on):
            import_launches.discard_work(settings, job_id)
        if earlier and (is_same or not sources):
            return earlier
        if not sources:
            raise InputError(f"{job_id} has no import to carry on with here. Name the files to import.")
        with _journal(settings, job_id) as journal:
            journal.note("request", request)
            journal.note("last_file", last_file)
            journal.note("with_login", with_login)
            journal.add_login_sites([EVERY_SITE] * with_login)
            _read_all(services, job_id, journal, sources, on_progress)
            result = register(services, job_id, journal, on_progress)
        import_launches.discard_work(settings, job_id)
    return result


def _finish_earlier(
    services: Services, job_id: str, journal: Journal, on_progress: OnProgress
) -> ImportResult | None:
    with services.db.read() as tx:
        own, other = (
            import_launches.made_by(tx, job_id, journal.token),
            import_launches.unfinished(tx, job_id),
        )
    if own:
        return register(services, job_id, journal, on_progress)
    if other:
        screen_stopped_import(services, job_id)
        with services.db.write() as tx:
            provenance.give_up(tx, other)
    return None


def _read_all(
    services: Services,
    job_id: str,
    journal: Journal,
    sources: Sequence[ImportSource],
    on_progress: OnProgress,
) -> None:
    done = journal.files()
    wanted = {journal.copy_of(warc.name) for file in done for warc in file.warcs}
    for left_over in set(journal.folder.glob("*.part")) - wanted:
        left_over.unlink()
    total = sum(source.path.stat().st_size for source in sources)
    read, captures = sum(each.size for each in done), sum(each.captures + each.duplicates for each in done)
    size, furthest = 0, 0.0

    def on_batch(count: int, share: float) -> None:
        nonlocal captures, furthest
        captures, furthest = captures + count, max(furthest, share)
        on_progress(ImportProgress("reading", read + int(furthest * size), total, captures))

    for source in sources[len(done) :]:
        with source.path.open("rb") as file, journal.step():
            size, furthest = os.fstat(file.fileno()).st_size, 0.0
            on_batch(0, 0.0)
            report = ImportedFile(
                name=source.name, size=size, sha256=hashlib.file_digest(file, "sha256").hexdigest()
            )
            limit = UnpackLimit(services.settings, size)
            reading = SourceReading(services.db, job_id, journal, limit, report, on_batch)
            read_source(reading, file)
            sync_folder(journal.folder)
            journal.add_file(reading.report)
        read += size


@contextmanager
def _only_import(settings: Settings, job_id: str) -> Iterator[None]:
    path = settings.dir / "run" / f"import-{file_name_for(job_id)}.lock"
    with disk_faults("write to", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = path.open("a")
    with lock:
        if not try_lock(lock.fileno()):
            raise Conflict(f"Files are being imported into {job_id}. Try again when that has ended.")
        yield


@contextmanager
def _journal(settings: Settings, job_id: str) -> Iterator[Journal]:
    folder = import_launches.work_folder(settings, job_id)
    try:
        with disk_faults("import into", folder):
            folder.mkdir(parents=True, exist_ok=True)
            with closing(Journal(folder)) as journal:
                yield journal
    except sqlite3.OperationalError as error:
        raise TransientError(f"Cannot keep the list of captures in {folder}: {error}.") from error
