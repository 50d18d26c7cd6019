"""Giving a checkpoint's files ARKs, and putting them into the store with their manifest."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from hirsel.agents.packager.bundle import write_zip
from hirsel.agents.packager.contents import leave_out
from hirsel.shared.archive.stored_warcs import record_copy, scans, store_for_writing
from hirsel.shared.base.errors import HirselError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.curation.collections.contents import described_content
from hirsel.shared.preservation import arks, descriptions, packages
from hirsel.shared.preservation.deposits import deposit, deposit_bytes, deposit_manifest
from hirsel.shared.preservation.local_warcs import WarcMissing, readable
from hirsel.shared.preservation.packages import DEPOSITED_KINDS, WARC_KINDS, File, Package
from hirsel.shared.preservation.repairs import flaw_in, repair
from hirsel.shared.preservation.sorted_files import merge_into
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import Mismatch, Store, layout, open_store
from hirsel.shared.runtime.stores.store import AT_ONCE


def pack(services: Services, package: Package) -> None:
    store = store_for_writing(services, package.store)
    _describe(services, package)
    _give_arks(services, package)
    # A package that is at this step again has had a fault, so check hashes and not only sizes.
    rehash = any(file.stored for file in _files(services, package, ("manifest",)))
    transfer = partial(_transfer, services, package, store, rehash=rehash)
    with ThreadPoolExecutor(AT_ONCE) as threads:  # after an error, map cancels what has not begun
        list(threads.map(transfer, _files(services, package, WARC_KINDS)))
    stored, named = _files(services, package, WARC_KINDS), _files(services, package, DEPOSITED_KINDS)
    ark_lines = layout.mapping((file.name, file.ark) for file in named)
    first = open_store(package.all_stores[0], services.settings)  # so that the maps are reproducible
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


def _files(services: Services, package: Package, kinds: tuple[str, ...]) -> list[File]:
    with services.db.read() as tx:
        return packages.files(tx, package.id, kinds)


def _describe(services: Services, package: Package) -> None:
    """Only on the first pass: a description that came later would keep a stored SIP from being made again."""
    with services.db.read() as tx:
        name = tx.value("SELECT name FROM launches WHERE id = :id", id=package.launch_id)
        if name is None or package.launch_id is None or packages.files(tx, package.id, ["log"]):
            return
        content = described_content(tx, [package.launch_id], name)
    with services.db.write() as tx:
        descriptions.keep(tx, package, content)


def _give_arks(services: Services, package: Package) -> None:
    """Mints ARKs, and commits them before any is used. A crash before the commit only wastes some."""
    with services.db.write() as tx:
        packages.add_file(tx, package, "log", f"{package.name}.zip")
    if not (bare := [file for file in _files(services, package, DEPOSITED_KINDS) if not file.ark]):
        return
    minted = arks.mint(services.settings.preservation, len(bare))
    with services.db.write() as tx:
        if used := tx.value(
            "SELECT ark FROM package_files WHERE ark IS NOT NULL AND ark IN :arks", arks=minted
        ):
            raise HirselError(
                f"{used} was minted a second time.", Remedy(Action.CHECK_SETTING, "HIRSEL_ARK_SERVICE")
            )
        tx.each(
            "UPDATE package_files SET ark = :ark WHERE id = :id AND ark IS NULL",
            [{"id": file.id, "ark": ark} for file, ark in zip(bare, minted, strict=True)],
        )


def _transfer(services: Services, package: Package, store: Store, file: File, *, rehash: bool) -> None:
    if file.stored:
        if flaw := flaw_in(store, file, rehash=rehash):
            repair(services, package, file, store, flaw)
        return
    try:
        _store(services, package, store, file)
    except WarcMissing as error:
        if not package.accept_losses:
            raise WarcMissing(f"{error} Put it back.", Remedy(Action.ACCEPT_LOSSES)) from error
        with services.db.write() as tx:
            leave_out(tx, package, file.name, str(error))


def _store(services: Services, package: Package, store: Store, file: File) -> None:
    with readable(services, package, file) as path:
        if (size := path.stat().st_size) != file.size and not package.accept_losses:
            raise Mismatch(
                f"{file.name} has {size:,} bytes, which does not match the {file.size:,} that it was sealed "
                "with. Restore it.",
                Remedy(Action.ACCEPT_LOSSES),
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
