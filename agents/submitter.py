"""Validates a SIP, and hands its bag to the repository, once. Shepherd calls it submit-sips."""

import shutil
import threading

from hirsel.shared.preservation import packages, stages
from hirsel.shared.preservation.agent_loop import Duty, serve_duty
from hirsel.shared.preservation.bags import unpack_bag, validate_bag
from hirsel.shared.preservation.locks import scratch_for
from hirsel.shared.preservation.packages import DEPOSITED_KINDS, Package
from hirsel.shared.preservation.repository import Repository, sync_file
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import Store, open_store
from hirsel.shared.web.warc.files import sync_folder


def submit(services: Services, package: Package) -> None:
    """Drops the bag, commits, then moves it to the watch folder. So on a retry, a missing bag has been ingested."""
    repository, store = Repository(services.settings), open_store(package.store, services.settings)
    if package.dropped_at:
        repository.require_here(package)
    repository.prepare()
    if not package.dropped_at or (repository.is_ours and not repository.has_bag(package.name)):
        _drop(services, package, repository, store)
        with services.db.write() as tx:
            packages.update(tx, package.id, dropped_at=tx.now, node=services.settings.node)
    if (dropped := repository.drop / package.name).exists():
        validate_bag(dropped)
        dropped.rename(repository.watch / package.name)
        sync_folder(repository.watch)
    if repository.is_ours:
        with services.db.read() as tx:
            files = packages.files(tx, package.id, DEPOSITED_KINDS)
        repository.ingest(package.name, store, files)


def _drop(services: Services, package: Package, repository: Repository, store: Store) -> None:
    with services.db.read() as tx:
        (sip,) = packages.files(tx, package.id, ["sip"])
    scratch = scratch_for(services.settings, package.id)
    store.download(sip.path, scratch / "sip", sip.sha512)
    bag = unpack_bag(scratch / "sip", package.name, scratch / "unpacked")
    validate_bag(bag)
    partial, copy = repository.drop / f".{package.name}.partial", repository.drop / package.name
    for leftover in (partial, copy):
        shutil.rmtree(leftover, ignore_errors=True)
    shutil.copytree(bag, partial, copy_function=shutil.copyfile)
    for path in (*partial.rglob("*"), partial):
        (sync_folder if path.is_dir() else sync_file)(path)
    validate_bag(partial)
    partial.rename(copy)
    sync_folder(repository.drop)


DUTY = Duty({stages.SUBMISSION: submit})


def run(services: Services, stop: threading.Event) -> None:
    serve_duty(services, DUTY, stop)
