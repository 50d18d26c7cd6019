"""Database rows for packages and their files. They copy what they need from the job, which they outlive."""

from collections.abc import Collection
from datetime import UTC, datetime

from msgspec import Struct

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.stored_text import storable
from hirsel.shared.preservation.stages import CHECKPOINT, DONE, MERGING, PACKAGING, VERIFICATION
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.stores import layout

WARC_KINDS = ("warc", "viral")
DEPOSITED_KINDS = (*WARC_KINDS, "log")  # these have ARKs, and go to the repository
WRITTEN = (VERIFICATION, MERGING, DONE)


class Package(Struct):
    id: int
    name: str
    stream: str
    number: int
    job_id: str
    launch_id: int | None
    launch_number: int | None
    folder: str  # a launch's, under the data folder, or the whole path of Heritrix's checkpoint
    store: str
    stores: str
    stage: str
    log_after: int
    log_until: int
    started_at: float
    created_at: float
    updated_at: float
    dropped_at: float | None
    merged_at: float | None
    held_until: float
    node: str | None
    access_nodes: str
    waiting: str | None
    awaited: bool  # it waits for someone else, and not for a fault to pass
    stopped: str | None
    remark: str | None  # `waiting` or `stopped`, as the JSON of a Remark
    parked: bool
    notes: str
    delete_local: bool
    accept_losses: bool

    @property
    def checkpoint(self) -> str:
        return self.name.removeprefix(f"{self.stream}-")

    @property
    def is_heritrix(self) -> bool:
        return self.launch_id is None

    @property
    def is_done(self) -> bool:
        return self.stage == DONE and not self.stopped

    @property
    def is_written(self) -> bool:
        """All of its files are stored, and every record of its WARCs has been read there."""
        return self.stage in WRITTEN

    @property
    def all_stores(self) -> list[str]:
        """Every store that has a copy. The maps and the METS name the first."""
        return self.stores.split("\n") if self.stores else [self.store]

    def key_of(self, kind: str, name: str) -> str:
        return layout.key_of(kind, self.stream, name)


class File(Struct):
    id: int
    name: str
    kind: str
    path: str  # its key in the store
    warc_id: int | None
    source: str | None  # where Heritrix left it
    ark: str | None
    size: int | None
    sha512: str | None
    stored: bool
    cleared: bool  # its local copy has been deleted
    scanner: str | None
    scanned_at: float | None


_PACKAGES = f"SELECT {', '.join(Package.__struct_fields__)} FROM packages"
_FILES = f"SELECT {', '.join(File.__struct_fields__)} FROM package_files"


def iso(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"


def where(tx: Tx, condition: str, /, **parameters: object) -> list[Package]:
    return [Package(*row) for row in tx.all(f"{_PACKAGES} WHERE {condition}", **parameters)]


def get(tx: Tx, package_id: int) -> Package:
    return where(tx, "id = :id", id=package_id)[0]


def named(tx: Tx, name: str) -> Package:
    if found := where(tx, "name = :name", name=storable(name)):
        return found[0]
    raise InputError(f"There is no package called {name[:200]!r}.", Remedy(Action.LIST_PACKAGES))


def create(tx: Tx, **columns: object) -> Package:
    times = dict.fromkeys(("created_at", "updated_at", "issued_at"), tx.now)
    return get(tx, tx.insert("packages", [times | {"stage": CHECKPOINT} | columns])[0])


def update(tx: Tx, package_id: int, **columns: object) -> None:
    _update(tx, "packages", package_id, columns)


def note(tx: Tx, package_id: int, text: str) -> None:
    notes = [*get(tx, package_id).notes.splitlines(), " ".join(str(storable(text)).split())]
    update(tx, package_id, notes="\n".join(dict.fromkeys(notes)))


def try_again(tx: Tx, package: Package) -> None:
    """Restarts the package from packaging. Each step skips its work unless a file has since left the store."""
    stage = CHECKPOINT if package.stage == CHECKPOINT else PACKAGING
    update(tx, package.id, stage=stage, stopped=None, parked=False, waiting=None, issued_at=None, due_at=0.0)


def files(tx: Tx, package_id: int, kinds: Collection[str] | None = None) -> list[File]:
    found = [File(*row) for row in tx.all(f"{_FILES} WHERE package_id = :id ORDER BY name", id=package_id)]
    return found if kinds is None else [file for kind in kinds for file in found if file.kind == kind]


def add_file(tx: Tx, package: Package, kind: str, name: str, **columns: object) -> File:
    """Adds a file's row unless it exists, and returns it."""
    sql = f"{_FILES} WHERE package_id = :id AND name = :name"
    if not tx.one(sql, id=package.id, name=name):
        row = {"package_id": package.id, "kind": kind, "name": name, "path": package.key_of(kind, name)}
        tx.insert("package_files", [row | columns])
    return File(*tx.one(sql, id=package.id, name=name))


def update_file(tx: Tx, file_id: int, **columns: object) -> None:
    _update(tx, "package_files", file_id, columns)


def _update(tx: Tx, table: str, row_id: int, columns: dict[str, object]) -> None:
    changes = ", ".join(f"{name} = :{name}" for name in columns)
    tx.run(f"UPDATE {table} SET {changes} WHERE id = :id", id=row_id, **columns)
