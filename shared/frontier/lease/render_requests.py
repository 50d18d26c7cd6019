"""The frontier's side of a browser's requests: finds archived copies, and adds URLs to the render's lease."""

from collections import Counter

from msgspec import Struct

from hirsel.shared.archive.records import Record, records_of
from hirsel.shared.frontier import cookies, origins, seeds
from hirsel.shared.frontier.admit import pages
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.captures import OF_URL, of_url
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.lease.allowance import LeaseAllowance
from hirsel.shared.frontier.lease.claims import Origin, Task
from hirsel.shared.frontier.lease.render_orders import Order
from hirsel.shared.frontier.locks import lock_hosts
from hirsel.shared.frontier.urls import Extra, UrlRow, key_of, url_with_key
from hirsel.shared.rules.guesses import is_guess
from hirsel.shared.rules.scope import Refusal
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http import Cookie, domains_of
from hirsel.shared.web.links import Hop
from hirsel.shared.web.urls import split


class Copy(Struct):
    """A reply that the launch has archived."""

    record: Record
    size: int | None  # of its payload; not known for a 304


class Site(Struct):
    origin: Origin
    token: str
    knows_robots: bool
    is_asking_for_robots: bool  # a fetcher is, or is about to
    rest: float  # seconds for which the host has told us to stay away
    cookies: list[Cookie]


class Reserved(Struct):
    task: Task  # its id is 0 unless its row is now in the lease
    is_new: bool = False  # to the launch


def _copy_of(tx: Tx, launch_id: int, url: str, cookie_key: int | None) -> Copy | None:
    """The newest whole reply to a GET with those cookies."""
    rows = tx.all(
        f"""SELECT id, status, cookie_key, payload_size, truncated, original_id FROM captures c
           WHERE {OF_URL} AND launch_id = :launch AND request_key IS NULL
             AND virus IS NULL ORDER BY id DESC LIMIT 50""",
        **of_url(url),
        launch=launch_id,
    )
    for row in rows:
        stands_for_one = row.status == 304 and row.original_id
        if (
            row.cookie_key == cookie_key
            and not row.truncated
            and (row.status in (200, 404, 410) or stands_for_one)
        ):
            return Copy(records_of(tx, [row.id])[row.id], None if stands_for_one else row.payload_size)
    return None


def progress_of(tx: Tx, order: Order, url: str, cookie_key: int | None) -> tuple[int | None, Copy | None]:
    """The lease that is fetching the URL, and its archived copy. Read in this order, so that no commit is missed."""
    row = _row(tx, order, url)
    holder = row.lease_id if row and row.state == "leased" else None
    return holder, _copy_of(tx, order.seed.launch_id, url, cookie_key)


def site_of(tx: Tx, launch_id: int, url: str) -> Site | None:
    parts = split(url)
    row = tx.one(
        """SELECT o.id, o.host, o.address, o.robots, o.robots_error, o.failures, o.token, o.robots_at,
                  o.robots_asked OR o.state = 'ready' AS is_asking, t.next_at, t.slowed_at >= t.answered_at AS slowed
           FROM origins o JOIN tokens t ON t.name = o.token WHERE o.launch_id = :launch AND o.origin = :origin""",
        launch=launch_id,
        origin=parts.origin,
    )
    if row is None:
        return None
    jar = [each for held in cookies.load(tx, launch_id, domains_of(parts.host)).values() for each in held]
    rest = max(row.next_at - tx.now, 0.0) if row.slowed else 0.0
    return Site(Origin(*row[:6]), row.token, row.robots_at is not None, bool(row.is_asking), rest, jar)


def add_site(tx: Tx, order: Order, url: str) -> Site:
    lock_hosts(tx, urls=[url])
    origins.ids_for(tx, order.seed.launch_id, {split(url).origin: order.seed.settings})
    site = site_of(tx, order.seed.launch_id, url)
    assert site
    return site


def reserve(tx: Tx, lease_id: int, order: Order, url: str, *, is_get: bool) -> Reserved | None:
    """Adds a subresource to the lease, so that it counts against the budget. None if it must not be fetched."""
    lock_hosts(tx, urls=[url], lease_ids=[lease_id], seed_ids=[order.seed.id])
    seed = seeds.load(tx, [order.seed.id]).get(order.seed.id)
    if not (seed and tx.value("SELECT 1 FROM leases WHERE id = :id", id=lease_id)) or seed.stopped_by:
        return None
    way = seed.scope(()).follow(url, Hop.EMBED, order.way, (order.url,))
    if isinstance(way, Refusal):
        pages.count_refusals(tx, Counter({(seed.id, way.rule): 1}))
        return None
    reserved = Reserved(Task(0, url, order.seed, way.path, order.url, 0, Extra()))
    if not is_get:
        return reserved if has_budget(tx, order) else None
    if not (row := _row(tx, order, url)) or is_guess(row.path):
        admit(tx, seed.launch_id, [Candidate.of(seed, url, way, order.url)])
        row, reserved.is_new = _row(tx, order, url), not row or row.state == "failed"
    if not row or row.state != "queued" or row.url != url:
        return reserved
    if LeaseAllowance(tx, launches.get(tx, seed.launch_id)).room_for(row.seed_id) < 1:
        return None
    tx.run("UPDATE urls SET state = 'leased', lease_id = :lease WHERE id = :id", id=row.id, lease=lease_id)
    origins.wake(tx, [row.origin_id])
    owner = order.seed if row.seed_id == seed.id else seeds.load(tx, [row.seed_id])[row.seed_id]
    reserved.task = Task(row.id, url, owner, row.path, row.via, row.tries, Extra())
    return reserved


def has_budget(tx: Tx, order: Order) -> bool:
    """Whether the page's seed and launch may make another request."""
    seed = seeds.load(tx, [order.seed.id]).get(order.seed.id)
    if not seed or seed.stopped_by:
        return False
    return LeaseAllowance(tx, launches.get(tx, seed.launch_id)).room_for(seed.id) >= 1


def make_rest(tx: Tx, token: str, seconds: float) -> None:
    """Backs off a host that told the browser to slow down. Fetchers obey it too."""
    tx.lock(tokens=[token])
    tx.run(
        """UPDATE tokens SET next_at = GREATEST(next_at, :next), slowed_at = GREATEST(answered_at, :now)
           WHERE name = :name""",
        name=token,
        next=tx.now + seconds,
        now=tx.now,
    )


def _row(tx: Tx, order: Order, url: str) -> UrlRow | None:
    return url_with_key(tx, order.seed.launch_id, key_of(url, order.seed.settings))
