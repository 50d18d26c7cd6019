"""Reads a WACZ's manifest and page lists. They only add to what its WARCs say, so what is malformed is passed over."""

from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from hirsel.shared.base.stored_text import storable
from hirsel.shared.curation.imports.journal import Journal
from hirsel.shared.web.urls import resolve

MAX_LINE = 16 * 2**20  # a page's line may hold its text

_MANIFEST = "datapackage.json"
_MALFORMED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class _ListedPage(Struct):
    url: str
    title: str | None = None
    seed: bool | None = None


class _ListedFile(Struct):
    path: str = ""
    hash: Any = None


class _WaczManifest(Struct, rename={"main_page": "mainPageUrl", "old_main_page": "mainPageURL"}):
    resources: list[_ListedFile] = []
    main_page: str | None = None
    old_main_page: str | None = None


def is_list(path: str) -> bool:
    return path == _MANIFEST or (path.startswith("pages/") and path.endswith(".jsonl"))


def read_list(journal: Journal, path: str, file: BinaryIO) -> dict[str, str | None]:
    """Notes the pages. For the manifest, returns the paths that it lists, each with its SHA-256 if that is given."""
    if path == _MANIFEST:
        return _read_manifest(journal, file)
    is_seed = False if path == "pages/extraPages.jsonl" else None
    for line in iter(partial(file.readline, MAX_LINE), b""):
        with suppress(*_MALFORMED):
            page = msgspec.json.decode(line, type=_ListedPage)
            if url := resolve(page.url):
                title = None if page.title == page.url else storable(page.title)
                journal.add_page(url, is_seed if page.seed is None else page.seed, title)
    return {}


def _read_manifest(journal: Journal, file: BinaryIO) -> dict[str, str | None]:
    try:
        manifest = msgspec.json.decode(file.read(MAX_LINE), type=_WaczManifest)
    except _MALFORMED:
        return {}
    if url := resolve(manifest.main_page or manifest.old_main_page or ""):
        journal.add_page(url, True, None)
    hashes = {each.path.removeprefix("./"): str(each.hash).lower() for each in manifest.resources}
    return {path: value[7:] if value.startswith("sha256:") else None for path, value in hashes.items()}
