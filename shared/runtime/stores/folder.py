"""A store that is a folder, on a local disk or a mounted share."""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hirsel.shared.runtime.stores.store import FileSystemStore, StoreEntry, incoming_for
from hirsel.shared.web.warc.files import sync_folder

_FLUSH_EVERY = 2**25
_NO_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS, errno.EMLINK)


class FolderStore(FileSystemStore):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.address = self.root = str(folder)

    def url_of(self, key: str) -> str:
        return (self.folder / key).as_uri()

    @contextmanager
    def as_file(self, key: str, scratch: Path | None = None) -> Iterator[BinaryIO]:
        if self.size(key) is None:
            raise self._not_stored(key)
        self._uncache(key)
        with self._faults(), (self.folder / key).open("rb", buffering=0) as file:
            yield file

    @contextmanager
    def on_disk(self, key: str, spare: Path, sha512: str | None) -> Iterator[Path]:
        if self.size(key) is None:
            raise self._not_stored(key)
        yield self.folder / key

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            where = f" ({error.filename})" if error.filename else ""
            raise self._away(f"{error.strerror}{where}") from error

    def _exists(self) -> bool:
        return self.folder.is_dir()

    def _create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        sync_folder(self.folder.parent)

    def _size(self, key: str) -> int | None:
        try:
            found = (self.folder / key).stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return found.st_size if stat.S_ISREG(found.st_mode) else None

    def _entries(self, folder: str) -> Iterator[StoreEntry]:
        def unless_gone(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                raise error

        for parent, folders, names in os.walk(self.folder / folder, onerror=unless_gone):
            if Path(parent) == self.folder and "lost+found" in folders:  # the store is a mount point
                folders.remove("lost+found")
            for name in names:
                key = Path(parent, name).relative_to(self.folder).as_posix()
                if (size := self._size(key)) is not None:
                    yield StoreEntry(key, size)

    def _open(self, key: str, first: int, length: int) -> tuple[Callable[[int], bytes], Callable[[], None]]:
        try:
            file = (self.folder / key).open("rb", buffering=0)
        except FileNotFoundError:
            self.require()
            raise self._not_stored(key) from None
        file.seek(first)
        return file.read, file.close

    def _write(self, key: str, pieces: Iterable[bytes], size: int) -> None:
        folder = self.folder
        for name in key.split("/")[:-1]:  # never create the top folder: its disk may be unmounted
            folder /= name
            folder.mkdir(exist_ok=True)
        with (self.folder / key).open("xb") as file:
            flushed = 0
            for piece in pieces:
                file.write(piece)
                if file.tell() - flushed >= _FLUSH_EVERY:  # start writing to disk before the fsync
                    _drop_from_cache(file.fileno(), flushed)
                    flushed = file.tell()
            file.flush()
            os.fsync(file.fileno())

    def _uncache(self, key: str) -> None:
        with suppress(OSError), (self.folder / key).open("rb") as file:
            _drop_from_cache(file.fileno(), 0)

    def _rename(self, old: str, new: str) -> bool:
        try:
            _name_unless_taken(self.folder / old, self.folder / new)
        except FileExistsError:
            return False
        except FileNotFoundError:
            raise self._not_stored(old) from None
        return True

    def _rename_over(self, old: str, new: str) -> None:
        (self.folder / old).replace(self.folder / new)

    def _delete(self, key: str) -> None:
        self.require()
        (self.folder / key).unlink(missing_ok=True)

    def _prune(self, folder: str) -> None:
        with suppress(OSError):
            (self.folder / folder).rmdir()

    def _sweep(self, key: str) -> None:
        incoming = incoming_for(key)
        with self._faults():
            for entry in list(self._entries(incoming)):
                self._delete(entry.key)
            self._prune(incoming)
            for folder in Path(key).parents:  # always: an earlier attempt may have died before syncing
                sync_folder(self.folder / folder)


def _name_unless_taken(source: Path, target: Path) -> None:
    try:
        os.link(source, target)  # a rename would silently replace the target
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        if target.exists():
            raise FileExistsError from None
        source.rename(target)


def _drop_from_cache(descriptor: int, start: int) -> None:
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(descriptor, start, 0, os.POSIX_FADV_DONTNEED)
