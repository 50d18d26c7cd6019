"""The rows that say which files a launch was made from, and what was wrong with them."""

from collections.abc import Sequence

import msgspec

from hirsel.shared.curation.collections.membership import member_seeds
from hirsel.shared.curation.imports.model import ImportedFile, ImportFault, files_of
from hirsel.shared.frontier import pruned
from hirsel.shared.frontier.imported import import_launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.runtime.db.database import Tx

_OF_JOB = "FROM imported_files f JOIN launches l ON l.id = f.launch_id WHERE l.job_id = :job"


def last_file(tx: Tx, job_id: str) -> int:
    """It changes whenever files are imported into the job, or the job is deleted."""
    return int(tx.value(f"SELECT max(f.id) {_OF_JOB}", job=job_id) or 0)


def is_better_copy(new: ImportedFile, damaged: ImportedFile) -> bool:
    is_same_file = (new.first_record and new.first_record == damaged.first_record) or (
        new.name == damaged.name and new.duplicates
    )
    return bool(is_same_file and damaged.losses and (new.captures or (new.duplicates and not new.losses)))


def mended_by(tx: Tx, job_id: str, files: Sequence[ImportedFile]) -> int | None:
    """The launch that had a damaged copy of one of these files, and so should take the rest of its records.

    Not one that is published, since an import must make nothing public.
    """
    published = member_seeds("ms.id", one_collection=False, published=True, also="ml.id = :launch")
    sql = f"SELECT f.launch_id, f.report {_OF_JOB} AND f.losses > 0 AND l.state = 'finished' ORDER BY f.id"
    for launch_id, stored in tx.all(sql, job=job_id):
        damaged = msgspec.json.decode(stored, type=ImportedFile)
        if any(is_better_copy(each, damaged) for each in files) and not (
            pruned.is_pruned(tx, launch_id) or tx.value(f"{published} LIMIT 1", launch=launch_id)
        ):
            return int(launch_id)
    return None


def add(tx: Tx, launch_id: int, files: Sequence[ImportedFile]) -> None:
    for file_id, damaged in files_of(tx, launch_id).items():
        if better := next((each for each in files if is_better_copy(each, damaged)), None):
            damaged.losses, damaged.replaced_by = 0, better.name
            _rewrite(tx, file_id, damaged)
    rows = [{"launch_id": launch_id, "losses": each.losses, "report": to_json(each)} for each in files]
    tx.insert("imported_files", rows)


def give_up(tx: Tx, launch: Launch) -> None:
    """Ends an import whose journal is not on this machine. Importing its files again mends the launch."""
    import_launches.require_idle(tx, launch.job_id)
    for file_id, file in files_of(tx, launch.id).items():
        if file.captures and not file.replaced_by:
            file.add_fault(ImportFault("its import was stopped before the end"))
            _rewrite(tx, file_id, file)
    import_launches.finish(tx, launch.id, launch.started_at)


def _rewrite(tx: Tx, file_id: int, file: ImportedFile) -> None:
    sql = "UPDATE imported_files SET losses = :losses, report = :report WHERE id = :id"
    tx.run(sql, id=file_id, losses=file.losses, report=to_json(file))
