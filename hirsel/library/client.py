"""A client for `hirsel serve`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlsplit

import httpx
import msgspec
from msgspec import Struct

from hirsel.library.capture import MAX_SYNCED_BODY, Capture
from hirsel.library.collections import CollectionCalls
from hirsel.library.comparisons import changes_at
from hirsel.library.errors import ServerError
from hirsel.library.file_import import import_into
from hirsel.library.search_hits import hits_from
from hirsel.library.subscription import Subscriber
from hirsel.library.takedowns import TakedownCalls
from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.curation.search.model import MAX_HITS, SearchHit
from hirsel.shared.runtime.settings import load_settings

_PAGE = 500


class Job(Struct, frozen=True):
    """A job, with its latest launch."""

    id: str
    name: str
    tags: list[str]
    launch: int
    state: str  # running, paused, interrupted, importing, finished or cancelled
    started: datetime
    ended: datetime | None
    items: int
    bytes: int


class Client:
    """A client for the API. `token` defaults to HIRSEL_TOKEN. Iterators retry an outage for `patience` seconds."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:8480",
        token: str | None = None,
        *,
        timeout: float = 120.0,
        patience: float = 300.0,
    ) -> None:
        token = (token or load_settings().token or "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise InputError("Give the server's token, or set HIRSEL_TOKEN. `hirsel serve` says where it is.")
        if not url.startswith(("http://", "https://")) or not urlsplit(url).hostname:
            raise InputError("Give the server's URL, such as http://127.0.0.1:8480.")
        self.url, headers = url.rstrip("/"), {"Authorization": f"Bearer {token}"}
        self._http = httpx.Client(base_url=self.url, headers=headers, timeout=timeout, trust_env=False)
        self._subscriber = Subscriber(f"ws{self.url.removeprefix('http')}/api/ws", headers, patience)
        self.collections = CollectionCalls(self)
        self.takedowns = TakedownCalls(self)

    def start(self, seeds: str | Sequence[str | Mapping[str, Any]], **job_settings: Any) -> Job:
        """Starts a crawl. Keywords are a job's top-level keys, such as `id`, `delay` or `scope`."""
        body = {"seeds": [seeds] if isinstance(seeds, str) else list(seeds), **job_settings}
        return msgspec.convert(self.request("POST", "/api/jobs", body), Job)

    def jobs(self, **filters: Any) -> Iterator[Job]:
        """The jobs, newest first. The filters are `tag`, `q` and `state`."""
        return (msgspec.convert(each, Job) for each in self.pages("/api/jobs", **filters))

    def job(self, job: str) -> Job:
        return msgspec.convert(self.request("GET", _path(job)), Job)

    def pause(self, job: str) -> Job:
        return msgspec.convert(self.request("POST", f"{_path(job)}/pause"), Job)

    def resume(self, job: str) -> Job:
        return msgspec.convert(self.request("POST", f"{_path(job)}/resume"), Job)

    def cancel(self, job: str) -> Job:
        return msgspec.convert(self.request("POST", f"{_path(job)}/cancel"), Job)

    def delete(self, job: str, *, warcs: bool = False) -> None:
        self.request("DELETE", _path(job), warcs=warcs)

    def report(self, job: str, *, launch: int | None = None) -> dict[str, Any]:
        return dict(self.request("GET", f"{_path(job)}/report", launch=launch))

    def changes(
        self, job: str, url: str | None = None, *, launch: int | None = None, against: int | None = None
    ) -> dict[str, Any]:
        """What `hirsel changes --json` prints. It waits until the server has compared the pages."""
        return changes_at(self, f"{_path(job)}/comparison", url, launch=launch, against=against)

    def items(self, job: str, **filters: Any) -> Iterator[dict[str, Any]]:
        """The job's captures so far. The filters include `q`, `status`, `type` and `launch`."""
        return self.pages(f"{_path(job)}/items", **filters)

    def search(
        self, query: str, *, limit: int = MAX_HITS, **filters: str | date | None
    ) -> Iterator[SearchHit]:
        """The best `limit` pages with these words. The filters are the API's, such as `site` and `since`."""
        return hits_from(self.request, query, limit, filters)

    def export(self, job: str, to: str | os.PathLike[str], **options: Any) -> Path:
        """Downloads a .wacz, .cdxj or .jsonl, by the file's ending. The file appears only once it is whole."""
        path = Path(to)
        partial, query = path.with_name(f"{path.name}.part"), {"format": path.suffix[1:], **options}
        try:
            with self._http.stream("GET", f"{_path(job)}/export", params=query) as answer:
                _check(answer)
                with partial.open("wb") as file:
                    file.writelines(answer.iter_bytes())
            return partial.replace(path)
        except httpx.TransportError as error:
            raise TransientError(f"The download from {self.url} failed: {error}") from error
        finally:
            partial.unlink(missing_ok=True)

    def import_files(
        self, job: str, *files: str | os.PathLike[str], with_login: bool = False
    ) -> dict[str, Any]:
        """Uploads WARC, ARC or WACZ files as a launch of the job, and waits. Each file's `faults` are in the result."""
        return import_into(self.request, _path(job), map(Path, files), with_login=with_login)

    def wait(self, job: str) -> Job:
        """Blocks until the job's latest launch has ended."""
        current = self.job(job)
        if current.ended is None:
            for event in self.subscribe("job_status", job=job):
                if event["removed"] or not event["jobs"] or event["jobs"][0]["ended"]:
                    current = self.job(job)  # the event may be stale, and describe the previous launch
                    if current.ended:
                        break
        return current

    def sync(
        self,
        job: str,
        *,
        token: str | None = None,
        bodies: bool = False,
        launch: int | None = None,
        max_body: int = MAX_SYNCED_BODY,
    ) -> Iterator[Capture]:
        """Yields each capture once, in order, until the launch ends. Reconnects after an outage."""
        options = {"token": token, "bodies": bodies, "launch": launch, "max_body": max_body}
        for event in self.subscribe("job_sync", job=job, **options):
            yield from msgspec.convert(event["items"], list[Capture])

    def subscribe(self, kind: str, **options: Any) -> Iterator[dict[str, Any]]:
        """The events of any subscription, such as `job_status` or `resource_monitor`."""
        return self._subscriber.events({"type": kind, **options})

    def pages(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Everything in any of the API's lists, fetched a page at a time."""
        query = {"limit": _PAGE, **query}
        while True:
            page = self.request("GET", path, **query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["after"] = page["next"]

    def request(self, method: str, path: str, body: Any = None, /, **query: Any) -> Any:
        """Calls any route of the API, and returns the decoded JSON, or else the bytes."""
        if not path.startswith("/") or path.startswith("//"):  # never send the API token to another host
            raise InputError(f"Give a path such as /api/jobs, and not {path!r}.")
        given = {name: value for name, value in query.items() if value is not None}
        try:
            content, data = (body, None) if isinstance(body, bytes) else (None, body)
            answer = self._http.request(method, path, params=given or None, content=content, json=data)
        except httpx.TransportError as error:
            raise TransientError(f"Cannot reach {self.url}: {error}") from error
        _check(answer)
        is_json = answer.headers.get("content-type", "").startswith("application/json")
        return answer.json() if is_json else answer.content

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _path(job: str) -> str:
    return f"/api/jobs/{quote(job, safe='')}"


def _check(answer: httpx.Response) -> None:
    if answer.is_success:
        return
    answer.read()
    try:
        said = answer.json()
        detail, fields = str(said["detail"]), [each["field"] for each in said.get("errors", [])]
    except (ValueError, KeyError, TypeError):  # not our JSON: perhaps a proxy's error page
        detail, fields = f"The server answered {answer.status_code} {answer.reason_phrase}.", []
    raise ServerError(detail, answer.status_code, next(filter(None, fields), None))
