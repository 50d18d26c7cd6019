"""What an import tells of its files. It is stored with the launch, as their provenance."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from hirsel.shared.base.words import counted
from hirsel.shared.runtime.db.database import Tx

MAX_FAULTS_LISTED = 100  # for each file


class ImportSource(Struct, frozen=True):
    path: Path
    name: str  # as the user knows it


class ImportFault(Struct, frozen=True):
    cause: str
    member: str | None = None  # its path inside a WACZ
    offset: int | None = None
    is_uncompressed: bool = False  # the offset is in the uncompressed content
    url: str | None = None
    is_loss: bool = True  # false if no record was left out for it

    def __str__(self) -> str:
        place = [self.member] if self.member else []
        if self.offset is not None:
            place.append(f"at offset {self.offset:,}{' once uncompressed' * self.is_uncompressed}")
        return ": ".join(filter(None, (" ".join(place), self.cause))) + (f" ({self.url})" if self.url else "")


class KeptWarc(Struct, frozen=True):
    name: str
    size: int
    is_exact_copy: bool  # byte for byte the WARC that was given


class ImportedFile(Struct, kw_only=True):
    name: str
    size: int
    sha256: str
    is_archive: bool = False  # else it is no WARC, ARC or WACZ at all
    software: list[str] = []  # that wrote it, by its own account
    first_record: str | None = None
    captures: int = 0  # that the job did not have
    duplicates: int = 0  # that it had
    faults: list[ImportFault] = []
    fault_count: int = 0
    losses: int = 0  # faults that left out at least one record
    warcs: list[KeptWarc] = []
    replaced_by: str | None = None  # the sound copy that was imported later

    def add_fault(self, fault: ImportFault) -> None:
        self.fault_count += 1
        self.losses += fault.is_loss
        if len(self.faults) < MAX_FAULTS_LISTED:
            self.faults.append(fault)


class ImportReport(Struct, kw_only=True):
    """Where an imported launch came from."""

    at: datetime
    files: list[ImportedFile]
    revisits_waiting: int  # for their originals
    examples_waiting: list[str]
    login_sites: list[str]  # whose captures the public never sees; * is all


class ImportResult(Struct, kw_only=True):
    """The outcome of an import. `launch` is None if the files held nothing that the job did not have."""

    job: str
    launch: int | None
    files: list[ImportedFile]
    revisits_waiting: int = 0  # in this launch, for originals that have not been imported
    revisits_resolved: int = 0  # in earlier launches, by originals in these files
    is_latest: bool = True  # false if the job has a newer launch, or a crawl under way
    rest_in: list[int] = []  # the job's other launches that had some of these captures
    now_hidden: list[int] = []  # those of them that only now count as captured with a login
    waits_in: list[str] = []  # titles of published collections that will not show it until published again

    def consequences(self) -> list[str]:
        said = []
        if self.now_hidden:
            said.append(
                f"Now marked as captured with a login, and so never public: {_runs(self.now_hidden)}."
            )
        if self.rest_in:
            said.append(
                f"The files' other captures were already in {_runs(self.rest_in)}."
                " To have them all in one file, export all of the job's runs."
            )
        return said + [f"Readers will not see it until {each} is published again." for each in self.waits_in]

    def in_words(self) -> str:
        if not any(file.is_archive for file in self.files):
            return "Nothing was imported."
        if self.launch is None:
            return (
                " ".join(self.consequences())
                or f"There is nothing new for {self.job}, so nothing was changed."
            )
        said = (
            f"Imported {counted(sum(file.captures for file in self.files), 'capture')} as run {self.launch}."
        )
        if faulty := sum(file.fault_count > 0 for file in self.files):
            said += f" Faults were found in {counted(faulty, 'file')}."
        return " ".join([said, *self.consequences()])


def _runs(numbers: list[int]) -> str:
    return f"run{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


class ImportProgress(Struct, frozen=True):
    stage: Literal["reading", "adding"]
    done: int  # bytes of the files, and then captures
    total: int
    captures: int = 0  # read so far


OnProgress = Callable[[ImportProgress], None]


def files_of(tx: Tx, launch_id: int) -> dict[int, ImportedFile]:
    """A launch's files, by the id of their row."""
    rows = tx.all("SELECT id, report FROM imported_files WHERE launch_id = :id ORDER BY id", id=launch_id)
    return {row.id: msgspec.json.decode(row.report, type=ImportedFile) for row in rows}
