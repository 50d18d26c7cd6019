"""Writes a package's CDX from its stored WARCs, which proves them readable. Shepherd calls it generate-cdx."""

import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from more_itertools import chunked
from msgspec import structs

from hirsel.shared.archive.cdx.answers import FORMATS
from hirsel.shared.archive.cdx.cdxj import SortedLines
from hirsel.shared.archive.cdx.file_lines import lines_in
from hirsel.shared.archive.cdx.query import Hit
from hirsel.shared.archive.cdx.store import Line
from hirsel.shared.archive.cdx.superseded import for_other_indexes
from hirsel.shared.base.errors import HirselError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.frontier.urls import WAITING
from hirsel.shared.preservation import packages, stages
from hirsel.shared.preservation.agent_loop import Duty, serve_duty
from hirsel.shared.preservation.deposits import deposit, deposit_manifest
from hirsel.shared.preservation.packages import File, Package
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import open_store
from hirsel.shared.web.warc.scanner import WarcFault

HEADER = b" CDX N b a m s k r M S V g\n"
_BATCH = 1000


def generate(services: Services, package: Package) -> None:
    index = deposit(services, package, "cdx", f"{package.name}.cdx", partial(_write, services, package))
    deposit_manifest(services, package, ".cdx.sha512", [index])


def _write(services: Services, package: Package, target: Path) -> None:
    store = open_store(package.store, services.settings)
    with services.db.read() as tx:
        files = packages.files(tx, package.id, ["warc"])
    with SortedLines(target.parent) as lines:
        for file in files:
            if store.size(file.path) != file.size:  # a file cut between two records would still parse
                store.verify(file.path, str(file.sha512))
            with store.on_disk(file.path, target.with_name("warc"), file.sha512) as path:
                for line in FORMATS["cdx"].write(_hits(services, package, file, path), None):
                    lines.add(line.encode())
        with target.open("wb") as index:
            index.write(HEADER)
            index.writelines(lines)


def _hits(services: Services, package: Package, file: File, path: Path) -> Iterator[Hit]:
    lines = _lines(services, package, file, path)
    for batch in chunked(lines, _BATCH):
        with services.db.read() as tx:
            awaited = _to_be_tried_again(tx, file, batch)
            kept = for_other_indexes(tx, [line for line in batch if line.start not in awaited])
        yield from (Hit(*structs.astuple(line)[: len(Hit._fields)]) for line in kept)


def _to_be_tried_again(tx: Tx, file: File, lines: list[Line]) -> set[int]:
    """The offsets of failed fetches that will be retried. The CDX omits them, as it cannot be changed later."""
    failed = [line.start for line in lines if (line.status or 0) >= 400 or line.flaw]
    return set(
        tx.column(
            """SELECT c.start FROM warcs w JOIN captures c ON c.warc_id = w.id AND c.warc_id IS NOT NULL
               JOIN urls u ON u.id = c.url_id
               WHERE w.name = :name AND c.start IN :starts AND u.state IN :waiting""",
            name=file.name,
            starts=failed,
            waiting=WAITING,
        )
    )


def _lines(services: Services, package: Package, file: File, path: Path) -> Iterator[Line]:
    faults = 0
    with path.open("rb", buffering=0) as warc:
        for found in lines_in(warc, path.stat().st_size, file.name):
            if not isinstance(found, WarcFault):
                yield found
            elif (faults := faults + 1) == 1:
                _face(
                    services,
                    package,
                    file,
                    f"{file.name} is damaged at offset {found.offset}: {found.cause}.",
                )


def _face(services: Services, package: Package, file: File, damage: str) -> None:
    open_store(package.store, services.settings).verify(file.path, str(file.sha512))
    if not package.accept_losses:
        raise HirselError(f"{damage} It was so before it was stored.", Remedy(Action.ACCEPT_LOSSES))
    with services.db.write() as tx:
        packages.note(tx, package.id, damage)


DUTY = Duty({stages.CDX: generate})


def run(services: Services, stop: threading.Event) -> None:
    serve_duty(services, DUTY, stop)
