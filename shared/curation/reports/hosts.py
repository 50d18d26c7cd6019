"""A launch's origins, each with its delay, queue length and errors."""

from typing import Any

from msgspec import Struct

from hirsel.shared.frontier import seeds, tallies
from hirsel.shared.frontier.admit.domains import Host
from hirsel.shared.frontier.lease.turns import EVERY_HOST
from hirsel.shared.rules.policy import obeys_crawl_delay
from hirsel.shared.rules.politeness import rest
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.db.windows import RowPage, search


class OriginReport(Struct):
    """Times are seconds."""

    id: int
    origin: str
    host: str
    token: str
    state: str
    queued: int
    delay: float  # in force, for seeds that have the job's own delay
    crawl_delay: float | None
    connections: int
    fetching: bool
    rest: float  # until the next request is allowed
    failures: int
    trouble: str | None
    backed_off: float  # in all
    robots_error: str | None


def origins_of(tx: Tx, launch_id: int, text: str, after: str | None, limit: int) -> RowPage:
    """A page of the launch's origins, sorted by name."""
    found = search(
        tx,
        "id, origin, host, token, state, crawl_delay, failures, trouble, waited, robots_error",
        "origins",
        "origin",
        [],
        after=after,
        limit=limit,
        launch=launch_id,
        text=text,
        text_in=["origin"],
    )
    tokens = {EVERY_HOST, *(row.token for row in found.rows)}
    limits = {
        row.token: row
        for row in tx.all("SELECT token, delay, connections FROM rate_limits WHERE token IN :t", t=tokens)
    }
    next_at = dict(tx.all("SELECT name, next_at FROM tokens WHERE name IN :t", t=tokens))
    leased = set(tx.column("SELECT origin_id FROM leases WHERE launch_id = :id", id=launch_id))
    queued = tallies.queued_by_origin(tx, launch_id, [row.id for row in found.rows])
    job = seeds.defaults(tx, launch_id)

    def described(row: Any) -> OriginReport:
        own = [limits[token] for token in (row.token, EVERY_HOST) if token in limits]
        operators = next((each.delay for each in own if each.delay is not None), 0.0)
        columns = row._asdict()
        waited = columns.pop("waited")
        return OriginReport(
            queued=queued[row.id],
            delay=rest(job.delay, operators, row.crawl_delay if obeys_crawl_delay(job) else None),
            connections=next((each.connections for each in own if each.connections), 1),
            fetching=row.id in leased,
            rest=round(max(0.0, next_at.get(row.token, 0.0) - tx.now), 3),
            backed_off=round(waited, 3),
            **columns,
        )

    return RowPage(list(map(described, found.rows)), found.last)


def hosts_met(tx: Tx, launch_id: int, after: str | None, limit: int) -> RowPage:
    """A page of the hosts that a domain crawl has discovered."""
    found = search(
        tx, "url, via, refused_by, host", "hosts", "host", [], after=after, limit=limit, launch=launch_id
    )
    return RowPage([Host(*row[:3]) for row in found.rows], found.last)
