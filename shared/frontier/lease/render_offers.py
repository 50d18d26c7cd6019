"""Offers pages to render agents that have a free tab. The rate-limiter runs this."""

import time
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from hirsel.shared.frontier.lease.claims import LEASE_SECONDS, may_log_in
from hirsel.shared.frontier.lease.offers import Offer, RenderOrigin, write_offers
from hirsel.shared.frontier.lease.releases import MAX_EXPIRIES
from hirsel.shared.frontier.lease.turns import CONNECTIONS, LOOKAHEAD, OPERATOR_DELAY, RATE_LIMIT_JOIN
from hirsel.shared.frontier.origins import leases_on
from hirsel.shared.frontier.seeds import load
from hirsel.shared.rules.causes import stop_in_words
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.settings import Settings

MOST_TRIES = 3
HEARD_WITHIN = 15.0  # seconds; a render agent that is silent for longer is taken to be gone
NO_AGENT = "no render agent is running"
_WAIT_FOR_AGENT = 20.0
_WAIT_FOR_BETTER_AGENT = 3.0  # on a cluster, if the agents heard from so far have no browser
_TIDY_EVERY = 1.0
_OFFER_AGAIN_AFTER = 3.0  # for a page that came back with a reason, so that fetches get the token too
_BREAK_IN_WATCH = 5.0
_MOST_ORIGINS_TRIED = 200
# A render is idle for most of its time, so on a host with no delay this many more may run beside it.
_MOST_BESIDE = 2
_HAS_ROOM_BESIDE = """(t.name IN (SELECT token FROM leases WHERE delay = 0
                                 AND id IN (SELECT lease_id FROM renders WHERE state = 'leased')))"""
_IS_ORPHANED = "state = 'leased' AND NOT EXISTS (SELECT 1 FROM leases WHERE id = renders.lease_id)"
_HAS_NO_PAGES = """NOT EXISTS (SELECT 1 FROM renders WHERE origin_id = origins.id AND state = 'queued')
                   AND id NOT IN (SELECT origin_id FROM renders WHERE state = 'leased')"""
# Of a row of `renders`. A page that max_items let in is still rendered, from what the archive holds.
_STOP = """(SELECT CASE l.state WHEN 'cancelled' THEN 'cancelled' ELSE s.stopped_by END
            FROM seeds s JOIN launches l ON l.id = s.launch_id
            WHERE s.id = renders.seed_id
            AND (l.state = 'cancelled' OR s.stopped_by NOT IN ('max_items', 'job_limits.max_items')))"""


class _QueuedPage(NamedTuple):
    id: int
    seed_id: int
    priority: int
    reason: str | None


class RenderLender:
    """Offers renders. It runs before `Lender`, or a host with a long queue would never be free for a render."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._has_work = True
        self._alone_since: float | None = None
        self._tidy_at = self._watched_at = 0.0
        self._retried_at: dict[int, float] = {}  # by origin

    def tidy_if_due(self, db: Database) -> None:
        if self._has_work and time.monotonic() >= self._tidy_at and not tidy(db):
            self._tidy_at = time.monotonic() + _TIDY_EVERY

    def lend(self, tx: Tx, *, backed_up: bool) -> list[int]:
        self._has_work = bool(tx.value("SELECT 1 FROM origins WHERE to_render LIMIT 1"))
        if not self._has_work:
            return []
        free = self._tabs(tx) - tx.value("SELECT count(*) FROM renders WHERE state = 'leased'")
        leases: list[int] = []
        while len(leases) < free and not backed_up:
            offers = (self._offer(tx, origin) for origin in _lendable(tx))
            if not (made := list(islice(filter(None, offers), free - len(leases)))):
                break
            leases += made
        return leases

    def _tabs(self, tx: Tx) -> int:
        """The tabs of all live agents. If there are none for a while, queued pages are skipped so launches can end."""
        if time.monotonic() - self._watched_at > _BREAK_IN_WATCH:
            self._alone_since = None  # whatever kept us from the database kept the agents from it too
        self._watched_at = time.monotonic()
        agents = tx.all("SELECT tabs, trouble FROM renderers WHERE seen_at > :t", t=tx.now - HEARD_WITHIN)
        if tabs := sum(agent.tabs for agent in agents if not agent.trouble):
            self._alone_since = None
            return int(tabs)
        self._alone_since = self._alone_since or time.monotonic()
        patience = _WAIT_FOR_BETTER_AGENT * bool(self._settings.database_url) if agents else _WAIT_FOR_AGENT
        is_over = time.monotonic() - self._alone_since >= patience
        if is_over and tx.value("SELECT 1 FROM renders WHERE state = 'queued' LIMIT 1"):
            tx.require_exclusive("pages go without a browser")
            reason = agents[0].trouble if agents else NO_AGENT
            tx.run(
                f"""UPDATE renders SET state = 'skipped', cause = 'no_browser', reason = :why
                    WHERE id IN (SELECT id FROM renders WHERE state = 'queued' LIMIT {batches.AT_ONCE})""",
                why=reason,
            )
        return 0

    def _offer(self, tx: Tx, origin: RenderOrigin) -> int | None:
        pages = tx.rows(
            _QueuedPage,
            """SELECT id, seed_id, priority, reason FROM renders WHERE origin_id = :id AND state = 'queued'
               ORDER BY priority DESC, id LIMIT 1""",
            id=origin.id,
        )
        page = pages[0] if pages else None
        if not page or _is_anothers_turn(tx, origin, page.priority) or self._is_crowded(tx, origin):
            return None
        if page.reason and self._was_just_retried(origin.id):
            return None
        seed = load(tx, [page.seed_id])[page.seed_id]
        delay = max(seed.settings.delay, origin.delay)
        # Two pages at once could each be handed a new session, and end the other's.
        may_join = origin.has_room_beside and not (delay or origin.crawl_delay or may_log_in(seed))
        lent = tx.value("SELECT lent FROM tokens WHERE name = :name", name=origin.token)
        if lent >= origin.connections + _MOST_BESIDE * may_join:
            return None
        tx.require_exclusive("it offers a render")  # all agents' tabs are counted, and renders are few
        if page.reason:
            self._retried_at[origin.id] = time.monotonic()
        # It expires, since an offer that nobody takes must not hold up fetching.
        offer = Offer(origin, [page.id], page.priority, delay, expires_at=tx.now + LEASE_SECONDS)
        return write_offers(tx, "renders", [offer])[0]

    def _was_just_retried(self, origin_id: int) -> bool:
        now = time.monotonic()
        self._retried_at = {
            each: at for each, at in self._retried_at.items() if now - at < _OFFER_AGAIN_AFTER
        }
        return origin_id in self._retried_at

    def _is_crowded(self, tx: Tx, origin: RenderOrigin) -> bool:
        most = max(self._settings.leases_per_address, origin.connections)
        return bool(origin.address and leases_on(tx, [origin.address])[origin.address] >= most)


def _lendable(tx: Tx) -> list[RenderOrigin]:
    return tx.rows(
        RenderOrigin,
        f"""SELECT o.id, o.launch_id, o.token, o.address, o.served_at, o.crawl_delay,
                   {OPERATOR_DELAY} AS delay, {CONNECTIONS} AS connections, {_HAS_ROOM_BESIDE} AS has_room_beside
            FROM origins o JOIN launches l ON l.id = o.launch_id JOIN tokens t ON t.name = o.token {RATE_LIMIT_JOIN}
            WHERE o.to_render AND l.state = 'running' AND t.next_at <= :soon
              AND (l.stopped_by IS NULL OR l.backlog_due_at IS NULL)
              AND (t.lent < {CONNECTIONS} OR t.lent < {CONNECTIONS} + {_MOST_BESIDE} AND {_HAS_ROOM_BESIDE})
            ORDER BY o.served_at LIMIT {_MOST_ORIGINS_TRIED}""",
        soon=tx.now + LOOKAHEAD,
    )


def _is_anothers_turn(tx: Tx, origin: RenderOrigin, priority: int) -> bool:
    return bool(
        tx.value(
            """SELECT 1 FROM origins WHERE token = :token AND state = 'ready' AND (priority > :priority
                   OR priority = :priority AND launch_id <> :launch AND served_at < :served) LIMIT 1""",
            token=origin.token,
            priority=priority,
            launch=origin.launch_id,
            served=origin.served_at,
        )
    )


def tidy(db: Database) -> bool:
    """Deals with a batch of pages whose agent died or whose seed was stopped. True if there may be more."""
    with db.read() as tx:  # the search grows with the queue
        has_orphans = tx.value(f"SELECT 1 FROM renders WHERE {_IS_ORPHANED} LIMIT 1")
        sql = f"SELECT id, origin_id FROM renders WHERE state = 'queued' AND {_STOP} IS NOT NULL LIMIT :most"
        stopped = dict(tx.all(sql, most=batches.AT_ONCE))
        sql = f"SELECT id FROM origins WHERE to_render AND {_HAS_NO_PAGES} LIMIT :most"
        idle = tx.column(sql, most=batches.AT_ONCE)
    if has_orphans or stopped or idle:
        with db.write(durable=False) as tx:
            tx.run(
                f"""UPDATE renders SET state = CASE WHEN tries < {MAX_EXPIRIES} THEN 'queued' ELSE 'failed' END,
                           cause = 'render_failed', reason = 'its render agent died or froze' WHERE {_IS_ORPHANED}"""
            )
            _skip_stopped(tx, stopped)
            sql = f"UPDATE origins SET to_render = FALSE WHERE id IN :ids AND {_HAS_NO_PAGES}"
            tx.run(sql, ids={*idle, *stopped.values()})
    return batches.AT_ONCE in (len(stopped), len(idle))


def _skip_stopped(tx: Tx, render_ids: Collection[int]) -> None:
    rows = tx.all(f"SELECT id, state, {_STOP} AS stop FROM renders WHERE id IN :ids", ids=render_ids)
    tx.update(
        "renders",
        "state = 'skipped', cause = 'seed_stopped', reason = :reason",
        [
            {"id": row.id, "reason": f"its seed was stopped ({stop_in_words(row.stop)})"}
            for row in rows
            if row.state == "queued" and row.stop
        ],
    )


def announce(tx: Tx, worker: str, tabs: int, trouble: str | None) -> None:
    """Records a render agent's heartbeat. An agent that is exiting announces no tabs."""
    tx.run("DELETE FROM renderers WHERE worker = :me OR seen_at < :old", me=worker, old=tx.now - HEARD_WITHIN)
    if tabs:
        tx.run(
            "INSERT INTO renderers (worker, tabs, trouble, seen_at) VALUES (:me, :tabs, :trouble, :now)",
            me=worker,
            tabs=tabs,
            trouble=trouble,
            now=tx.now,
        )
