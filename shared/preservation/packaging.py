"""Giving a checkpoint's files ARKs, and putting them into the store with their manifest."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from shared.errors import HirselError, TransientError
from shared.preservation import arks, layout, packages
from shared.preservation.bundle import write_zip
from shared.preservation.checkpoints import leave_out
from shared.preservation.deposits import deposit, deposit_bytes, deposit_manifest
from shared.preservation.packages import DEPOSITED_KINDS, WARC_KINDS, File, Package
from shared.preservation.sorted_files import merge_into
from shared.preservation.turns import scratch_for
from shared.remote_records import NodeFault, open_remote_stretch
from shared.services import Services
from shared.state import warcs
from shared.state.stored_warcs import record_copy, scans, store_for_writing
from shared.stores import Mismatch, Store, open_store
from shared.stores.store import AT_ONCE
from shared.warc_ranges import Wanted


class Gone(HirselError):
    """A WARC is not where it was written."""


def pack(services: Services, package: Package) -> None:
    store = store_for_writing(services, package.store)
    _give_arks(services, package)
    threads = ThreadPoolExecutor(AT_ONCE)
    try:
        list(threads.map(partial(_transfer, services, package, store), _files(services, package, WARC_KINDS)))
    finally:
        threads.shutdown(cancel_futures=True)
    stored, named = _files(services, package, WARC_KINDS), _files(services, package, DEPOSITED_KINDS)
    ark_lines = layout.mapping((file.name, file.ark) for file in named)
    first = open_store(package.all_stores[0], services.settings)  # so that they can be made again
    maps = {"warc-arks.txt": b"".join(ark_lines), "warc-hdfs-paths.txt": b"".join(_paths(first, named))}
    lists = maps | {"manifest.sha512": layout.manifest((file.name, file.sha512) for file in stored)}
    logs = deposit(
        services, package, "log", f"{package.name}.zip", partial(write_zip, services, package, lists)
    )
    kept = [deposit_bytes(services, package, "map", f"{package.name}.{name}", maps[name]) for name in maps]
    deposit_manifest(services, package, ".sha512", [*stored, logs, *kept])
    here = services.settings.dir / "preservation"
    merge_into(here / "warc-to-arks.txt", ark_lines)
    merge_into(here / "warc-to-hdfs.txt", _paths(store, named))
    merge_into(here / "warc-to-location.txt", _locations(store, stored))


def _paths(store: Store, files: list[File]) -> list[bytes]:
    return layout.mapping((file.name, store.path_of(file.path)) for file in files)


def _locations(store: Store, files: list[File]) -> list[bytes]:
    """A Wayback's path index, which must not lead to a viral WARC."""
    return layout.mapping((file.name, store.url_of(file.path)) for file in files if file.kind == "warc")


def local_copy(services: Services, file: File) -> Path | None:
    if file.source:
        return Path(file.source) if Path(file.source).exists() else None
    with services.db.read() as tx:
        row = warcs.named(tx, file.name)
    return warcs.locate(services.settings, row) if row else None


def _files(services: Services, package: Package, kinds: tuple[str, ...]) -> list[File]:
    with services.db.read() as tx:
        return packages.files(tx, package.id, kinds)


def _give_arks(services: Services, package: Package) -> None:
    """They are committed before anything is written with them. A crash before that only wastes some."""
    with services.db.write() as tx:
        packages.add_file(tx, package, "log", f"{package.name}.zip")
    if not (bare := [file for file in _files(services, package, DEPOSITED_KINDS) if not file.ark]):
        return
    minted = arks.mint(services.settings.preservation, len(bare))
    with services.db.write() as tx:
        if used := tx.value(
            "SELECT ark FROM package_files WHERE ark IS NOT NULL AND ark IN :arks", arks=minted
        ):
            raise HirselError(f"{used} was minted a second time. Check HIRSEL_ARK_SERVICE.")
        tx.each(
            "UPDATE package_files SET ark = :ark WHERE id = :id AND ark IS NULL",
            [{"id": file.id, "ark": ark} for file, ark in zip(bare, minted, strict=True)],
        )


def _transfer(services: Services, package: Package, store: Store, file: File) -> None:
    if file.stored and store.size(file.path) == file.size:
        return
    try:
        _store(services, package, store, file)
    except Gone as error:
        if file.stored:
            raise Gone(f"{error} Nor is it whole in {store.address}. Restore either copy.") from error
        if not package.accept_losses:
            raise Gone(f"{error} Put it back, or give --accept-losses.") from error
        with services.db.write() as tx:
            leave_out(tx, package, file.name, str(error))


def _store(services: Services, package: Package, store: Store, file: File) -> None:
    with _readable(services, package, file) as path:
        if (size := path.stat().st_size) != file.size and not package.accept_losses:
            raise Mismatch(
                f"{file.name} has {size:,} bytes, which does not match the {file.size:,} that it was sealed "
                "with. Restore it, or give --accept-losses."
            )
        stored = store.put(file.path, path, file.sha512)
    with services.db.write() as tx:
        packages.update_file(tx, file.id, size=stored.size, sha512=stored.sha512, stored=True)
        if size != file.size:
            packages.note(
                tx, package.id, f"{file.name} has {size:,} bytes, and was sealed with {file.size:,}."
            )
        elif scan := scans(tx, [file.name]).get(file.name):  # what was scanned is what was sealed
            packages.update_file(tx, file.id, scanner=scan.scanner, scanned_at=scan.ended_at)
        if file.warc_id:
            record_copy(tx, file.name, store, file.path)


@contextmanager
def _readable(services: Services, package: Package, file: File) -> Iterator[Path]:
    """The WARC itself, or a copy fetched from the machine that has it."""
    if path := local_copy(services, file):
        yield path
        return
    with services.db.read() as tx:
        row = warcs.named(tx, file.name)
    if file.source and package.node != services.settings.node:
        raise TransientError(f"{file.source} is not on {services.settings.node}.")
    if file.source or row is None or row.node == services.settings.node:
        raise Gone(f"{file.name} is missing from {services.settings.node}.")
    copy = scratch_for(services.settings, package.id) / f"fetched-{file.id}"
    try:
        with (
            open_remote_stretch(services.db, row.node, row.name, Wanted(0, None)) as whole,
            copy.open("wb") as to,
        ):
            shutil.copyfileobj(whole.stream, to, 2**20)
        yield copy
    except NodeFault as fault:
        if fault.gone:
            raise Gone(str(fault)) from fault
        raise
    finally:
        copy.unlink(missing_ok=True)
