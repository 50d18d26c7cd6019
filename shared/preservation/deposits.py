"""Putting a package's own files into its store, so that a repeat finds them there."""

from collections.abc import Callable, Iterable
from pathlib import Path

from shared.preservation import layout, packages
from shared.preservation.packages import File, Package
from shared.preservation.turns import scratch_for
from shared.services import Services
from shared.stores import Mismatch, open_store
from shared.stores.streams import Tally, pieces_of_file


def deposit(
    services: Services, package: Package, kind: str, name: str, make: Callable[[Path], object]
) -> File:
    """The hash is committed before the transfer, so that a copy left by a crash is known for ours."""
    store = open_store(package.store, services.settings)
    with services.db.write() as tx:
        file = packages.add_file(tx, package, kind, name)
    is_there = bool(file.sha512) and store.size(file.path) is not None
    if not (is_there and file.stored):
        path = scratch_for(services.settings, package.id) / "deposit"
        path.unlink(missing_ok=True)
        make(path)
        made = Tally().add(pieces_of_file(path))
        if file.stored and made.sha512 != file.sha512:
            raise Mismatch(f"{file.path} has left {store.address}, and cannot be made again. Restore it.")
        if not is_there or made.sha512 == file.sha512:
            with services.db.write() as tx:
                packages.update_file(tx, file.id, size=made.size, sha512=made.sha512)
            store.put(file.path, path, made.sha512)
            return _mark_stored(services, package, file)
    store.verify(file.path, str(file.sha512))
    return _mark_stored(services, package, file)


def deposit_bytes(services: Services, package: Package, kind: str, name: str, content: bytes) -> File:
    return deposit(services, package, kind, name, lambda path: path.write_bytes(content))


def deposit_manifest(services: Services, package: Package, suffix: str, files: Iterable[File]) -> None:
    content = layout.manifest((file.path, file.sha512) for file in files)
    deposit_bytes(services, package, "manifest", package.name + suffix, content)


def _mark_stored(services: Services, package: Package, file: File) -> File:
    with services.db.write() as tx:
        packages.update_file(tx, file.id, stored=True)
        return packages.add_file(tx, package, file.kind, file.name)
