"""Where things are in a store. Apart from notices, each file is written once and is in one manifest."""

from collections.abc import Iterable

WARCS = "warcs"
VIRAL = "viral"
MANIFESTS = "manifests"
NOTICES = "notices"

TO_MERGE = ".to-merge"
MERGED = ".merged"

_FOLDERS = {
    "warc": WARCS,
    "viral": VIRAL,
    "log": "logs",
    "map": "maps",
    "sip": "sips",
    "cdx": "cdx",
    "manifest": MANIFESTS,
}
TOP_FOLDERS = (*_FOLDERS.values(), NOTICES)


def key_of(kind: str, stream: str, name: str) -> str:
    return f"{_FOLDERS[kind]}/{stream}/{name}"


def notice(node: str, package: str, suffix: str) -> str:
    return f"{NOTICES}/{node}/{package}{suffix}"


def manifest(hashes: Iterable[tuple[str, str | None]]) -> bytes:
    """A manifest in `sha512sum`'s format, from paths and their hashes."""
    return "".join(f"{sha512}  {path}\n" for path, sha512 in hashes).encode()


def mapping(pairs: Iterable[tuple[str, str | None]]) -> list[bytes]:
    return sorted(f"{name}\t{value}\n".encode() for name, value in pairs)
