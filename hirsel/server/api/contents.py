"""What a launch holds: its captures, its URLs and queues, and its hosts."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import Path, Query
from msgspec import Struct

from hirsel.server.api.cursors import ListPage, Paged, Search, page_to
from hirsel.server.api.lookups import ReplayBase, TheLaunch, replay_link, url_in
from hirsel.server.api.router import api_router
from hirsel.server.auth import Here
from hirsel.server.roles import needs
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.base.errors import NotFound
from hirsel.shared.base.masks import masked
from hirsel.shared.base.remedies import Remark
from hirsel.shared.curation.exports.items import Bodies, Item, items_of
from hirsel.shared.curation.reports import capture_list, hosts, queue
from hirsel.shared.curation.reports.hosts import OriginReport
from hirsel.shared.curation.reports.queue import Position, Url
from hirsel.shared.curation.reports.why import tell_why
from hirsel.shared.frontier.admit.domains import Host
from hirsel.shared.frontier.steer.retries import urls_to_retry

router = api_router("contents")

UrlState = Literal["queued", "leased", "deferred", "fetched", "failed", "forbidden", "skipped", "left"]
Number = Annotated[int, Path(ge=1, le=2**53)]


class ItemLine(Struct):
    """A line of the crawl log. A status below 0 is Heritrix's code for why nothing was captured."""

    id: int
    url: str
    status: int
    type: str | None
    title: str | None
    size: int | None
    at: datetime
    timestamp: str | None
    via: str | None
    path: str
    digest: str | None
    revisit: bool
    truncated: str | None
    notes: str
    replay_url: str | None
    can_retry: bool


class Explanation(Struct):
    url: str
    lines: list[str]  # `remarks`, in the command line's words
    remarks: list[Remark]


@router.get("/jobs/{job}/items")
@needs("viewer")
def list_items(
    launch: TheLaunch,
    context: Here,
    paging: Paged,
    replay: ReplayBase,
    q: Search = "",
    url: Annotated[str, Query(description="Exactly this URL.")] = "",
    status: Annotated[
        str, Query(pattern=r"^(-?[0-9]{1,4}|[1-5]xx)?$", description="Such as 404 or 4xx.")
    ] = "",
    kind: Annotated[str, Query(alias="type", max_length=200, description="Such as text/html or image.")] = "",
    failed: bool | None = None,
    order: Literal["oldest", "newest"] = "oldest",
) -> ListPage[ItemLine]:
    """The crawl log, in commit order. `q` searches URLs and titles."""
    wanted = capture_list.CaptureFilter(
        text=q, url=url_in("url", url) if url else None, status=status, type=kind, failed=failed
    )
    with context.services.db.read() as tx:
        rows, last = capture_list.captures_of(
            tx, launch.id, wanted, paging.after(int), paging.limit, backwards=order == "newest"
        )
        failing = urls_to_retry(tx, {row.url_id for row in rows if row.url_id})
    return page_to([_line(row, replay, can_retry=row.url_id in failing) for row in rows], last)


@router.get("/jobs/{job}/items/{item}")
@needs("viewer")
def get_item(launch: TheLaunch, item: Number, context: Here, body: Bodies = "auto") -> Item:
    """One capture, with its headers, links and body."""
    with context.services.db.read() as tx:
        known = capture_list.open_capture_url(tx, context.rules.current(tx), launch.id, item)
    for found in items_of(context.services, [item], bodies=body) if known else ():
        found.metadata = masked(found.metadata)
        return found
    raise NotFound(f"Run {launch.number} of {launch.job_id} has no response {item}, or it is withheld.")


@router.get("/jobs/{job}/frontier")
@needs("viewer")
def list_frontier(
    launch: TheLaunch, context: Here, paging: Paged, host: str = "", q: Search = ""
) -> ListPage[Url]:
    """What is queued, origin by origin, in the order that it will be fetched."""
    after: Position | None = paging.after(Position)  # type: ignore[arg-type]  # an alias is no class
    with context.services.db.read() as tx:
        return page_to(*queue.queue_of(tx, launch.id, host.lower(), q, after, paging.limit))


@router.get("/jobs/{job}/urls")
@needs("viewer")
def list_urls(
    launch: TheLaunch, context: Here, paging: Paged, state: UrlState | None = None, q: Search = ""
) -> ListPage[Url]:
    """Every URL that was admitted, with what became of it."""
    with context.services.db.read() as tx:
        return page_to(*queue.urls_of(tx, launch.id, state, q, paging.after(str), paging.limit))


@router.get("/jobs/{job}/hosts")
@needs("viewer")
def list_hosts(launch: TheLaunch, context: Here, paging: Paged, q: Search = "") -> ListPage[OriginReport]:
    """Each origin, with its pace and any back-off."""
    with context.services.db.read() as tx:
        return page_to(*hosts.origins_of(tx, launch.id, q, paging.after(str), paging.limit))


@router.get("/jobs/{job}/found-hosts")
@needs("viewer")
def list_found_hosts(launch: TheLaunch, context: Here, paging: Paged) -> ListPage[Host]:
    """The hosts that a domain crawl met, and why any was refused."""
    with context.services.db.read() as tx:
        return page_to(*hosts.hosts_met(tx, launch.id, paging.after(str), paging.limit))


@router.get("/jobs/{job}/why")
@needs("viewer")
def explain_url(launch: TheLaunch, url: str, context: Here) -> Explanation:
    """What happened to a URL, or would, and which rule decided."""
    url = url_in("url", url)
    remarks = tell_why(context.services, launch, url)
    return Explanation(url, list(map(str, remarks)), remarks)


def _line(row: Any, replay: str | None, *, can_retry: bool) -> ItemLine:
    return ItemLine(
        id=row.id,
        url=row.url,
        status=row.status,
        type=row.mime,
        title=row.title,
        size=row.size,
        at=datetime.fromtimestamp(row.logged_at, UTC),
        timestamp=row.date and timestamp_of(row.date),
        via=row.via,
        path=row.path,
        digest=row.digest,
        revisit=row.original_id is not None,
        truncated=row.truncated,
        notes=row.notes,
        replay_url=replay_link(replay, row.date, row.url),
        can_retry=can_retry,
    )
