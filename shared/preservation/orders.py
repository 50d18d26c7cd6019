"""The messages that ask for a package's next step. Any that is lost can be rebuilt from the database."""

from collections.abc import Iterable

from hirsel.shared.preservation import packages, stages
from hirsel.shared.preservation.packages import DEPOSITED_KINDS, Package, iso
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.messages import CHECKPOINTS_TO_PACKAGE, Checkpoint, Cipd
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import open_store
from hirsel.shared.runtime.worker import Output

LOST_AFTER = 5.0


def orders_for(services: Services, package: Package) -> list[Output]:
    if package.stopped or package.stage == stages.DONE:
        return []
    queue = stages.queue_at(package.stage)
    if queue == CHECKPOINTS_TO_PACKAGE:
        return [Output(queue, _checkpoint(services, package))]
    if package.stage == stages.MERGING:
        return [Output(queue, _cipd(services, package, node)) for node in package.access_nodes.split()]
    return [Output(queue, _cipd(services, package, None))]


def _checkpoint(services: Services, package: Package) -> Checkpoint:
    name = package.checkpoint
    path = package.folder if package.is_heritrix else str(services.settings.dir / package.folder)
    return Checkpoint(path, name, name, name.partition("-")[0], version=1, package_id=package.name)


def _cipd(services: Services, package: Package, node: str | None) -> Cipd:
    store = open_store(package.store, services.settings)
    with services.db.read() as tx:
        files = packages.files(tx, package.id)
    deposited = [file for file in files if file.kind in DEPOSITED_KINDS]
    return Cipd(
        start_date=iso(package.started_at),
        crawl_stream=package.stream,
        package_id=package.name,
        warcs=[file.name for file in files if file.kind == "warc"],
        viral=[file.name for file in files if file.kind == "viral"],
        logs=[file.name for file in files if file.kind == "log"],
        arks={file.name: str(file.ark) for file in deposited},
        hdfs={file.name: store.path_of(file.path) for file in deposited},
        sip=next((store.path_of(file.path) for file in files if file.kind == "sip" and file.stored), None),
        node=node,
        version=1,
    )


class Backlog:
    """One agent's packages, as `hirsel.shared.runtime.due_rows` wants them."""

    def __init__(self, among: Iterable[str]) -> None:
        self._stages = list(among)

    def due(self, tx: Tx, *, lost_too: bool) -> list[int]:
        lost = "OR issued_at < :since" if lost_too else ""
        return self._ids(tx, f"(issued_at IS NULL {lost})", since=tx.now - LOST_AFTER)

    def bound_to(self, tx: Tx, node: str) -> list[int]:
        """The packages that an agent elsewhere has left for this machine."""
        return self._ids(tx, "node = :node AND waiting IS NOT NULL", node=node)

    def mark_issued(self, tx: Tx, ids: list[int], /) -> None:
        tx.run("UPDATE packages SET issued_at = :now WHERE id IN :ids", ids=ids, now=tx.now)

    def _ids(self, tx: Tx, condition: str, **parameters: object) -> list[int]:
        return tx.column(
            f"""SELECT id FROM packages WHERE stage <> 'done' AND stage IN :stages AND stopped IS NULL
                AND due_at <= :now AND held_until < :now AND {condition} ORDER BY id""",
            stages=self._stages,
            now=tx.now,
            **parameters,
        )
