"""Checks a store's files against its own manifests. Needs no database, and changes nothing."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from more_itertools import chunked
from msgspec import Struct

from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.runtime.stores.errors import NotStored, StoreAway
from hirsel.shared.runtime.stores.layout import MANIFESTS, NOTICES, VIRAL
from hirsel.shared.runtime.stores.revisits import OrphanRevisit, Revisits
from hirsel.shared.runtime.stores.store import AT_ONCE, Store, StoredFile, checked, is_unfinished
from hirsel.shared.runtime.stores.streams import RunningDigest, pieces_of

MAX_MANIFEST_BYTES = 256 * 2**20

# Lower-case hex only, so that a flipped bit that changes a digit's case is noticed too.
_LINE = re.compile(rb"([0-9a-f]{128})  ([^\x00-\x1f]+)\n")
_BATCH = 256


class Finding(Struct):
    path: str
    reason: str


class Audit(Struct):
    store: str
    ok: bool = False
    manifests: int = 0
    files: int = 0  # files read to their end
    bytes: int = 0
    revisits: int = 0
    missing: list[Finding] = []
    changed: list[Finding] = []
    unreadable: list[Finding] = []
    unknown: list[Finding] = []
    orphaned_revisits: list[OrphanRevisit] = []
    flawed: list[Finding] = []  # match their hash, but a record was damaged before storing
    unfinished: list[str] = []  # copies in progress or left by a crash; not damage

    @property
    def findings(self) -> dict[str, list[Finding]]:
        kinds = ("missing", "changed", "unreadable", "unknown")
        return {kind: getattr(self, kind) for kind in kinds}


def audit(
    store: Store,
    recorded: Mapping[str, str],
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Audit:
    """Audits a store. `recorded` has hashes from the database, which reveal a lost or rewritten manifest.

    Raises StoreAway if the store cannot be listed, or becomes unavailable meanwhile.
    """
    result, keys = Audit(store.address), []
    for key, _ in store.entries(unfinished=True):
        if is_unfinished(key):
            result.unfinished.append(_shown(key))
        elif not key.startswith(f"{NOTICES}/"):
            keys.append(key)
    if not (keys or recorded):
        raise HirselError(f"{store.address} holds no manifests, nor any other file. Is it the right store?")
    manifests = {key for key in keys if key.startswith(f"{MANIFESTS}/") and key.endswith(".sha512")}
    result.manifests = len(manifests)
    promised = {key: [(sha512, "the database")] for key, sha512 in recorded.items()}
    for manifest in sorted(manifests):
        for key, sha512 in _lines_of(store, manifest, result):
            promised.setdefault(key, []).append((sha512, manifest))
    implied = {earlier for manifest in manifests for earlier in _written_before(manifest)}
    for key in sorted(implied - manifests - promised.keys()):
        result.missing.append(Finding(_shown(key), "its package's later manifests are there"))
    unknown = sorted(set(keys) - manifests - promised.keys())
    result.unknown = [Finding(_shown(key), "no manifest lists it") for key in unknown]
    # Read unlisted WARCs too, since revisits may refer to originals in them.
    to_read = sorted(promised) + [key for key in unknown if _is_replayed(key)]
    try:
        with closing(Revisits()) as revisits:
            for done, (key, found) in enumerate(_read_all(store, to_read, revisits), 1):
                _judge(result, key, found, promised.get(key, []))
                if (fault := revisits.faults.get(key)) and _is_as_promised(found, promised.get(key, [])):
                    reason = f"it was stored with damage at offset {fault.offset}: {fault.cause}"
                    result.flawed.append(Finding(key, reason))
                progress(done, len(to_read))
            result.revisits, result.orphaned_revisits = revisits.count(), revisits.orphans()
    except sqlite3.OperationalError as error:
        raise HirselError(f"Cannot keep the list of records: {error}. Check the space in TMPDIR.") from error
    result.ok = not (any(result.findings.values()) or result.orphaned_revisits)
    return result


def _written_before(manifest: str) -> list[str]:
    """The manifests that must exist if this one does, since a package's manifests are written in order."""
    for last, earlier in ((".cdx.sha512", (".sha512", ".sip.sha512")), (".sip.sha512", (".sha512",))):
        if manifest.endswith(last):
            return [manifest.removesuffix(last) + suffix for suffix in earlier]
    return []


def _lines_of(store: Store, manifest: str, result: Audit) -> Iterator[tuple[str, str]]:
    try:
        with store.open(manifest) as opened:
            lines = opened.stream.read(MAX_MANIFEST_BYTES).splitlines(keepends=True)
    except (NotStored, StoreAway) as error:
        store.require()
        result.unreadable.append(Finding(_shown(manifest), str(error)))
        return
    bad = []
    for number, line in enumerate(lines, 1):
        if entry := _entry(line):
            yield entry
        else:
            bad.append(number)
    if bad or not lines:
        cause = f"line {bad[0]} is not a SHA-512 and a path in the store" if bad else "it is empty"
        result.changed.append(Finding(_shown(manifest), cause))


def _entry(line: bytes) -> tuple[str, str] | None:
    if found := _LINE.fullmatch(line):
        with suppress(UnicodeDecodeError, InputError):
            return checked(found[2].decode()), found[1].decode()
    return None


def _read_all(
    store: Store, keys: list[str], revisits: Revisits
) -> Iterator[tuple[str, StoredFile | HirselError]]:
    threads = ThreadPoolExecutor(AT_ONCE)
    try:
        for batch in chunked(keys, _BATCH):
            yield from zip(batch, threads.map(lambda key: _read(store, key, revisits), batch), strict=True)
    finally:
        threads.shutdown(cancel_futures=True)


def _read(store: Store, key: str, revisits: Revisits) -> StoredFile | HirselError:
    try:
        if not _is_replayed(key):
            return store.digest(key)
        with store.as_file(key) as file:
            found = RunningDigest().add(pieces_of(file))
            revisits.read(key, file)
        return StoredFile(key, found.size, found.sha512)
    except NotStored as error:
        return error
    except StoreAway as error:
        store.require()  # if the store is still there, the fault is this file's, such as a bad block
        return error


def _judge(result: Audit, key: str, found: StoredFile | HirselError, promises: list[tuple[str, str]]) -> None:
    if isinstance(found, StoredFile):
        result.files += 1
        result.bytes += found.size
        for sha512, manifest in promises:
            if sha512 != found.sha512:
                result.changed.append(Finding(key, f"its SHA-512 is not the one in {_shown(manifest)}"))
    elif not isinstance(found, NotStored):
        result.unreadable.append(Finding(_shown(key), _shown(str(found))))
    elif promises:
        result.missing.append(Finding(key, f"{_shown(promises[0][1])} lists it"))


def _is_as_promised(found: StoredFile | HirselError, promises: list[tuple[str, str]]) -> bool:
    return isinstance(found, StoredFile) and {sha512 for sha512, _ in promises} == {found.sha512}


def _is_replayed(key: str) -> bool:
    return key.endswith((".warc", ".warc.gz")) and not key.startswith(f"{VIRAL}/")


def _shown(text: str) -> str:
    """Escapes a name for display, since a stray file's name may not be UTF-8."""
    return text.encode(errors="backslashreplace").decode()
