"""The repository's folders and report, and the built-in one that ingests on this machine."""

import os
from collections.abc import Collection
from pathlib import Path

from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.preservation import arks, mets
from hirsel.shared.preservation.bags import validate_bag
from hirsel.shared.preservation.packages import File, Package
from hirsel.shared.preservation.sorted_files import merge_into
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.stores import Store
from hirsel.shared.web.warc.files import sync_folder

REPORT = "Public Web Archive Access Export.txt"


class Repository:
    """The preservation repository. It is external if the operator names its report, and built in otherwise."""

    def __init__(self, settings: Settings) -> None:
        wanted = settings.preservation
        self.is_ours = wanted.repository_report is None
        if not (self.is_ours or wanted.repository):
            raise HirselError(
                "The repository has a report, but no folder.", Remedy(Action.SET_SETTING, "HIRSEL_REPOSITORY")
            )
        self._node = settings.node
        self.folder = wanted.repository or settings.dir / "repository"
        self.drop, self.watch = self.folder / "Dropfolder", self.folder / "WatchFolder"
        self._ingested = self.folder / "Ingested"
        self.report = wanted.repository_report or self.folder / REPORT
        # Copies in the data folder would only fill the disk that a store is meant to relieve.
        own_copies = wanted.repository and self.folder / "Holdings"
        self.holdings = own_copies if self.is_ours else wanted.repository_files

    def prepare(self) -> None:
        if not (self.is_ours or self.folder.is_dir()):
            raise TransientError(f"The repository's folder {self.folder} is not there.")
        for folder in (self.drop, self.watch):
            folder.mkdir(parents=True, exist_ok=True)

    def has_bag(self, name: str) -> bool:
        return any((folder / name).exists() for folder in (self.drop, self.watch, self._ingested))

    def require_here(self, package: Package) -> None:
        """With no shared folder, each machine has a built-in repository of its own."""
        if self.is_ours and package.node != self._node and not self.has_bag(package.name):
            raise TransientError(f"Its bag is in the repository on {package.node}, whose agents will go on.")

    def ingest(self, name: str, store: Store, files: Collection[File]) -> None:
        """Checks each file of the bag's METS, takes a copy if it has holdings, and then reports them."""
        bag = self.watch / name if (self.watch / name).exists() else self._ingested / name
        validate_bag(bag)
        by_ark, lines = {file.ark: file for file in files}, []
        for ark, sha512 in mets.files_in((bag / "data" / f"{name}.xml").read_bytes()):
            if not (file := by_ark.get(ark)):
                raise HirselError(f"The METS of {name} has {ark}, which is none of its files.")
            if self.holdings:
                _hold(store, file.path, sha512, self.holdings / arks.name_in(ark))
            else:
                store.verify(file.path, sha512)
            lines.append(f"{arks.name_in(ark)}\t{name}\t{file.name}\t{sha512}\n".encode())
        merge_into(self.report, sorted(lines))
        self._ingested.mkdir(exist_ok=True)
        bag.rename(self._ingested / name)

    def copy_of(self, file: File) -> Path | None:
        """The repository's copy of a file, under its ARK or its own name."""
        paths = [self.holdings / name for name in (arks.name_in(str(file.ark)), file.name) if self.holdings]
        return next((path for path in paths if path.exists()), None)


def _hold(store: Store, key: str, sha512: str, held: Path) -> None:
    if not held.exists():
        held.parent.mkdir(exist_ok=True)
        partial = held.with_name(f".{held.name}.partial")
        store.download(key, partial, sha512)
        sync_file(partial)
        partial.replace(held)
    sync_folder(held.parent)


def unreported(report: Path, files: Collection[File]) -> int:
    """How many of the files the report lacks. Each of its lines starts with an ARK, without the NAAN."""
    wanted = {arks.name_in(str(file.ark)) for file in files}
    if report.exists():
        with report.open(encoding="utf-8-sig", errors="replace") as lines:
            wanted.difference_update(word for line in lines for word in line.split(None, 1)[:1])
    return len(wanted)


def sync_file(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
