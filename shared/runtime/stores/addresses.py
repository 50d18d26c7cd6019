"""Parses a store's address. Addresses are stored and shown in messages, so they may hold no secret."""

import os
import re
from functools import lru_cache
from pathlib import Path
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.terminal import require_utf8
from hirsel.shared.runtime.settings import Settings, StoresSettings
from hirsel.shared.runtime.settings.readers import readers_of
from hirsel.shared.runtime.stores.folder import FolderStore
from hirsel.shared.runtime.stores.store import Store

_KINDS = "Give a folder, webhdfs://user@host:9870/path or s3://bucket/path."
_HDFS = {"webhdfs": "http", "swebhdfs": "https", "http": "http", "https": "https"}


def open_store(address: str | Path, settings: Settings) -> Store:
    """The store at an address. Validates the address, but makes no connection and creates nothing."""
    text = str(address)
    if not text.strip():
        raise InputError(f"The store has no name. {_KINDS}")
    require_utf8(text, "The store's address", "Choose another.")
    if re.search(r"[\x00-\x1f]|(?i:://.*%[01][0-9a-f])", text):  # addresses are stored one per line
        raise InputError(f"The store's address may hold no line break or other control character. {_KINDS}")
    if not re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", text):
        return _folder(text)
    return _at_url(text, settings.stores, os.getpid())


def _folder(path: str) -> Store:
    folder = Path(os.path.normpath(Path(path).expanduser().absolute()))
    if os.path.isfile(folder):  # noqa: PTH113 (unlike Path's, it never raises)
        raise InputError(f"The store {folder} is a file. {_KINDS}")
    return FolderStore(folder)


@lru_cache(maxsize=32)
def _at_url(text: str, settings: StoresSettings, process: int) -> Store:
    """Cached per process id, as a forked child must not share its parent's connections."""
    scheme = text.partition(":")[0].lower()
    if scheme == "hdfs":
        raise InputError("HDFS is reached by its web port: give webhdfs://user@host:9870/path.")
    if scheme not in (*_HDFS, "s3", "file"):
        raise InputError(f"{scheme}:// is not a kind of store. {_KINDS}")
    try:
        url = urlsplit(text)
    except ValueError:
        raise InputError(f"The store's address is not a URL. {_KINDS}") from None
    path = unquote(url.path)
    if url.password is not None or "@" in url.path or (scheme == "s3" and url.username):
        raise InputError(
            "A store's address must hold no password or key, as it is kept and shown. "
            "Set HIRSEL_S3_ACCESS_KEY and HIRSEL_S3_SECRET_KEY, or HIRSEL_HDFS_TOKEN."
        )
    if url.fragment or ".." in path.split("/"):
        raise InputError("A store's address may hold neither # nor `..`.")
    if scheme == "file":
        if url.netloc not in ("", "localhost") or url.query or not path:
            raise InputError("A folder's URL is file:///path, with three slashes.")
        return _folder(path)
    root = "/" + "/".join(part for part in path.split("/") if part not in ("", "."))
    return _s3(url, root, settings) if scheme == "s3" else _hdfs(url, root, settings)


def _options(url: SplitResult, *known: str) -> dict[str, str]:
    options = dict(parse_qsl(url.query, keep_blank_values=True))
    if not set(options) <= set(known):
        raise InputError(f"After the ?, this store's address takes only {' and '.join(known)}.")
    return options


def _hdfs(url: SplitResult, root: str, settings: StoresSettings) -> Store:
    from hirsel.shared.runtime.stores.webhdfs import HdfsStore

    hosts = re.split("[;,]", url.netloc.rpartition("@")[2])
    for host in hosts:
        found = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\])(?::(\d{1,5}))?", host, re.ASCII)
        if not found or int(found[2] or 0) > 65535:
            raise InputError("HDFS's address needs a host and port, as in webhdfs://user@host:9870/path.")
    options = _options(url, "user.name")
    user = unquote(url.username or "") or options.get("user.name") or settings.hdfs_user
    root = re.sub(r"^/webhdfs/v1(/|$)", "/", root)
    return HdfsStore(_HDFS[url.scheme], hosts, root, user, settings)


def _s3(url: SplitResult, root: str, settings: StoresSettings) -> Store:
    from hirsel.shared.runtime.stores.s3 import S3Store

    if not re.fullmatch(r"[\w.-]{3,255}", url.netloc, re.ASCII):
        raise InputError("S3's address needs a bucket's name, as in s3://bucket/path.")
    options = _options(url, "endpoint", "region")
    try:
        chosen = {name: readers_of(StoresSettings)[f"s3_{name}"](value) for name, value in options.items()}
    except ValueError as error:
        raise InputError(f"In the store's address: {error}.") from None
    endpoint, region = chosen.get("endpoint", settings.s3_endpoint), chosen.get("region", settings.s3_region)
    return S3Store(url.netloc, root, endpoint, region, settings)
