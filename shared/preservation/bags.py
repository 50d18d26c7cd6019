"""BagIt bags in tar.gz files: making, unpacking and validating them."""

import gzip
import logging
import re
import shutil
import tarfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import bagit

from hirsel.shared.base.errors import HirselError

MOST_MEMBERS = 10_000
MOST_BYTES = 2**30
LONGEST_NAME = 255  # bytes, of a member's whole path

logging.getLogger("bagit").setLevel(logging.ERROR)  # it reports every file that it hashes


class BadBag(HirselError):
    """A bag is invalid or unsafe to unpack, and is not submitted."""


def pack_bag(folder: Path, info: Mapping[str, str | list[str]], made_at: float, target: Path) -> None:
    """Turns the folder into a bag. The same input gives the same bytes."""
    bagit.make_bag(str(folder), dict(info))
    for manifest in folder.glob("tagmanifest-*.txt"):  # bagit writes these in directory order, which varies
        manifest.write_bytes(b"".join(sorted(manifest.read_bytes().splitlines(keepends=True))))

    def plain(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mode, member.mtime = 0o755 if member.isdir() else 0o644, int(made_at)
        return member

    with (
        target.open("wb") as file,
        gzip.GzipFile("", "wb", fileobj=file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        archive.add(folder, folder.name, filter=plain)


def unpack_bag(source: Path, name: str, into: Path) -> Path:
    """Only plain files and folders are made, and only under the bag's one top folder."""
    size = 0
    try:
        with tarfile.open(source, "r:gz") as archive:
            for count, member in enumerate(archive, 1):
                parts = PurePosixPath(member.name).parts
                if parts[:1] != (name,) or ".." in parts or not (member.isdir() or member.isreg()):
                    raise BadBag(
                        f"The SIP holds {member.name[:200]!r}, which is no file or folder in {name}."
                    )
                if (size := size + member.size) > MOST_BYTES or count > MOST_MEMBERS:
                    raise BadBag(f"The SIP holds over {MOST_MEMBERS:,} files or {MOST_BYTES:,} bytes.")
                if not member.name.isprintable() or len(member.name.encode()) > LONGEST_NAME:
                    raise BadBag(f"The SIP holds {member.name[:200]!r}, whose name is too long, or not text.")
                path = into.joinpath(*parts)
                (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
                if content := archive.extractfile(member):
                    with path.open("xb") as file:
                        shutil.copyfileobj(content, file)
    except (
        tarfile.TarError,
        EOFError,
        zlib.error,
        gzip.BadGzipFile,
        FileExistsError,
        NotADirectoryError,
    ) as error:
        raise BadBag(f"The SIP cannot be unpacked: {error}.") from error
    return into / name


def validate_bag(folder: Path) -> None:
    try:
        bag = bagit.Bag(str(folder))
        bag.validate()
    except (bagit.BagError, ValueError, LookupError) as error:
        raise BadBag(f"{folder.name} is not a valid bag: {error}") from error
    # The library lets this pass, and RFC 8493 does not.
    if bag.version_info >= (1, 0) and re.search(rb"[ \t]:", (folder / "bagit.txt").read_bytes()):
        raise BadBag(f"{folder.name} is not a valid bag: bagit.txt has a space before a colon.")
