"""Each thing that a user waits for, through each interface that has it.

Where the console or the Python package makes the very requests that another interface does, they share a line.
"""

import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx

from bench.support.crawls import HIRSEL
from bench.waits.archives import COLLECTION, JOB, WORDS, ArchiveShape, files_of, import_job, page_url
from hirsel import Client
from hirsel.shared.runtime.services import Services

_JOB, _COLLECTION = f"jobs/{JOB}", f"curated-collections/{COLLECTION}"
_PAGE = page_url(0, 0, 0)
_QUERY = f"{WORDS[3]} {WORDS[40]}"
_ASK_EVERY = 0.1  # seconds


class UserWait(NamedTuple):
    interface: str
    act: Callable[[], object]
    prepare: Callable[[], object] | None = None  # is not timed. A wait that has none may be repeated


@dataclass
class ServedArchive:
    services: Services
    client: Client
    room: httpx.Client
    shape: ArchiveShape
    files: Path
    scratch: Path

    def command(self, *words: object) -> UserWait:
        line = [*HIRSEL, *map(str, words), "--dir", str(self.services.settings.dir)]

        def run() -> None:
            if (done := subprocess.run(line, capture_output=True, text=True, check=False)).returncode:
                raise SystemExit(f"{done.stderr}No figure: hirsel {words[0]} ended with {done.returncode}.")

        return UserWait("command", run)

    def get(self, *paths: str) -> None:
        for path in paths:
            self.client.request("GET", f"/api/{path}")

    def calls(self, interface: str, *paths: str) -> UserWait:
        return UserWait(interface, partial(self.get, *paths))

    def room_page(self, path: str, **query: str) -> UserWait:
        return UserWait("room", lambda: self.room.get(path, params=query).raise_for_status())


def _export(form: str, archive: ServedArchive) -> Iterator[UserWait]:
    def as_the_console() -> None:
        prepared = archive.client.request("GET", f"/api/{_JOB}/prepared-export", format=form, launch=1)
        archive.get(f"prepared-export?key={prepared['key']}")

    target = archive.scratch / f"export.{form}"
    yield archive.command("export", JOB, "--launch", 1, "-o", target)
    yield UserWait("API, Python", lambda: archive.client.export(JOB, target, launch=1))
    yield UserWait("console", as_the_console)


def _index(archive: ServedArchive) -> Iterator[UserWait]:
    yield archive.command("search", "--rebuild")


def _search(archive: ServedArchive) -> Iterator[UserWait]:
    yield archive.command("search", _QUERY)
    yield UserWait("API, Python", lambda: list(archive.client.search(_QUERY, limit=10)))
    yield archive.calls("console", "curated-collections", f"search?q={_QUERY}&limit=10")
    yield archive.room_page("/search", q=_QUERY)


def _changes(archive: ServedArchive) -> Iterator[UserWait]:
    def forget() -> None:
        with archive.services.db.write() as tx:
            tx.run("DELETE FROM compared_pages")
            tx.run("DELETE FROM comparisons")

    def as_the_console() -> None:
        while archive.client.request("GET", f"/api/{_JOB}/comparison")["counts"] is None:
            time.sleep(_ASK_EVERY)
        archive.get(_JOB, f"{_JOB}/launches", f"{_JOB}/comparison/pages")

    yield archive.command("changes", JOB)._replace(prepare=forget)
    yield UserWait("API, Python", lambda: archive.client.changes(JOB), forget)
    yield UserWait("console", as_the_console, forget)


def _difference(archive: ServedArchive) -> Iterator[UserWait]:
    archive.client.changes(JOB)
    yield archive.command("changes", JOB, _PAGE)
    yield UserWait("API, console, Python", lambda: archive.client.changes(JOB, _PAGE))


def _report(archive: ServedArchive) -> Iterator[UserWait]:
    yield archive.command("report", JOB)
    yield UserWait("API, Python", lambda: archive.client.report(JOB))
    yield archive.calls(
        "console", _JOB, *(f"{_JOB}/{each}" for each in ("launches", "rates", "report", "seeds"))
    )


def _why(archive: ServedArchive) -> Iterator[UserWait]:
    yield archive.command("why", JOB, _PAGE)
    yield archive.calls("API, console", f"{_JOB}/why?url={_PAGE}")


def _jobs(archive: ServedArchive) -> Iterator[UserWait]:
    yield archive.command("job", "list")
    yield archive.calls("API, console", "jobs")
    yield UserWait("Python", lambda: list(archive.client.jobs()))


def _collection(archive: ServedArchive) -> Iterator[UserWait]:
    yield archive.command("collection", "show", COLLECTION)
    yield archive.calls("API, console", "curated-collections", _COLLECTION, f"{_COLLECTION}/sites")
    yield UserWait("Python", lambda: list(archive.client.collections.sites(COLLECTION)))
    yield archive.room_page(f"/collections/{COLLECTION}")


def _publish(archive: ServedArchive) -> Iterator[UserWait]:
    yield archive.command("collection", "publish", COLLECTION)
    yield UserWait("API, console, Python", lambda: archive.client.collections.publish(COLLECTION))


def _home(archive: ServedArchive) -> Iterator[UserWait]:
    yield archive.room_page("/")


def _timeline(archive: ServedArchive) -> Iterator[UserWait]:
    yield archive.room_page("/timeline", url=_PAGE)


def _takedown(archive: ServedArchive) -> Iterator[UserWait]:
    def undo() -> None:
        for each in list(archive.client.takedowns):
            archive.client.takedowns.undo(each["id"])

    yield archive.command("access", "takedown", _PAGE)._replace(prepare=undo)
    yield UserWait("API, console, Python", lambda: archive.client.takedowns.create(_PAGE), undo)
    undo()


def _import(archive: ServedArchive) -> Iterator[UserWait]:
    files = files_of(archive.files, 0, 0)
    yield archive.command("import", files, "--job", "by-command")._replace(prepare=lambda: None)
    yield UserWait("API, console, Python", lambda: archive.client.import_files("by-api", files), lambda: None)


def _preserve(archive: ServedArchive) -> Iterator[UserWait]:
    def by_the_agents() -> None:
        archive.client.request("POST", "/api/jobs/again/packages")
        while states := {each["state"] for each in archive.client.pages("/api/packages", job="again")} - {
            "done"
        }:
            if "stopped" in states:
                raise SystemExit("No figure: a package has stopped.")
            time.sleep(_ASK_EVERY)

    # Each gets a job of its own, since the server's agents may have preserved an older one already.
    imported = partial(import_job, archive.services, archive.files, archive.shape, 0)
    yield archive.command("preserve", "anew")._replace(prepare=partial(imported, "anew"))
    yield UserWait("API, console", by_the_agents, partial(imported, "again"))


class TimedFeature(NamedTuple):
    waits: Callable[[ServedArchive], Iterator[UserWait]]
    grows_with: tuple[str, ...] | None = None  # the shapes that give it more to do. None is all


# Those that add to the archive come last.
FEATURES = {
    "wacz": TimedFeature(partial(_export, "wacz")),
    "cdxj": TimedFeature(partial(_export, "cdxj")),
    "jsonl": TimedFeature(partial(_export, "jsonl")),
    "index": TimedFeature(_index),
    "search": TimedFeature(_search),
    "changes": TimedFeature(_changes),
    "difference": TimedFeature(_difference, ("paragraphs",)),
    "report": TimedFeature(_report),
    "why": TimedFeature(_why, ("paragraphs",)),
    "jobs": TimedFeature(_jobs, ("jobs",)),
    "collection": TimedFeature(_collection, ("seeds", "launches", "jobs")),
    "publish": TimedFeature(_publish, ("seeds", "launches", "jobs")),
    "home": TimedFeature(_home, ("seeds", "jobs")),
    "timeline": TimedFeature(_timeline, ("launches",)),
    "takedown": TimedFeature(_takedown),
    "import": TimedFeature(_import),
    "preserve": TimedFeature(_preserve),
}
