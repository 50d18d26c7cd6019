"""Merges packages into each access node's CDX index. Agents and nodes communicate through notice files in the store."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import msgspec
from more_itertools import chunked
from msgspec import Struct

from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.preservation import packages
from hirsel.shared.preservation.packages import Package
from hirsel.shared.preservation.sorted_files import merge_into
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.stores import Mismatch, NotStored, Store, StoreAway, layout, open_store
from hirsel.shared.runtime.stores.layout import MERGED, TO_MERGE
from hirsel.shared.runtime.stores.streams import RunningDigest, pieces_of
from hirsel.shared.web.warc.files import disk_faults

ONLY_NODE = "local"  # the access node of an installation that names none
INDEX = "index.cdx"
LOCATIONS = "warc-to-location.txt"

_AT_ONCE = 100  # packages in one pass over the index


class Notice(Struct):
    """Tells an access node that a package's CDX is ready to merge."""

    cdx: str
    sha512: str
    warcs: dict[str, str]  # their keys, by name


class Merged(Struct):
    packages: list[str] = []
    problems: dict[str, str] = {}


def node_of(settings: Settings) -> str:
    return settings.node if settings.preservation.access_nodes else ONLY_NODE


def announce(services: Services, package: Package, node: str) -> None:
    with services.db.read() as tx:
        (index,), warcs = packages.files(tx, package.id, ["cdx"]), packages.files(tx, package.id, ["warc"])
    notice = Notice(index.path, str(index.sha512), {file.name: file.path for file in warcs})
    store = open_store(package.store, services.settings)
    store.put(layout.notice(node, package.name, TO_MERGE), msgspec.json.encode(notice))


def merge_waiting(store: Store, node: str, folder: Path) -> Merged:
    """Merges all that waits for the node into the folder's index. One bad package holds up no other."""
    present = {entry.key.rpartition("/")[2] for entry in store.entries(f"{layout.NOTICES}/{node}")}
    names = [name.removesuffix(TO_MERGE) for name in sorted(present) if name.endswith(TO_MERGE)]
    names, outcome = [name for name in names if name + MERGED not in present], Merged()
    for batch in chunked(names, _AT_ONCE):
        with disk_faults("write to", folder):
            folder.mkdir(parents=True, exist_ok=True)
            _merge(store, node, folder, batch, outcome)
    return outcome


def _merge(store: Store, node: str, folder: Path, names: list[str], outcome: Merged) -> None:
    fetched: dict[str, BinaryIO] = {}
    located: list[tuple[str, str]] = []
    with ExitStack() as stack:
        for name in names:
            try:
                notice = msgspec.json.decode(store.read(layout.notice(node, name, TO_MERGE)), type=Notice)
                fetched[name] = _fetch(store, notice, stack.enter_context(tempfile.TemporaryFile(dir=folder)))
            except TransientError:
                raise
            except (HirselError, msgspec.DecodeError) as error:
                if _is_waiting(store, node, name):  # else another merger has done it
                    outcome.problems[name] = str(error)
            else:
                located += [(warc, store.url_of(key)) for warc, key in notice.warcs.items()]
        if fetched:
            merge_into(folder / LOCATIONS, layout.mapping(located))  # first, so all WARCs can be found
            merge_into(folder / INDEX, *fetched.values())
    for name in fetched:
        _answer(store, node, name)
        outcome.packages.append(name)


def _answer(store: Store, node: str, name: str) -> None:
    """Writes the "merged" notice. The merge-checker may delete both notices meanwhile, if another merger was first."""
    if not _is_waiting(store, node, name):
        return
    try:
        say_merged(store, node, name)
    except (NotStored, StoreAway):
        if _is_waiting(store, node, name):
            raise
    if not _is_waiting(store, node, name):  # then ours may have come too late to be removed
        store.delete(layout.notice(node, name, MERGED))


def _is_waiting(store: Store, node: str, name: str) -> bool:
    return store.size(layout.notice(node, name, TO_MERGE)) is not None


def say_merged(store: Store, node: str, name: str) -> None:
    store.put(layout.notice(node, name, MERGED), f"{name}\n".encode())


def _fetch(store: Store, notice: Notice, copy: BinaryIO) -> BinaryIO:
    with store.open(notice.cdx) as whole:
        tally = RunningDigest()
        copy.writelines(tally.passing(pieces_of(whole.stream)))
    if tally.sha512 != notice.sha512:
        raise Mismatch(f"{notice.cdx} in {store.address} does not match its SHA-512, and was not merged.")
    copy.seek(0)
    return copy
