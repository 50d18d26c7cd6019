"""Files that are sent to the server in parts, to be imported. They are kept on this machine's disk."""

import re
import secrets
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from hirsel.shared.base.errors import NotFound
from hirsel.shared.curation.imports.limits import require_room
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.warc.files import disk_faults

KEPT_FOR = 86400.0  # seconds after a file was last written to
PART_SIZE = 8 * 2**20


class ImportUpload(Struct):
    """Send the file in order, `part_size` bytes at a time. `received` is where to go on from."""

    id: str
    name: str
    size: int
    received: int
    part_size: int


def new_id() -> str:
    return secrets.token_hex(16)


def path_of(settings: Settings, name: str, ending: str) -> Path:
    """Raises NotFound unless the name is one of our ids, so that no other path can be reached."""
    if not re.fullmatch(r"[0-9a-f]{32}", name):
        raise NotFound("There is no such upload or import.")
    return settings.dir / "uploads" / f"{name}.{ending}"


def begin(settings: Settings, name: str, size: int) -> ImportUpload:
    upload = ImportUpload(new_id(), name, size, 0, min(PART_SIZE, settings.server.api_max_body))
    content = path_of(settings, upload.id, "content")
    with disk_faults("write to", content.parent):
        content.parent.mkdir(exist_ok=True)
        _remove_old(content.parent)
        require_room(settings, 2 * size)  # the import copies it
        content.touch()
        content.with_suffix(".json").write_bytes(msgspec.json.encode(upload))
    return upload


def find(settings: Settings, upload_id: str) -> ImportUpload:
    try:
        upload = msgspec.json.decode(path_of(settings, upload_id, "json").read_bytes(), type=ImportUpload)
        upload.received = path_of(settings, upload_id, "content").stat().st_size
    except FileNotFoundError:
        raise NotFound("That upload has been imported, or has expired. Send the file again.") from None
    return upload


def remove(settings: Settings, upload_id: str) -> None:
    for ending in ("json", "content"):
        path_of(settings, upload_id, ending).unlink(missing_ok=True)


def _remove_old(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            content = path.with_suffix(".content")
            if (content if content.exists() else path).stat().st_mtime < time.time() - KEPT_FOR:
                path.unlink()
