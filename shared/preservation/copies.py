"""Copies, moves and restores packages between stores. Preservation and replay use the package's primary store."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from hirsel.shared.archive.stored_warcs import record_copy
from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.preservation import packages
from hirsel.shared.preservation.checkpoints import warcs_of_originals
from hirsel.shared.preservation.locks import turn_at
from hirsel.shared.preservation.packages import WARC_KINDS, File, Package
from hirsel.shared.preservation.repairs import Flaw, flaw_in, repair
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import Store, StoreAway, StoreConflict, open_store
from hirsel.shared.runtime.stores.store import AT_ONCE

_LAST_MANIFEST = ".cdx.sha512"


class Busy(TransientError):
    """Another worker has the package."""


def with_originals(tx: Tx, chosen: list[Package]) -> list[Package]:
    """The chosen packages and, recursively, the packages that hold the originals of their revisits."""
    found = list(chosen)
    for package in found:  # which grows
        names = {row.package for row in warcs_of_originals(tx, package) if row.package}
        found += [packages.named(tx, name) for name in sorted(names - {each.name for each in found})]
    return found


def is_troubled(services: Services, package: Package) -> bool:
    """Whether the package is stuck, damaged or unreachable in its store, and so is worth moving."""
    files = _stored(services, package)
    is_stuck = not package.is_written and bool(package.stopped or package.waiting or not files)
    # A package with its last manifest was sent back by damage, which may have been repaired since.
    if is_stuck and not any(file.name.endswith(_LAST_MANIFEST) for file in files):
        return True
    with suppress(StoreAway):
        return bool(_flaws(open_store(package.store, services.settings), files, rehash=is_stuck))
    return True


def copy(services: Services, package: Package, store: Store, *, rehash: bool = False) -> None:
    """Copies a fully written package into `store`, from whichever copies are intact."""
    with _turn(services, package) as package:
        if lacking := _fill(services, package, store, rehash=rehash):
            raise lacking[0][1]
        with services.db.write() as tx:
            packages.update(tx, package.id, stores=_and(package, store))


def restore(services: Services, package: Package, *, rehash: bool, spares: Sequence[Store] = ()) -> None:
    """Repairs the primary store from other copies, and retries the package to rebuild what is still missing."""
    own = open_store(package.store, services.settings)
    if not (suspects := _flaws(own, _stored(services, package), rehash=rehash)):
        return
    with _turn(services, package) as package:
        # Another worker may have had the package meanwhile.
        again = [file for file in _stored(services, package) if file.id in {each.id for each, _ in suspects}]
        lacking = _repair_all(services, package, own, _flaws(own, again, rehash=rehash), spares)
        if lacking or package.stopped:
            with services.db.write() as tx:
                packages.try_again(tx, package)


def move(services: Services, package: Package, store: Store) -> None:
    """Makes `store` the primary store, once it has every stored WARC. The old store is left untouched."""
    with _turn(services, package) as package:
        is_begun = not any(file.kind == "manifest" for file in _stored(services, package))
        lacking = _fill(services, package, store, WARC_KINDS if is_begun else None, rehash=True)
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
    services: Services, package: Package, store: Store, kinds: tuple[str, ...] | None = None, *, rehash: bool
) -> list[tuple[File, HirselError]]:
    """Copies the package's files into `store`. Returns the files that have no intact copy, each with the error."""
    files, is_known = _stored(services, package, kinds), store.address in package.all_stores
    flaws = _flaws(store, files, rehash=rehash or not is_known)
    if not (is_known or _is_vouched_for(files, flaws)):
        for file, flaw in flaws:
            if flaw is not Flaw.MISSING:
                raise StoreConflict(
                    f"{store.address} already holds a different {file.path}, which may be another's. "
                    "If it is only damaged, move it away and try again."
                )
    return _repair_all(services, package, store, flaws)


def _is_vouched_for(files: list[File], flaws: list[tuple[File, Flaw]]) -> bool:
    """Whether an intact manifest shows that a store, perhaps copied by hand, holds this very package.

    The CDX manifest does not count: another installation could have packaged the same WARCs under other ARKs.
    """
    manifests = {
        file.id for file in files if file.kind == "manifest" and not file.name.endswith(_LAST_MANIFEST)
    }
    return bool(manifests - {file.id for file, _ in flaws})


def _flaws(store: Store, files: list[File], *, rehash: bool) -> list[tuple[File, Flaw]]:
    with ThreadPoolExecutor(AT_ONCE) as threads:  # after an error, map cancels what has not begun
        found = threads.map(partial(flaw_in, store, rehash=rehash), files)
        return [(file, flaw) for file, flaw in zip(files, found, strict=True) if flaw]


def _repair_all(
    services: Services,
    package: Package,
    store: Store,
    flaws: list[tuple[File, Flaw]],
    spares: Sequence[Store] = (),
) -> list[tuple[File, HirselError]]:
    lacking = []
    for file, flaw in sorted(flaws, key=lambda each: each[0].kind == "manifest"):
        try:
            repair(services, package, file, store, flaw, spares)
        except HirselError as error:
            lacking.append((file, error))
    return lacking
