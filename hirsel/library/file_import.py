"""The client's side of an import: uploads the files in parts, and waits for the server to take them in."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from hirsel.library.errors import ServerError
from hirsel.shared.base.errors import InputError

_POLL_EVERY = 0.3  # seconds

Call = Callable[..., Any]  # as `Client.request`


def import_into(call: Call, job_path: str, paths: Iterable[Path], *, with_login: bool) -> dict[str, Any]:
    from hirsel.shared.curation.imports.importer import sources_at  # slow to import

    if not (sources := sources_at(paths)):
        raise InputError("Name the files to import.")
    ids = [_upload(call, source.path) for source in sources]
    state = call("POST", f"{job_path}/imports", {"uploads": ids, "with_login": with_login})
    while state["state"] == "running":
        time.sleep(_POLL_EVERY)
        state = call("GET", f"/api/imports/{state['id']}")
    if state["state"] == "failed":
        raise ServerError(state["detail"])
    return dict(state["result"])


def _upload(call: Call, path: Path) -> str:
    upload = call("POST", "/api/uploads", {"name": path.name, "size": path.stat().st_size})
    with path.open("rb") as file:
        while part := file.read(min(upload["part_size"], upload["size"] - upload["received"])):
            upload = call("PUT", f"/api/uploads/{upload['id']}", part, offset=upload["received"])
    return str(upload["id"])
