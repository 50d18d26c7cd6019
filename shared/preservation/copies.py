"""A package in more than one store. Its own is the one that the chain writes to, and replay reads."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shared.errors import HirselError, TransientError
from shared.preservation import packages
from shared.preservation.checkpoints import warcs_of_originals
from shared.preservation.packages import WARC_KINDS, File, Package
from shared.preservation.packaging import local_copy
from shared.preservation.turns import scratch_for, turn_at
from shared.services import Services
from shared.state.database import Tx
from shared.state.stored_warcs import record_copy
from shared.stores import Mismatch, NotStored, Store, StoreAway, open_store


class Busy(TransientError):
    """Another worker has the package."""


def with_originals(tx: Tx, chosen: list[Package]) -> list[Package]:
    """Also the packages that hold the originals of their revisits, and of those ones' revisits."""
    found = list(chosen)
    for package in found:  # which grows
        names = {row.package for row in warcs_of_originals(tx, package) if row.package}
        found += [packages.named(tx, name) for name in sorted(names - {each.name for each in found})]
    return found


def is_whole_in(services: Services, package: Package, store: Store) -> bool:
    """By names and sizes. Reading every byte is the audit's job."""
    return all(store.size(file.path) == file.size for file in _stored(services, package))


def is_troubled(services: Services, package: Package) -> bool:
    """Whether it would be better off in another store."""
    if not package.is_written and (package.stopped or package.waiting or not _stored(services, package)):
        return True
    with suppress(StoreAway):
        return not is_whole_in(services, package, open_store(package.store, services.settings))
    return True


def copy(services: Services, package: Package, store: Store) -> None:
    """Gives the store all of a package that has been written, from whichever copies are sound."""
    with _turn(services, package) as package:
        if lacking := _fill(services, package, store):
            raise lacking[0][1]
        with services.db.write() as tx:
            packages.update(tx, package.id, stores=_and(package, store))


def restore(services: Services, package: Package, store: Store) -> None:
    """Puts back what other copies can give. The chain then makes the rest again, or says why not."""
    with _turn(services, package) as package:
        with suppress(Mismatch):
            _fill(services, package, store)
        with services.db.write() as tx:
            packages.try_again(tx, package)


def move(services: Services, package: Package, store: Store) -> None:
    """Makes the store its own, once that has each WARC that was stored. The old one is left as it is."""
    with _turn(services, package) as package:
        is_begun = not any(file.kind == "manifest" for file in _stored(services, package))
        lacking = _fill(services, package, store, WARC_KINDS if is_begun else None)
        if lost := [error for file, error in lacking if file.kind in WARC_KINDS]:
            raise lost[0]
        with services.db.write() as tx:
            for file in packages.files(tx, package.id):
                if file.kind not in WARC_KINDS and (is_begun or not file.stored):  # it may name the old store
                    packages.update_file(tx, file.id, stored=False, sha512=None)
                elif file.warc_id and file.stored:
                    record_copy(tx, file.name, store, file.path)
            packages.update(
                tx, package.id, store=store.address, stores="" if is_begun else _and(package, store)
            )
            if lacking or not package.is_done:
                packages.try_again(tx, package)


def _and(package: Package, store: Store) -> str:
    return "\n".join(dict.fromkeys([*package.all_stores, store.address]))


@contextmanager
def _turn(services: Services, package: Package) -> Iterator[Package]:
    with turn_at(services, package.id) as ours:
        if not ours:
            raise Busy(f"Another worker has {package.name}.")
        with services.db.read() as tx:
            package = packages.get(tx, package.id)
        yield package


def _stored(services: Services, package: Package, kinds: tuple[str, ...] | None = None) -> list[File]:
    with services.db.read() as tx:
        return [file for file in packages.files(tx, package.id, kinds) if file.stored]


def _fill(
    services: Services, package: Package, store: Store, kinds: tuple[str, ...] | None = None
) -> list[tuple[File, HirselError]]:
    """Gives the files of which no sound copy was found, and why."""
    lacking = []
    for file in sorted(_stored(services, package, kinds), key=lambda file: file.kind == "manifest"):
        if (size := store.size(file.path)) is None:
            if error := _bring(services, package, file, store):
                lacking.append((file, error))
        elif size != file.size or store.address not in package.all_stores:
            store.verify(file.path, str(file.sha512))
    return lacking


def _bring(services: Services, package: Package, file: File, store: Store) -> HirselError | None:
    problem: HirselError = NotStored(f"There is no copy of {file.path} to put in {store.address}.")
    local = local_copy(services, file) if file.kind in WARC_KINDS else None
    others = [open_store(each, services.settings) for each in package.all_stores if each != store.address]
    spare = scratch_for(services.settings, package.id) / "copy"
    for source in filter(None, (local, *others)):
        try:
            if isinstance(source, Path):
                store.put(file.path, source, file.sha512)
            else:
                with source.on_disk(file.path, spare, file.sha512) as path:
                    store.put(file.path, path, file.sha512)
        except Mismatch as error:
            problem = Mismatch(
                f"{file.path} was not copied from {getattr(source, 'address', source)}. {error}"
            )
        except HirselError as error:
            problem = error
        else:
            return None
    return problem
