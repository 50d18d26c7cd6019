"""Runs the preservation of a job to its end from the command line."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from hirsel.cli.commands.common import NO_STORE, say, say_table, warn
from hirsel.shared.archive.stored_warcs import store_for_writing
from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.base.words import counted, in_bytes
from hirsel.shared.frontier.launch import launches
from hirsel.shared.preservation import copies, packages, repairs, requests, stages
from hirsel.shared.preservation.heritrix_jobs import adopt, checkpoints_in, untaken
from hirsel.shared.preservation.packages import WARC_KINDS, Package
from hirsel.shared.preservation.status import PackageStatus, list_packages, status_of
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import Store, layout

_CARRY_ON = "Once that is mended, run the same command to carry on."


@dataclass(frozen=True)
class PreserveOptions:
    store: str | None = None
    delete_local: bool = False
    accept_losses: bool = False
    detach: bool = False
    patience: float = 120.0
    quiet: bool = False
    rehash: bool = True  # read stored files again, and do not just check that they exist
    stop: threading.Event = field(default_factory=threading.Event)


def statuses(services: Services, job_id: str | None) -> list[PackageStatus]:
    with services.db.read() as tx:
        found = list_packages(tx, job_id)
        if job_id is not None and not found:
            launches.latest(tx, job_id)  # raises if there is no such job
    return found[::-1]


def preserve(services: Services, source: str | Path, options: PreserveOptions) -> list[PackageStatus]:
    """Preserves a job, given by its id or a Heritrix folder. It is safe to kill at any moment."""
    from hirsel.cli.preservation_chain import advance_all  # slow, and `--status` does without it

    logging.getLogger("hirsel.shared.preservation").setLevel(logging.CRITICAL)  # we print the errors
    logging.getLogger(repairs.__name__).setLevel(logging.WARNING)
    with services.db.read() as tx:
        known = requests.of_job(tx, source) if isinstance(source, str) else []
        if isinstance(source, str) and not known:
            launches.latest(tx, source)
    folders = checkpoints_in(source) if isinstance(source, Path) else []
    address = options.store
    if address is None:
        address = services.settings.preservation.store or (known[-1].store if known else None)
    if address is None:
        raise InputError(NO_STORE)
    store = store_for_writing(services, address, afresh=options.accept_losses)
    _warn_of_strays(store)
    if isinstance(source, str):
        with services.db.write() as tx:
            requests.checkpoint_job(tx, source, store.address, delete_local=options.delete_local)
            chosen = requests.of_job(tx, source)
    else:
        chosen = [adopt(services, each, store.address, delete_local=options.delete_local) for each in folders]
    with services.db.read() as tx:
        needed = copies.with_originals(tx, chosen)
    copied: set[int] = set()
    problems = _each(needed, options, partial(_settle, services, store, options, copied))
    if options.store:
        with services.db.write() as tx:
            for package in needed:
                if packages.get(tx, package.id).store == store.address:
                    packages.update(tx, package.id, store_was_named=True)
    chosen = [_take_up(services, package, options) for package in chosen]
    if options.detach:
        requests.hand_to_agents(services, chosen)
    else:
        tell = (lambda package: None) if options.quiet else _tell
        with services.db.read() as tx:
            unfinished = [each for each in copies.with_originals(tx, chosen) if not each.is_written]
        ids = {each.id for each in (*chosen, *unfinished)}
        chosen = advance_all(services, ids, options.stop, options.patience, tell)
    with services.db.read() as tx:
        needed = [each for each in copies.with_originals(tx, chosen) if each.store != store.address]
    needed = [each for each in needed if each.id not in copied]
    problems = _each(needed, options, partial(_copy, services, store, options)) | problems
    if isinstance(source, Path):
        _warn_of_later_warcs(services, chosen)
    _warn_of_kept_files(services, chosen if options.delete_local and not options.detach else [])
    lines = [f"{name} is not all in {store.address}. {problem}" for name, problem in problems.items()]
    if lines and not options.accept_losses:
        raise HirselError("\n".join([*lines, _CARRY_ON]))
    for line in lines:
        warn(line)
    with services.db.read() as tx:
        return [status_of(tx, packages.get(tx, package.id)) for package in chosen]


def _each(chosen: list[Package], options: PreserveOptions, act: Callable[[Package], None]) -> dict[str, str]:
    """Calls `act` on each package, waiting for any that is busy. Returns the errors by package name."""
    problems = {}
    for package in chosen:
        while not options.stop.is_set():
            try:
                act(package)
            except copies.Busy:
                options.stop.wait(0.2)
                continue
            except HirselError as error:
                problems[package.name] = str(error)
            break
    return problems


def _settle(
    services: Services, store: Store, options: PreserveOptions, copied: set[int], package: Package
) -> None:
    if package.store == store.address:
        copies.restore(services, package, rehash=options.rehash)
    elif copies.is_troubled(services, package):
        copies.move(services, package, store)
        warn(f"{package.name} is not whole in {package.store}, so its store is now {store.address}.")
    else:
        copies.restore(services, package, rehash=options.rehash, spares=[store])  # replay reads it
        if package.is_written:
            with suppress(repairs.NoGoodCopy):  # a later step may remake it, and `_copy` runs after
                copies.copy(services, package, store, rehash=options.rehash)
                copied.add(package.id)


def _copy(services: Services, store: Store, options: PreserveOptions, package: Package) -> None:
    if not package.is_written:
        why = package.stopped or package.waiting or ""
        raise HirselError(f"It must first be finished in {package.store}. {why}".strip())
    copies.copy(services, package, store, rehash=options.rehash)


def _take_up(services: Services, package: Package, options: PreserveOptions) -> Package:
    with services.db.write() as tx:
        if options.delete_local:
            packages.update(tx, package.id, delete_local=True)
        return requests.take_up(tx, packages.get(tx, package.id), accept_losses=options.accept_losses)


def _warn_of_strays(store: Store) -> None:
    tops = {entry.key.partition("/")[0]: None for entry in islice(store.entries(), 20)}
    if stray := next((top for top in tops if top not in layout.TOP_FOLDERS), None):
        warn(f"{store.address} holds other things, such as {stray!r}. `hirsel audit` will call them unknown.")


def _warn_of_later_warcs(services: Services, chosen: list[Package]) -> None:
    if left := untaken(services, next(each for each in chosen if each.is_heritrix)):
        warn(f"{counted(len(left), 'WARC')} of this job, such as {min(left)}, came after these checkpoints.")


def _tell(package: Package) -> None:
    if package.stage != stages.DONE and not package.stopped:
        say(f"{package.name}: {package.waiting or package.stage}")


def _warn_of_kept_files(services: Services, chosen: list[Package]) -> None:
    with services.db.read() as tx:
        asking = [package for package in chosen if package.delete_local and not package.stopped]
        kept = sum(not file.cleared for each in asking for file in packages.files(tx, each.id, WARC_KINDS))
    if kept:
        warn(
            f"{counted(kept, 'local WARC')} kept for now: on another machine, or not yet stored, extracted "
            "and indexed. A packager, or this command, deletes such a file later."
        )


def show(found: list[PackageStatus]) -> None:
    if not found:
        say("There are no packages.")
        return
    rows = [
        (
            each.name,
            f"{each.stage} (stopped)" if each.state == "stopped" else each.stage,
            each.warcs,
            in_bytes(each.bytes),
            ", ".join([each.store, *each.other_stores]),
            each.waits_for or "-",
        )
        for each in found
    ]
    say_table(("PACKAGE", "STAGE", "WARCS", "SIZE", "STORE", "WAITS FOR"), rows)
    for each in found:
        for note in each.notes:
            warn(f"{each.name}: {note}")


def require_success(services: Services, found: list[PackageStatus]) -> None:
    """Raises if a package is stopped or unfinished, unless it only awaits a repository or an access node."""
    with services.db.read() as tx:
        failed = [
            each
            for each in found
            if each.state == "stopped" or (each.state != "done" and not packages.get(tx, each.id).awaited)
        ]
    if failed:
        lines = [
            f"{each.name} {'has stopped' if each.state == 'stopped' else 'is unfinished'}. {each.waits_for}"
            for each in failed
        ]
        raise HirselError("\n".join([*lines, _CARRY_ON]))


def preserve_after_crawl(services: Services, job_id: str, stop: threading.Event) -> None:
    """Preserves a job that has just been crawled. A failure is only a warning, since the crawl succeeded."""
    options = PreserveOptions(
        delete_local=services.settings.preservation.delete_local,
        patience=10,
        quiet=True,
        stop=stop,
        rehash=False,  # or each crawl would end by reading all the crawls before it
    )
    try:
        found = preserve(services, job_id, options)
        require_success(services, found)
    except HirselError as error:
        warn(f"it is not yet preserved; see `hirsel preserve --status`. {str(error).splitlines()[0]}")
    else:
        if found:
            say(f"Stored in {found[-1].store}, as {found[-1].name}. {found[-1].waits_for or ''}".strip())
