"""Runs the API's imports, each in a child process, so that the server keeps answering. A file holds its state."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Sequence
from multiprocessing.process import BaseProcess
from typing import Literal

import msgspec
from msgspec import Struct

from hirsel.server import uploads
from hirsel.server.uploads import ImportUpload
from hirsel.shared.base.errors import Conflict, HirselError, NotFound, cause_of
from hirsel.shared.curation.imports.importer import import_files
from hirsel.shared.curation.imports.model import ImportProgress, ImportResult, ImportSource
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.warc.files import disk_faults

MOST_AT_ONCE = 4
_NOTE_EVERY = 0.3  # seconds

_children: dict[str, BaseProcess] = {}
_lock = threading.Lock()


class ImportState(Struct):
    """After `failed`, the same request carries on from where this one stopped."""

    id: str
    detail: str
    state: Literal["running", "done", "failed"] = "running"
    progress: ImportProgress | None = None
    result: ImportResult | None = None  # once it is done. Its files may have faults


def start(settings: Settings, job_id: str, files: Sequence[ImportUpload], *, with_login: bool) -> ImportState:
    names = ", ".join(each.name for each in files[:3]) + (
        f" and {len(files) - 3:,} more" if files[3:] else ""
    )
    state = ImportState(
        uploads.new_id(), f"Began to import {names}." if files else "Carried on with an import."
    )
    with _lock:
        for ended in [key for key, child in _children.items() if not child.is_alive()]:
            _children.pop(ended).close()
        if len(_children) >= MOST_AT_ONCE:
            raise Conflict(f"{MOST_AT_ONCE} imports are under way. Try again when one has ended.")
        _save(settings, state)
        child = multiprocessing.get_context("spawn").Process(
            target=_run, args=(settings, state, job_id, files, with_login), name="import", daemon=True
        )
        child.start()
        _children[state.id] = child
    return state


def state_of(settings: Settings, import_id: str) -> ImportState:
    with _lock:  # asked first: a child saves its last state before it ends
        is_alive = import_id in _children and _children[import_id].is_alive()
    try:
        state = msgspec.json.decode(
            uploads.path_of(settings, import_id, "state").read_bytes(), type=ImportState
        )
    except FileNotFoundError:
        raise NotFound("This server knows of no such import.") from None
    if state.state == "running" and not is_alive:
        state.state, state.detail = "failed", "The import was stopped. Start it again to carry on."
    return state


def _run(
    settings: Settings, state: ImportState, job_id: str, files: Sequence[ImportUpload], with_login: bool
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the server decides
    noted_at = 0.0

    def note(progress: ImportProgress) -> None:
        nonlocal noted_at
        if time.monotonic() > noted_at + _NOTE_EVERY:
            noted_at, state.progress = time.monotonic(), progress
            _save(settings, state)

    sources = [ImportSource(uploads.path_of(settings, each.id, "content"), each.name) for each in files]
    try:
        with open_services(settings) as services:
            state.result = import_files(services, job_id, sources, with_login=with_login, on_progress=note)
    except (HirselError, OSError) as error:
        state.state, state.detail = "failed", cause_of(error)
    else:
        state.state, state.detail = "done", state.result.in_words()
        for each in files:
            uploads.remove(settings, each.id)
    _save(settings, state)


def _save(settings: Settings, state: ImportState) -> None:
    path, draft = (uploads.path_of(settings, state.id, ending) for ending in ("state", "draft"))
    with disk_faults("write to", path):
        path.parent.mkdir(exist_ok=True)
        draft.write_bytes(msgspec.json.encode(state))
        draft.replace(path)
