"""Finding that a stored file is missing or damaged, and replacing it with a good copy.

A good copy is one with the SHA-512 that was recorded when the file was first stored. Nothing else is ever
written over a stored file.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hirsel.shared.base.errors import HirselError, TransientError, cause_of
from hirsel.shared.preservation.local_warcs import readable
from hirsel.shared.preservation.locks import scratch_for
from hirsel.shared.preservation.packages import DEPOSITED_KINDS, WARC_KINDS, File, Package
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import Mismatch, NotStored, Store, StoreAway, open_store
from hirsel.shared.runtime.stores.errors import InColdStorage

_READS = 2  # tries, as a failed read may be the network's fault

log = logging.getLogger(__name__)


class Flaw(StrEnum):
    MISSING = "missing"
    DAMAGED = "damaged"
    UNREADABLE = "unreadable"


class NoGoodCopy(Mismatch):
    """No intact copy was found. The damaged file is left as it is."""


class _Source(NamedTuple):
    name: str
    open: Callable[[], AbstractContextManager[Path]]


def flaw_in(store: Store, file: File, *, rehash: bool = True) -> Flaw | None:
    """Without `rehash`, or in cold storage, a file is judged by its size."""
    if (size := store.size(file.path)) != file.size:
        return Flaw.MISSING if size is None else Flaw.DAMAGED
    if not rehash:
        return None
    for _ in range(_READS):
        try:
            return None if store.digest(file.path).sha512 == file.sha512 else Flaw.DAMAGED
        except InColdStorage:
            return None
        except NotStored:
            return Flaw.MISSING
        except StoreAway:
            store.require()  # if the store is still there, the fault is this file's, such as a bad block
    return Flaw.UNREADABLE


def repair(
    services: Services, package: Package, file: File, store: Store, flaw: Flaw, spares: Sequence[Store] = ()
) -> None:
    """Replaces a flawed file. Hold the package's lock. `spares` are more stores to look for a copy in.

    Raises NoGoodCopy, or a TransientError if waiting may help.
    """
    faults, may_pass = [], flaw is Flaw.UNREADABLE
    for source in _sources(services, package, file, store, spares):
        with ExitStack() as held:
            try:
                path = held.enter_context(source.open())
            except HirselError as error:
                faults.append(cause_of(error))
                # Another machine's packager can try. A store that is away may have been given up long ago.
                may_pass |= isinstance(error, TransientError) and not isinstance(error, StoreAway)
                continue
            try:
                return put_back(package, file, store, flaw, path, source.name)
            except TransientError:
                raise
            except HirselError as error:
                faults.append(f"It was not copied from {source.name}. {cause_of(error)}")
    raise (TransientError if may_pass else NoGoodCopy)(
        " ".join([f"{file.path} is {flaw} in {store.address}, and no good copy was found.", *faults])
        + " Put it back from a backup."
    )


def put_back(package: Package, file: File, store: Store, flaw: Flaw, path: Path, source: str) -> None:
    (store.put if flaw is Flaw.MISSING else store.replace)(file.path, path, str(file.sha512))
    if flaw is not Flaw.MISSING or store.address in package.all_stores:  # else it is only a first copy
        log.warning("%s was %s in %s, and has been mended from %s.", file.path, flaw, store.address, source)


def _sources(
    services: Services, package: Package, file: File, store: Store, spares: Sequence[Store]
) -> Iterator[_Source]:
    if file.kind in WARC_KINDS:
        yield _Source("the local WARC", partial(readable, services, package, file))
    scratch = scratch_for(services.settings, package.id) / f"copy-{file.id}"
    known = [open_store(address, services.settings) for address in package.all_stores]
    for address, other in {each.address: each for each in (*known, *spares)}.items():
        if address != store.address:
            yield _Source(address, partial(other.on_disk, file.path, scratch, file.sha512))
    if held := _in_repository(services, file):
        yield _Source(str(held), lambda: nullcontext(held))


def _in_repository(services: Services, file: File) -> Path | None:
    from hirsel.shared.preservation.repository import Repository  # slow to import, and seldom needed

    with suppress(HirselError, OSError):
        if file.kind in DEPOSITED_KINDS:
            return Repository(services.settings).copy_of(file)
    return None
