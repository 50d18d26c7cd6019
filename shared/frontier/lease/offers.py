"""Makes offers: unclaimed leases, each with a host's token and a batch of one launch's best URLs on one origin."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from hirsel.shared.frontier import origins
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.lease.allowance import LeaseAllowance, QueuedUrl
from hirsel.shared.frontier.lease.turns import FreeToken, next_in_turn
from hirsel.shared.frontier.urls import BEST_FIRST, Extra, read_extra, wide_hash, write_extra
from hirsel.shared.rules.guesses import is_guess
from hirsel.shared.rules.order import RETRY_TIER, ROBOTS_TIER
from hirsel.shared.rules.politeness import batch_size
from hirsel.shared.runtime.db.database import Tx

ROBOTS_LIFETIME = 24 * 3600.0
SNOOZE = 0.25
SUSPECT_AFTER = 2  # expired leases; from then on a URL is leased alone, in case it is what kills fetchers
_MOST_ORIGINS_TRIED = 50
_MOST_ON_TRIAL = 16  # likely views in one lease, so that what they show can spare those behind them
_HEAD = 12  # URLs read from a queue at first: more than a lease holds at the usual delay


class _ReadyOrigin(NamedTuple):
    id: int
    token: str
    launch_id: int
    origin: str
    address: str | None
    priority: int
    robots_asked: bool
    robots_at: float | None
    crawl_delay: float | None
    served_at: float


class RenderOrigin(NamedTuple):
    id: int
    launch_id: int
    token: str
    address: str | None
    served_at: float
    crawl_delay: float | None
    delay: float
    connections: int
    has_room_beside: bool


class Offer(NamedTuple):
    origin: _ReadyOrigin | RenderOrigin
    row_ids: list[int]  # of the URLs to fetch, or of the one page to render
    priority: int
    delay: float
    expires_at: float | None = None  # if nobody claims it


def write_offers(tx: Tx, table: Literal["urls", "renders"], offers: Sequence[Offer]) -> list[int]:
    """Lends each origin's token, and leases the rows of `table` that go with it. Returns the leases' ids."""
    if not offers:
        return []
    rows = [
        {"launch_id": origin.launch_id, "origin_id": origin.id, "token": origin.token}
        | {"address": origin.address, "priority": priority, "delay": delay}
        | {"offered_at": tx.now, "expires_at": expires_at}
        for origin, _, priority, delay, expires_at in offers
    ]
    ids = tx.insert("leases", rows)
    pairs = zip(ids, offers, strict=True)
    leased = [{"id": row_id, "lease_id": lease} for lease, offer in pairs for row_id in offer.row_ids]
    tx.update(table, "state = 'leased', lease_id = :lease_id", leased)
    changes = f"served_at = :now, {origins.MATCH_QUEUE}" if table == "urls" else "served_at = :now"
    tx.run(f"UPDATE origins SET {changes} WHERE id IN :ids", ids=[o.origin.id for o in offers], now=tx.now)
    lent = Counter(offer.origin.token for offer in offers)
    for more in set(lent.values()):
        alike = [name for name in lent if lent[name] == more]
        tx.run("UPDATE tokens SET lent = lent + :more WHERE name IN :names", more=more, names=alike)
    return ids


class Lender:
    """One round of offers, in one transaction. Reads and writes are batched across its tokens."""

    def __init__(self, tx: Tx, leases_per_address: int) -> None:
        self._tx = tx
        self._address_cap = leases_per_address
        self._allowances: dict[int, LeaseAllowance] = {}
        self._heads: dict[int, list[QueuedUrl]] = {}  # of queues, by origin, until they are used
        self._leases_on: dict[str, int] = {}  # by address
        self._unwritten: list[Offer] = []
        self.leases: list[int] = []
        self.crowded: set[str] = set()  # the addresses at which it has made origins wait
        self.more = False  # whether another round at once might find more

    def lend(self, most: int) -> None:
        tx = self._tx
        tokens, self.more = next_in_turn(tx, most)
        if not tokens:
            return
        names = [token.name for token in tokens]
        firsts = self._next_origins(names)
        self._read_ahead(firsts.values())
        for token in tokens:
            self._lend_token(token, firsts.get(token.name))
        self._write_offers()
        origins.recount_demand(tx, names)

    def _next_origins(self, tokens: list[str]) -> dict[str, _ReadyOrigin]:
        rows = self._tx.rows(
            _ReadyOrigin,
            """SELECT id, token, launch_id, origin, address, priority, robots_asked, robots_at, crawl_delay, served_at
               FROM origins WHERE id IN (
                   SELECT (SELECT id FROM origins WHERE token = t.name AND state = 'ready'
                           ORDER BY priority DESC, served_at LIMIT 1)
                   FROM tokens t WHERE t.name IN :tokens)""",
            tokens=tokens,
        )
        if addresses := {row.address for row in rows if row.address} - self._leases_on.keys():
            self._tx.lock(addresses=addresses)
            self._leases_on |= origins.leases_on(self._tx, addresses)
        return {row.token: row for row in rows}

    def _read_ahead(self, coming: Iterable[_ReadyOrigin]) -> None:
        launch_of = {origin.id: origin.launch_id for origin in coming}
        seed_ids: dict[int, set[int]] = defaultdict(set)
        for url in self._queued(launch_of, _HEAD):
            self._heads.setdefault(url.origin_id, []).append(url)
            seed_ids[launch_of[url.origin_id]].add(url.seed_id)
        for launch_id, ids in seed_ids.items():
            self._allowance(launch_id).seeds(ids)

    def _allowance(self, launch_id: int) -> LeaseAllowance:
        if launch_id not in self._allowances:
            self._allowances[launch_id] = LeaseAllowance(self._tx, launches.get(self._tx, launch_id))
        return self._allowances[launch_id]

    def _lend_token(self, token: FreeToken, origin: _ReadyOrigin | None) -> None:
        free = token.connections - token.lent
        lent = 0
        for _ in range(_MOST_ORIGINS_TRIED + token.connections):
            if origin is None:
                break
            lent += self._serve(origin, token, free - lent)
            if lent == free:
                break
            if lent:
                self._write_offers()
            origin = self._next_origins([token.name]).get(token.name)

    def _serve(self, origin: _ReadyOrigin, token: FreeToken, free_connections: int) -> bool:
        """Offers the origin's best URLs, or sets it aside with the reason."""
        allowance = self._allowance(origin.launch_id)
        if not allowance.launch.may_lease:
            return self._set_aside(origin, "paused")
        if origin.address and self._leases_on[origin.address] >= self._cap_on(origin.address, token):
            self._make_room_for(origin)
            self.crowded.add(origin.address)
            return self._set_aside(origin, "crowded")
        waiting_on = "idle"
        since_last = self._tx.now - origin.served_at
        for most in (_HEAD, batch_size(0, since_last)):
            if not (queued := self._best_urls(origin, most)):
                break
            known = allowance.seeds({url.seed_id for url in queued})
            delay = max(known[queued[0].seed_id].settings.delay, token.delay)
            size = batch_size(max(delay, origin.crawl_delay or 0), since_last)
            has_more = len(queued) == most == _HEAD
            if has_more and size * free_connections > most:
                continue
            if (alike := self._still_wanted(origin, _alike(queued))) is None:
                self.more = True  # the origin stays ready, for the URLs behind them
                return False
            # Several connections share a short queue, or the first would take it all.
            chosen, waiting_on = allowance.take(alike, min(size, -(-len(queued) // free_connections)))
            if chosen:
                self._offer(
                    origin, chosen, max(delay, *(known[url.seed_id].settings.delay for url in chosen))
                )
                return True
            if not has_more:
                break
        return self._set_aside(origin, waiting_on)

    def _still_wanted(self, origin: _ReadyOrigin, urls: list[QueuedUrl]) -> list[QueuedUrl] | None:
        """Those that one lease may hold, or None if some have just been left out as views."""
        if urls[0].tier != RETRY_TIER:
            return urls
        on_trial = [at for at, url in enumerate(urls) if read_extra(url.extra).trial]
        if not on_trial:
            return urls
        from hirsel.shared.frontier.lease.waiting_views import withdraw  # slow to import, and seldom needed

        if withdraw(self._tx, origin.launch_id, [urls[at].id for at in on_trial[:_MOST_ON_TRIAL]]):
            return None
        return urls[: on_trial[_MOST_ON_TRIAL]] if len(on_trial) > _MOST_ON_TRIAL else urls

    def _best_urls(self, origin: _ReadyOrigin, most: int) -> list[QueuedUrl]:
        """Nothing but robots.txt is fetched until robots.txt is known. Stale rules hold until new ones come."""
        queued = self._heads.pop(origin.id, None) or self._queued([origin.id], most)
        stale = origin.robots_at is None or origin.robots_at < self._tx.now - ROBOTS_LIFETIME
        page = next((url for url in queued if not _is_robots(url)), None)
        if page and stale and not origin.robots_asked:
            if self._allowance(origin.launch_id).is_leaving(page):
                return [page]  # which is not taken. Its sweep would miss a new request for robots.txt
            self._ask_for_robots(origin, page)
            queued = self._queued([origin.id], most)
        return queued if origin.robots_at else list(filter(_is_robots, queued))

    def _queued(self, origin_ids: Collection[int], most: int) -> list[QueuedUrl]:
        return self._tx.rows_for_each(
            QueuedUrl,
            f"""SELECT id, origin_id, seed_id, tier, priority, expiries, path, extra FROM urls
                WHERE origin_id = :origin AND state = 'queued' ORDER BY {BEST_FIRST} LIMIT {most}""",
            [{"origin": origin_id} for origin_id in origin_ids],
        )

    def _ask_for_robots(self, origin: _ReadyOrigin, page: QueuedUrl) -> None:
        key = wide_hash(f"robots.txt of {origin.origin}")
        self._tx.run(
            "DELETE FROM urls WHERE launch_id = :launch AND key = :key", launch=origin.launch_id, key=key
        )
        row = {
            "launch_id": origin.launch_id,
            "seed_id": page.seed_id,
            "origin_id": origin.id,
            "key": key,
            "url": f"{origin.origin}/robots.txt",
            "state": "queued",
            "tier": ROBOTS_TIER,
            "priority": page.priority,
            "path": "P",
            "via": self._tx.value("SELECT url FROM urls WHERE id = :id", id=page.id),
            "extra": write_extra(Extra(robots_for=origin.id)),
        }
        self._tx.insert("urls", [row | dict.fromkeys(("rank", "cost", "hops", "hops_off"), 0)])
        self._tx.run("UPDATE origins SET robots_asked = TRUE WHERE id = :id", id=origin.id)

    def _cap_on(self, address: str, token: FreeToken) -> int:
        """A token may have more connections than the cap, but not while that keeps other sites waiting."""
        if token.connections <= self._address_cap or self._tx.value(
            "SELECT 1 FROM origins WHERE state = 'crowded' AND address = :address AND token <> :token LIMIT 1",
            address=address,
            token=token.name,
        ):
            return self._address_cap
        return token.connections

    def _make_room_for(self, origin: _ReadyOrigin) -> None:
        """Recalls a lower-priority lease on the same IP address, so that an urgent job need not wait."""
        if lesser := self._tx.column(
            """SELECT token FROM leases WHERE address = :address AND priority < :priority
               ORDER BY priority, id LIMIT 1""",
            address=origin.address,
            priority=origin.priority,
        ):
            origins.recall_leases(self._tx, lesser)

    def _set_aside(self, origin: _ReadyOrigin, state: str) -> bool:
        self._tx.run(
            "UPDATE origins SET state = :state, snoozed_until = :until WHERE id = :id",
            id=origin.id,
            state=state,
            until=self._tx.now + SNOOZE,
        )
        return False

    def _offer(self, origin: _ReadyOrigin, chosen: list[QueuedUrl], delay: float) -> None:
        self._unwritten.append(Offer(origin, [url.id for url in chosen], chosen[0].priority, delay))
        if origin.address:
            self._leases_on[origin.address] += 1

    def _write_offers(self) -> None:
        self.leases += write_offers(self._tx, "urls", self._unwritten)
        self._unwritten = []


def _is_robots(url: QueuedUrl) -> bool:
    return url.tier == ROBOTS_TIER and not is_guess(url.path)


def _alike(queued: list[QueuedUrl]) -> list[QueuedUrl]:
    """The URLs that may share a lease with the first, so that none jumps ahead of a better one to come."""
    first = queued[0]
    if first.expiries >= SUSPECT_AFTER:
        return [first]
    return list(
        takewhile(
            lambda url: (
                (url.tier, url.priority) == (first.tier, first.priority) and url.expiries < SUSPECT_AFTER
            ),
            queued,
        )
    )


def unclaimed(tx: Tx) -> int:
    return int(tx.value("SELECT count(*) FROM leases WHERE worker IS NULL"))


def overdue(tx: Tx, seconds: float) -> list[int]:
    """Offers that nobody has claimed. Those for the browser expire instead."""
    sql = "SELECT id FROM leases WHERE worker IS NULL AND expires_at IS NULL AND offered_at < :since"
    return tx.column(sql, since=tx.now - seconds)


def mark_issued(tx: Tx, ids: list[int]) -> None:
    tx.run("UPDATE leases SET offered_at = :now WHERE id IN :ids AND worker IS NULL", ids=ids, now=tx.now)
