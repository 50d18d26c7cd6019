"""What a report says of an imported launch: its files, and what they lack."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from hirsel.shared.base.remedies import Remark
from hirsel.shared.base.words import counted, in_bytes
from hirsel.shared.curation.imports.model import ImportedFile, ImportReport, files_of
from hirsel.shared.frontier import login_sites
from hirsel.shared.frontier.imported.capture_rows import read_waiting
from hirsel.shared.frontier.imported.url_rows import NOT_IMPORTED
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Tx

if TYPE_CHECKING:
    from hirsel.shared.curation.reports.seed_reports import SeedReport

_EXAMPLES = 10


def judge_import(tx: Tx, launch: Launch, seeds: Sequence["SeedReport"]) -> None:
    """Adds to the seeds' verdicts what only an import can lack."""
    damaged = tx.value(
        "SELECT count(*) FROM imported_files WHERE launch_id = :id AND losses > 0", id=launch.id
    )
    sql = (
        "SELECT seed_id, count(*) FROM waiting_revisits WHERE launch_id = :id AND seed_id IN :ids GROUP BY 1"
    )
    waiting = dict(tx.all(sql, id=launch.id, ids=[seed.id for seed in seeds]))
    for seed in seeds:
        absent_pages = seed.refused_links.pop(NOT_IMPORTED, 0)
        if launch.ended_at is None:
            seed.outcome, seed.causes = "running", ()
            seed.explain()
            continue
        losses = []
        if damaged:  # a record that cannot be read does not say which seed it was for
            losses.append(f"records were left out of {counted(damaged, 'damaged file')}")
        if revisits := waiting.get(seed.id):
            losses.append(f"it has {counted(revisits, 'revisit')} with no original")
        # A crawl's remedies, such as a retry, are not open to an import.
        remarks = [*losses, *(remark.text for remark in seed.remarks)]
        if absent_pages:
            remarks.append(
                f"its pages link to {counted(absent_pages, 'more page')} of their site, not in the files"
            )
        seed.explain(*map(Remark, remarks))
        if losses and seed.outcome in ("complete", "partial"):
            seed.outcome, seed.causes = "partial", tuple(dict.fromkeys(("data_lost", *seed.causes)))


def import_report(tx: Tx, launch: Launch) -> ImportReport | None:
    if launch.imported_at is None:
        return None
    waiting = "FROM waiting_revisits WHERE launch_id = :id"
    examples = tx.column(f"SELECT capture {waiting} LIMIT {_EXAMPLES}", id=launch.id)
    return ImportReport(
        at=datetime.fromtimestamp(launch.imported_at, UTC),
        files=list(files_of(tx, launch.id).values()),
        revisits_waiting=tx.value(f"SELECT count(*) {waiting}", id=launch.id),
        examples_waiting=[read_waiting(each).url for each in examples],
        login_sites=login_sites.of_launch(tx, launch.id),
    )


def file_line(file: ImportedFile) -> str:
    counts = [counted(file.captures, "capture")]
    counts += [f"{file.duplicates:,} that the job had already"] * bool(file.duplicates)
    counts += [counted(file.fault_count, "fault")] * bool(file.fault_count)
    counts += [f"replaced by {file.replaced_by}"] * bool(file.replaced_by)
    return f"{file.name} ({', '.join([in_bytes(file.size), *file.software[:1]])}): {', '.join(counts)}"


def fault_lines(file: ImportedFile) -> Iterator[str]:
    yield from (f"{file.name}: {fault}." for fault in file.faults)
    if more := file.fault_count - len(file.faults):
        yield f"{file.name} has {counted(more, 'more fault')}."


def lack_lines(report: ImportReport) -> Iterator[str]:
    if report.revisits_waiting:
        yield (
            f"{counted(report.revisits_waiting, 'revisit')} cannot be replayed until the files with the originals"
            f" are imported, such as {report.examples_waiting[0]}"
        )
    if report.login_sites:
        sites = (
            "all of it"
            if login_sites.EVERY_SITE in report.login_sites
            else ", ".join(report.login_sites[:_EXAMPLES])
        )
        yield f"Captured with a login, and so never public: {sites}"
