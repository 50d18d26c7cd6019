"""The files that a user means by naming files and folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from hirsel.shared.base.errors import InputError


def files_at(paths: Iterable[Path], endings: tuple[str, ...], kind: str) -> list[Path]:
    """The named files, whatever their endings, and those with the `endings` under the named folders."""
    found = []
    for path in paths:
        if path.is_dir():
            if not (inside := sorted(files_under(path, endings))):
                raise InputError(f"{path} holds no {kind} file.")
            found += inside
        elif path.is_file():
            found.append(path)
        else:
            cause = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}. Name {kind} files, or folders that hold them.")
    return list(dict.fromkeys(found))


def files_under(folder: Path, endings: tuple[str, ...]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot look in {error.filename}: {error.strerror}.")

    for parent, _, names in os.walk(folder, onerror=refuse):
        # macOS keeps a file's attributes beside it, under the same name with ._ in front.
        wanted = (name for name in names if name.lower().endswith(endings) and not name.startswith("._"))
        yield from filter(Path.is_file, (Path(parent, name) for name in wanted))
