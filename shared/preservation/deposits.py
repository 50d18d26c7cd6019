"""Stores the files that are generated for a package (ZIP, SIP, CDX, manifests), in a way that is safe to repeat."""

from collections.abc import Callable, Iterable
from pathlib import Path

from hirsel.shared.base.errors import HirselError
from hirsel.shared.preservation import packages
from hirsel.shared.preservation.locks import scratch_for
from hirsel.shared.preservation.packages import File, Package
from hirsel.shared.preservation.repairs import Flaw, flaw_in, put_back, repair
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import Store, layout, open_store
from hirsel.shared.runtime.stores.streams import RunningDigest, pieces_of_file


def deposit(
    services: Services, package: Package, kind: str, name: str, make: Callable[[Path], object]
) -> File:
    """Makes and stores a file. Its hash is committed first, so a copy left by a crash is recognised as ours."""
    store = open_store(package.store, services.settings)
    with services.db.write() as tx:
        file = packages.add_file(tx, package, kind, name)
    if file.stored:
        if flaw := flaw_in(store, file):
            _repair_or_remake(services, package, file, store, flaw, make)
        return file
    is_there = bool(file.sha512) and store.size(file.path) is not None
    path, made = _made(services, package, make)
    if is_there and made.sha512 != file.sha512:
        store.verify(file.path, str(file.sha512))
    else:
        with services.db.write() as tx:
            packages.update_file(tx, file.id, size=made.size, sha512=made.sha512)
        store.put(file.path, path, made.sha512)
    return _mark_stored(services, package, file)


def _repair_or_remake(
    services: Services, package: Package, file: File, store: Store, flaw: Flaw, make: Callable[[Path], object]
) -> None:
    try:
        repair(services, package, file, store, flaw)
    except HirselError as error:
        path, made = _made(services, package, make)
        if made.sha512 != file.sha512:
            raise type(error)(
                f"{error.remark.text} It cannot be made again as it was.", error.remedy
            ) from error
        put_back(package, file, store, flaw, path, "the package's records")


def _made(services: Services, package: Package, make: Callable[[Path], object]) -> tuple[Path, RunningDigest]:
    path = scratch_for(services.settings, package.id) / "deposit"
    path.unlink(missing_ok=True)
    make(path)
    return path, RunningDigest().add(pieces_of_file(path))


def deposit_bytes(services: Services, package: Package, kind: str, name: str, content: bytes) -> File:
    return deposit(services, package, kind, name, lambda path: path.write_bytes(content))


def deposit_manifest(services: Services, package: Package, suffix: str, files: Iterable[File]) -> None:
    content = layout.manifest((file.path, file.sha512) for file in files)
    deposit_bytes(services, package, "manifest", package.name + suffix, content)


def _mark_stored(services: Services, package: Package, file: File) -> File:
    with services.db.write() as tx:
        packages.update_file(tx, file.id, stored=True)
        return packages.add_file(tx, package, file.kind, file.name)
