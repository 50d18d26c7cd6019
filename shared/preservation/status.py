"""Each package's stage, and what it waits for."""

import msgspec
from msgspec import Struct

from hirsel.shared.base.remedies import Action, Remark, Remedy
from hirsel.shared.base.stored_text import storable
from hirsel.shared.preservation import packages
from hirsel.shared.preservation.packages import WARC_KINDS, Package
from hirsel.shared.preservation.stages import AGENT_AT, DONE, STAGES
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.db.windows import RowPage, search


class PackageStatus(Struct):
    id: int
    name: str
    job: str
    launch: int | None
    store: str
    other_stores: list[str]
    stage: str
    state: str  # working, waiting, stopped or done
    waits_for: str | None  # `remark`, in the command line's words
    remark: Remark | None
    notes: list[str]
    warcs: int
    bytes: int
    sip: str | None
    created_at: float
    updated_at: float
    job_name: str
    can_retry: bool  # it has met a fault, and is not merely waiting its turn
    has_losses: bool  # it can go on only without a file that is lost or damaged


class FileStatus(Struct):
    name: str
    kind: str
    path: str
    ark: str | None
    size: int | None
    sha512: str | None
    stored: bool
    local_deleted: bool


def list_packages(tx: Tx, job_id: str | None = None) -> list[PackageStatus]:
    """Newest first."""
    which = "TRUE" if job_id is None else "job_id = :job"
    found = packages.where(tx, f"{which} ORDER BY id DESC", job=storable(job_id or ""))
    return [status_of(tx, package) for package in found]


def find_packages(tx: Tx, text: str, job_id: str | None, before: int | None, limit: int) -> RowPage:
    """A page of the packages with `text` in their own name or their job's, newest first."""
    rows, last = search(
        tx,
        "id, name, job_id, (SELECT name FROM jobs WHERE jobs.id = packages.job_id) AS job_name",
        "packages",
        "id",
        [],
        within="TRUE" if job_id is None else "job_id = :job",
        after=before,
        limit=limit,
        backwards=True,
        text=text,
        text_in=("name", "job_id", "job_name"),
        job=job_id,
    )
    return RowPage([status_of(tx, packages.get(tx, row.id)) for row in rows], last)


def one_package(tx: Tx, name: str) -> PackageStatus:
    return status_of(tx, packages.named(tx, name))


def files_of(tx: Tx, name: str) -> list[FileStatus]:
    return [
        FileStatus(f.name, f.kind, f.path, f.ark, f.size, f.sha512, bool(f.stored), bool(f.cleared))
        for f in packages.files(tx, packages.named(tx, name).id)
    ]


def count_by_stage(tx: Tx) -> dict[str, int]:
    """Packages by stage. A stopped package counts only under "stopped"."""
    counts = tx.all(
        "SELECT CASE WHEN stopped IS NULL THEN stage ELSE 'stopped' END, COUNT(*) FROM packages GROUP BY 1"
    )
    return dict.fromkeys((*STAGES, "stopped"), 0) | dict(counts)


def status_of(tx: Tx, package: Package) -> PackageStatus:
    files = packages.files(tx, package.id)
    warcs = [file for file in files if file.kind in WARC_KINDS]
    state, remark = _state_of(package, tx.now)
    return PackageStatus(
        id=package.id,
        name=package.name,
        job=package.job_id,
        launch=package.launch_number,
        store=package.store,
        other_stores=[each for each in package.all_stores if each != package.store],
        stage=package.stage,
        state=state,
        waits_for=str(remark) if remark else None,
        remark=remark,
        notes=package.notes.splitlines(),
        warcs=len(warcs),
        bytes=sum(file.size or 0 for file in warcs),
        sip=next((file.path for file in files if file.kind == "sip" and file.stored), None),
        created_at=package.created_at,
        updated_at=package.updated_at,
        job_name=tx.value("SELECT name FROM jobs WHERE id = :id", id=package.job_id) or package.job_id,
        can_retry=state != "done" and bool(package.stopped or package.waiting),
        has_losses=bool(remark and remark.remedy and remark.remedy.action is Action.ACCEPT_LOSSES),
    )


def _state_of(package: Package, now: float) -> tuple[str, Remark | None]:
    if package.stopped:
        return "stopped", _remark_of(package, package.stopped)
    if package.stage == DONE:
        return "done", None
    agent = AGENT_AT[package.stage]
    if package.waiting:
        return "waiting", _remark_of(package, package.waiting)
    if package.held_until > now:
        return "working", Remark(f"The {agent} is at work on it.")
    return "waiting", Remark(f"The {agent} has yet to take it.", Remedy(Action.START_PRESERVING))


def _remark_of(package: Package, reason: str) -> Remark:
    """An earlier release stored only the sentence."""
    return msgspec.json.decode(package.remark, type=Remark) if package.remark else Remark(reason)
