"""The Store base class: verified writes and reads, built on a few operations that each back end supplies."""

import hashlib
import io
import os
import secrets
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.base.remedies import Remedy
from hirsel.shared.runtime.stores.errors import Mismatch, NoSuchStore, NotStored, StoreAway, StoreConflict
from hirsel.shared.runtime.stores.streams import ExactReader, RunningDigest, ahead, pieces_of, pieces_of_file
from hirsel.shared.web.warc.files import disk_faults
from hirsel.shared.web.warc.ranges import BadRange, ByteRange, OpenRange

INCOMING = ".incoming-"  # prefix of a folder that holds one file's unfinished copies
AT_ONCE = min(max(os.cpu_count() or 1, 2), 4)


class StoreEntry(NamedTuple):
    key: str
    size: int


class StoredFile(NamedTuple):
    key: str
    size: int
    sha512: str


class Upload(NamedTuple):
    key: str
    pieces: Iterable[bytes]
    size: int
    sent: RunningDigest  # the size and hash of the pieces read so far
    sha512: str | None  # the expected hash
    replace: bool

    def require_unchanged(self) -> None:
        """Raises Mismatch if the source's hash is wrong. Call after the last piece, before the file is renamed."""
        _require_unchanged(self.key, self.sent, self.sha512)


def is_unfinished(key: str) -> bool:
    return f"/{INCOMING}" in f"/{key}"


def incoming_for(key: str) -> str:
    folder, slash, name = key.rpartition("/")
    return f"{folder}{slash}{INCOMING}{hashlib.sha256(name.encode()).hexdigest()[:24]}"


def checked(key: str) -> str:
    """Rejects a key that could escape the store, since keys also come from messages and manifests."""
    if "\0" in key or any(part in ("", ".", "..") for part in key.split("/")):
        raise InputError(f"{key!r} is not the name of a file in a store.")
    return key


class Store(ABC):
    """Files under keys such as `warcs/job/a.warc.gz`. Safe to share between threads."""

    address: str  # enough to reopen the store; holds no secret
    root: str  # the path, on its own file system or in its bucket, that keys are under

    def put(self, key: str, source: Path | bytes, sha512: str | None = None) -> StoredFile:
        """Writes a file and verifies it by reading it back. If the key exists, only checks that it matches."""
        if self.size(key) is not None:
            stored = self._same_as(key, _tally(source), sha512)
        else:
            try:
                stored = self._transfer(key, source, sha512, replace=False)
            except StoreAway:
                # A concurrent writer that finishes first deletes our temporary copy, which can fail any step.
                if self.size(key) is None:
                    raise
                stored = self._same_as(key, _tally(source), sha512)
        self._sweep(key)
        return stored

    def replace(self, key: str, source: Path | bytes, sha512: str) -> StoredFile:
        """Atomically replaces a damaged file. If the source's hash is not `sha512`, nothing is changed."""
        stored = self._transfer(checked(key), source, sha512, replace=True)
        self._sweep(key)
        return stored

    def _transfer(self, key: str, source: Path | bytes, sha512: str | None, *, replace: bool) -> StoredFile:
        sent = RunningDigest()
        size = len(source) if isinstance(source, bytes) else _size_of(source)
        self.require()
        with closing(ahead(sent.passing(_pieces(source)))) as pieces:
            if self._place(Upload(key, pieces, size, sent, sha512, replace)):
                return StoredFile(key, sent.size, sent.sha512)
        return self._same_as(key, sent, sha512)

    def _read_back(self, copy: str, key: str, sent: RunningDigest) -> None:
        if (found := self.digest(copy)).sha512 != sent.sha512:
            raise Mismatch(
                f"{key} was damaged on its way to {self.address}: {_differing(sent, found)}. "
                "The copy was discarded, and the original is kept."
            )

    def _same_as(self, key: str, ours: RunningDigest, sha512: str | None) -> StoredFile:
        _require_unchanged(key, ours, sha512)
        if (found := self.digest(key)).sha512 != ours.sha512:
            raise StoreConflict(
                f"{self.address} already holds a different {key}: {_differing(ours, found)}. "
                "Both are kept. If the stored one is damaged, move it away and try again."
            )
        return found

    def digest(self, key: str) -> StoredFile:
        """Hashes a file by reading every byte. A store's own checksums use other methods, or predate damage."""
        with self.open(key) as opened:
            self._uncache(key)
            with closing(ahead(pieces_of(opened.stream))) as pieces:
                found = RunningDigest().add(pieces)
        return StoredFile(key, found.size, found.sha512)

    def verify(self, key: str, sha512: str) -> StoredFile:
        if (found := self.digest(key)).sha512 != sha512.lower():
            raise self._changed(key, sha512, found.sha512)
        return found

    def read(self, key: str) -> bytes:
        """A small file's whole content."""
        with self.open(key) as opened:
            return opened.stream.read()

    def download(self, key: str, target: Path, sha512: str | None = None) -> StoredFile:
        found = RunningDigest()
        with self.open(key) as opened, disk_faults("write", target), target.open("wb") as file:
            file.writelines(found.passing(pieces_of(opened.stream)))
        if sha512 and found.sha512 != sha512.lower():
            target.unlink()
            raise self._changed(key, sha512, found.sha512)
        return StoredFile(key, found.size, found.sha512)

    @contextmanager
    def open(self, key: str, wanted: ByteRange | None = None) -> Iterator[OpenRange]:
        """The whole file, or a range of it. Reading its stream may raise StoreAway too."""
        if (size := self.size(key)) is None:
            raise self._not_stored(key)
        if wanted and not size:
            raise BadRange(f"{key} is empty.")
        first, length = wanted.within(size) if wanted else (0, size)
        with self._faults():
            read, close = self._open(key, first, length) if length else (lambda _: b"", lambda: None)

        def guarded(count: int) -> bytes:
            with self._faults():
                return read(count)

        try:
            body = ExactReader(guarded, length, lambda: self._away(f"it broke off while sending {key}"))
            yield OpenRange(io.BufferedReader(body), first, length, size)
        finally:
            close()

    @contextmanager
    def as_file(self, key: str, scratch: Path | None = None) -> Iterator[BinaryIO]:
        """The file, opened for random access. Unless the store is a folder, this is a temporary copy."""
        folder = scratch or Path(tempfile.gettempdir())
        try:
            with tempfile.TemporaryFile(dir=folder) as copy:
                with self.open(key) as opened:
                    copy.writelines(pieces_of(opened.stream))
                copy.seek(0)
                yield copy
        except OSError as error:
            raise HirselError(
                f"Cannot keep a temporary copy of {key} in {folder}: {error.strerror}."
            ) from error

    @contextmanager
    def on_disk(self, key: str, spare: Path, sha512: str | None) -> Iterator[Path]:
        """A local path to the file. Unless the store is a folder, this is a verified copy at `spare`."""
        try:
            self.download(key, spare, sha512)
            yield spare
        finally:
            spare.unlink(missing_ok=True)

    def size(self, key: str) -> int | None:
        """The file's size, or None if it is missing. Raises StoreAway if the whole store is unavailable."""
        with self._faults():
            size = self._size(checked(key))
        if size is None:
            self.require()
        return size

    def entries(self, folder: str = "", *, unfinished: bool = False) -> Iterator[StoreEntry]:
        """Every file under a folder, at any depth and in no set order."""
        self.require()
        folder = folder.rstrip("/")
        with self._faults():
            for entry in self._entries(folder and checked(folder)):
                if unfinished or not is_unfinished(entry.key):
                    yield entry

    def is_empty(self) -> bool:
        return next(self.entries(), None) is None

    def delete(self, key: str) -> None:
        """Deletes a file. A missing file is not an error."""
        with self._faults():
            self._delete(checked(key))

    def require(self) -> None:
        """Raises StoreAway unless the store is there."""
        with self._faults():
            if not self._exists():
                raise NoSuchStore(*self._away("it does not exist").args)

    def create(self) -> None:
        """Creates the store's top folder or bucket, if it is missing."""
        with self._faults():
            if not self._exists():
                self._create()

    def path_of(self, key: str) -> str:
        """The absolute path on its file system, or in its bucket."""
        return f"{self.root.rstrip('/')}/{key}"

    def key_of(self, path: str) -> str:
        """The reverse of `path_of`."""
        if not path.startswith(start := self.path_of("")):
            raise InputError(f"{path} is not in the store {self.address}.")
        return checked(path.removeprefix(start))

    @abstractmethod
    def url_of(self, key: str) -> str:
        """A URL at which other programs can read the file. It holds no secret."""

    def describe(self, key: str) -> str:
        """A file's location, as shown to users."""
        return f"{self.address.partition('?')[0].rstrip('/')}/{key}"

    def _away(self, cause: str, remedy: Remedy | None = None) -> StoreAway:
        return StoreAway(f"The store {self.address} cannot be used: {cause.rstrip('.')}.", remedy)

    def _not_stored(self, key: str) -> NotStored:
        return NotStored(f"{key} is missing from the store {self.address}.")

    def _changed(self, key: str, expected: str, found: str) -> Mismatch:
        return Mismatch(
            f"{key} in {self.address} does not match: its SHA-512 is {found[:16]}…, not {expected[:16]}…."
        )

    @abstractmethod
    def _faults(self) -> AbstractContextManager[None]:
        """A context that turns the back end's own errors into StoreAway."""

    @abstractmethod
    def _exists(self) -> bool:
        """Whether the store's top folder or bucket exists."""

    @abstractmethod
    def _create(self) -> None: ...

    @abstractmethod
    def _size(self, key: str) -> int | None:
        """None if the file is missing."""

    @abstractmethod
    def _entries(self, folder: str) -> Iterator[StoreEntry]:
        """Every file under the folder, at any depth, including unfinished copies."""

    @abstractmethod
    def _open(self, key: str, first: int, length: int) -> tuple[Callable[[int], bytes], Callable[[], None]]:
        """Opens a byte range, and returns its `read` and `close` functions."""

    @abstractmethod
    def _place(self, upload: Upload) -> bool:
        """Writes the file atomically under its key, and reads it back. False if the key already exists."""

    @abstractmethod
    def _delete(self, key: str) -> None:
        """Does nothing if the file is missing."""

    @abstractmethod
    def _sweep(self, key: str) -> None:
        """Removes any temporary files that attempts to write this key have left."""

    def _uncache(self, key: str) -> None:  # noqa: B027
        """Drops the file from any cache, so that the next read comes from the disk."""


class FileSystemStore(Store):
    """A store where half-written files are visible, so each is written elsewhere, verified, then renamed."""

    def _place(self, upload: Upload) -> bool:
        key = upload.key
        with self._temporary(incoming_for(key)) as temporary:
            with self._faults():
                self._write(temporary, upload.pieces, upload.size)
            upload.require_unchanged()
            try:
                self._read_back(temporary, key, upload.sent)
                with self._faults():
                    if upload.replace:
                        self._rename_over(temporary, key)
                    elif not self._rename(temporary, key):
                        self._discard(temporary)
                        return False
            except NotStored:
                raise self._away(f"the copy of {key} vanished before it could be renamed") from None
        return True

    @contextmanager
    def _temporary(self, incoming: str) -> Iterator[str]:
        """A unique temporary key, so that a concurrent writer cannot alter a copy after it is verified."""
        temporary = f"{incoming}/{secrets.token_hex(8)}"
        try:
            yield temporary
        except BaseException:
            self._discard(temporary)
            raise

    def _discard(self, temporary: str) -> None:
        with suppress(HirselError):
            self.delete(temporary)
            self._prune(temporary.rpartition("/")[0])

    @abstractmethod
    def _write(self, key: str, pieces: Iterable[bytes], size: int) -> None:
        """Returns once the bytes are durable."""

    @abstractmethod
    def _rename(self, old: str, new: str) -> bool:
        """False if `new` already exists. `old` may remain until `_sweep`."""

    @abstractmethod
    def _rename_over(self, old: str, new: str) -> None: ...

    @abstractmethod
    def _prune(self, folder: str) -> None:
        """Removes the folder if it is empty."""


def _pieces(source: Path | bytes) -> Iterator[bytes]:
    if isinstance(source, bytes):
        yield from pieces_of(io.BytesIO(source))
        return
    with _reading(source):
        yield from pieces_of_file(source)


def _size_of(source: Path) -> int:
    with _reading(source):
        return source.stat().st_size


@contextmanager
def _reading(source: Path) -> Iterator[None]:
    """A fault of the local file must not be blamed on the store."""
    with disk_faults("read", source):
        try:
            yield
        except FileNotFoundError:
            raise HirselError(f"{source} is missing, so it cannot be stored.") from None


def _tally(source: Path | bytes) -> RunningDigest:
    return RunningDigest().add(_pieces(source))


def _require_unchanged(key: str, ours: RunningDigest, sha512: str | None) -> None:
    if sha512 and ours.sha512 != sha512.lower():
        raise Mismatch(
            f"The local file for {key} has changed: its SHA-512 is {ours.sha512[:16]}…, not {sha512[:16]}…."
        )


def _differing(ours: RunningDigest, found: StoredFile) -> str:
    return (
        f"it has {found.size} bytes with SHA-512 {found.sha512[:16]}…, "
        f"which does not match our {ours.size} bytes with {ours.sha512[:16]}…"
    )
