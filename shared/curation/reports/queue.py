"""A launch's URLs, and its queues in the order that they will be served."""

from typing import Any

from msgspec import Struct

from hirsel.shared.base.searches import finder
from hirsel.shared.frontier.pruned import require_frontier
from hirsel.shared.frontier.urls import BEST_FIRST
from hirsel.shared.rules.order import ROBOTS_TIER
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.db.windows import SCATTERED_WINDOW, RowPage, search

MOST_ORIGINS = 200  # that one request looks at

# The origin, and then the columns of BEST_FIRST.
Position = tuple[int, int, int, int, float, int, int]

_COLUMNS = "id, url, state, status, reason, priority, cost, hops, path, via, links, tries"
_ORDER = [(each.split()[0], "<" if each.endswith("DESC") else ">") for each in BEST_FIRST.split(", ")]


class Url(Struct):
    id: int
    url: str
    state: str
    status: int | None
    reason: str | None
    priority: int
    cost: float
    hops: int
    path: str
    via: str | None
    links: int
    tries: int


def _url(row: Any) -> Url:
    return Url(*row[: len(Url.__struct_fields__)])


def urls_of(tx: Tx, launch_id: int, state: str | None, text: str, after: str | None, limit: int) -> RowPage:
    """A page of the launch's URLs, in hash order."""
    require_frontier(tx, launch_id, "its URLs are no longer listed. Its captures and its crawl log are kept")
    # The state is hidden from the planner, which would otherwise go through the queues of every launch.
    conditions = ["state || '' = :state"] if state else []
    found = search(
        tx,
        f"{_COLUMNS}, key",
        "urls",
        "key",
        [f"tier <> {ROBOTS_TIER}", *conditions],
        after=after,
        limit=limit,
        window=SCATTERED_WINDOW,
        launch=launch_id,
        state=state,
        text=text,
        text_in=["url"],
    )
    return RowPage(list(map(_url, found.rows)), found.last)


def queue_of(
    tx: Tx, launch_id: int, host: str | None, text: str, after: Position | None, limit: int
) -> RowPage:
    """A page of queued URLs, origin by origin. URLs that are leased or waiting for a retry are not included."""
    origin_ids = tx.column(
        f"""SELECT id FROM origins WHERE launch_id = :launch AND state <> 'idle' AND id >= :first
            {"AND host = :host" if host else ""} ORDER BY id LIMIT {MOST_ORIGINS + 1}""",
        launch=launch_id,
        first=after[0] if after else 0,
        host=host,
    )
    found: list[Url] = []
    room, finds = SCATTERED_WINDOW if text else limit, finder(text)
    for origin_id in origin_ids[:MOST_ORIGINS]:
        for row in _queued(tx, origin_id, after[1:] if after and after[0] == origin_id else None, room):
            room -= 1
            if finds(row.url):
                found.append(_url(row))
            if not room or len(found) == limit:
                return RowPage(found, (origin_id, *(getattr(row, name) for name, _ in _ORDER)))
    more = len(origin_ids) > MOST_ORIGINS
    return RowPage(found, (origin_ids[-1], ROBOTS_TIER, 0, 0, 0.0, 0, 0) if more else None)


def _queued(tx: Tx, origin_id: int, after: tuple[Any, ...] | None, most: int) -> list[Any]:
    """The rows after `after`. The order mixes ASC and DESC, so this takes several index ranges."""
    if after is None or after[0] <= ROBOTS_TIER:
        ranges, values = [(f"tier > {ROBOTS_TIER}", 0)], {}
    else:
        values = {name: value for (name, _), value in zip(_ORDER, after, strict=True)}
        ranges = [
            (
                " AND ".join(
                    [*(f"{same} = :{same}" for same, _ in _ORDER[:depth]), f"{name} {beyond} :{name}"]
                ),
                depth,
            )
            for depth, (name, beyond) in reversed(list(enumerate(_ORDER)))
        ]
    rows: list[Any] = []
    for condition, depth in ranges:
        if len(rows) < most:
            rows += tx.all(
                f"""SELECT {_COLUMNS}, tier, rank FROM urls WHERE origin_id = :origin AND state = 'queued'
                    AND {condition} ORDER BY {", ".join(BEST_FIRST.split(", ")[depth:])} LIMIT :most""",
                origin=origin_id,
                most=most - len(rows),
                **values,
            )
    return rows
