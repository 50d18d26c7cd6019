"""Waits for the repository to hold a package, and tells the access nodes. Shepherd calls it verify-sips."""

import threading

from hirsel.shared.base.errors import HirselError, TransientError, cause_of
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.preservation import access_indexes, copies, packages, stages
from hirsel.shared.preservation.agent_loop import Duty, serve_duty
from hirsel.shared.preservation.checkpoints import warcs_of_originals
from hirsel.shared.preservation.packages import DEPOSITED_KINDS, WARC_KINDS, File, Package, iso
from hirsel.shared.preservation.repository import Repository, unreported
from hirsel.shared.preservation.stages import Awaited
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import Mismatch, NotStored, open_store
from hirsel.shared.runtime.stores.streams import RunningDigest, pieces_of_file


def verify(services: Services, package: Package) -> None:
    wanted, repository = services.settings.preservation, Repository(services.settings)
    repository.require_here(package)
    _bring_originals(services, package)
    _require_originals(services, package)
    with services.db.read() as tx:
        files, now = packages.files(tx, package.id, DEPOSITED_KINDS), tx.now
    warcs = [file for file in files if file.kind in WARC_KINDS]
    if not repository.is_ours and now < (ripe := (package.dropped_at or now) + wanted.repository_wait):
        raise Awaited(f"The repository has until {iso(ripe)} to ingest it.")
    nodes = wanted.access_nodes or {access_indexes.ONLY_NODE: None}
    reports = {node: report or repository.report for node, report in nodes.items()}
    lacking = {report: unreported(report, warcs) for report in set(reports.values())}
    told = package.access_nodes.split()
    if ready := [node for node in nodes if node not in told and not lacking[reports[node]]]:
        _compare_hashes(repository, files if repository.is_ours else warcs)
        for node in ready:
            access_indexes.announce(services, package, node)
        with services.db.write() as tx:
            packages.update(tx, package.id, access_nodes=" ".join([*told, *ready]))
    for node, report in reports.items():
        if lacking[report]:
            error = HirselError if repository.is_ours and report == repository.report else Awaited
            raise error(
                f"{report} lacks {lacking[report]} of its {len(warcs)} WARCs, so {node} is not ready."
            )


def _compare_hashes(repository: Repository, files: list[File]) -> None:
    for file in files if repository.holdings else ():
        if not (copy := repository.copy_of(file)):
            error = NotStored if repository.is_ours else Awaited
            raise error(f"The repository reports {file.ark}, but it is not in {repository.holdings}.")
        if RunningDigest().add(pieces_of_file(copy)).sha512 != file.sha512:
            raise Mismatch(
                f"The repository's {copy} does not match {file.name}. Move it away, and try again."
            )


def _bring_originals(services: Services, package: Package) -> None:
    """Copies in the packages that hold this package's originals, so that its store is self-contained."""
    store = open_store(package.store, services.settings)
    with services.db.read() as tx:
        needed = copies.with_originals(tx, [package])
    for other in (each for each in needed if store.address not in each.all_stores):
        if not other.is_written:
            raise (Awaited if other.stopped else TransientError)(
                f"Its revisits refer to {other.name}, which is unfinished in {other.store}."
            )
        try:
            copies.copy(services, other, store)
        except HirselError as error:
            remark = f"Its revisits refer to {other.name}, which cannot be copied here. {cause_of(error)}"
            if not package.accept_losses or isinstance(error, copies.Busy):
                raise type(error)(remark) from error
            with services.db.write() as tx:
                packages.note(tx, package.id, remark)


def _require_originals(services: Services, package: Package) -> None:
    store = open_store(package.store, services.settings)
    with services.db.read() as tx:
        originals = warcs_of_originals(tx, package)
    for row in originals:
        needs = f"Its revisits refer to {row.name}"
        if row.package and not row.stored:
            raise (Awaited if row.stopped else TransientError)(
                f"{needs}, which {row.package} has yet to store."
            )
        if not row.package or store.size(row.path) != row.size:
            remark = f"{needs}, which is not whole in {store.address}."
            if not package.accept_losses:
                raise NotStored(f"{remark} Restore and preserve that.", Remedy(Action.ACCEPT_LOSSES))
            with services.db.write() as tx:
                packages.note(tx, package.id, remark)
    if package.is_heritrix:
        _note_missing_originals(services, package)


def _note_missing_originals(services: Services, package: Package) -> None:
    """Notes missing originals without stopping the package: Heritrix's may be older than this installation."""
    with services.db.write() as tx:
        count = tx.value(
            """SELECT COUNT(*) FROM cdx r WHERE r.filename IN :names AND r.mime = 'warc/revisit' AND NOT EXISTS
               (SELECT 1 FROM cdx o JOIN warcs w ON w.name = o.filename
                WHERE o.key = r.key AND o.digest = r.digest AND o.mime <> 'warc/revisit' AND w.store IS NOT NULL)""",
            names=[file.name for file in packages.files(tx, package.id, ["warc"])],
        )
        if count:
            packages.note(
                tx, package.id, f"The originals of {count:,} of its revisits are in no store known here."
            )


DUTY = Duty({stages.VERIFICATION: verify})


def run(services: Services, stop: threading.Event) -> None:
    serve_duty(services, DUTY, stop)
