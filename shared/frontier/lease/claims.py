"""Claiming offered leases, and renewing them. Expiry runs on the database's clock."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from hirsel.shared.frontier import cookies, seeds
from hirsel.shared.frontier.blocks import blocks_on, blocks_version
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.lease.history import EarlierCapture, latest_captures
from hirsel.shared.frontier.lease.turns import OPERATOR_DELAY, RATE_LIMIT_JOIN
from hirsel.shared.frontier.record.guess_histories import read_history
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import BEST_FIRST, Extra, read_extra
from hirsel.shared.rules.causes import Cause
from hirsel.shared.rules.guesses import GuessHistory
from hirsel.shared.rules.job_model import ScopeRule
from hirsel.shared.rules.order import LINKED_TIER
from hirsel.shared.rules.policy import time_limit
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.secrets import WrongKey
from hirsel.shared.web.http import Cookie, domains_of

if TYPE_CHECKING:
    from hirsel.shared.frontier.lease.login_plans import Login

LEASE_SECONDS = 10.0
_SAFETY = 1.0  # a worker takes its lease to be over this much sooner than the database does
# Whether more urgent work waits: on another origin, or on this one in a tier that would really go first.
_OUTRANKED = f"""(
    COALESCE((SELECT priority FROM origins WHERE token = l.token AND state = 'ready' AND id <> o.id
              ORDER BY priority DESC LIMIT 1) > l.priority, FALSE)
    OR EXISTS (SELECT 1 FROM urls WHERE origin_id = o.id AND state = 'queued' AND tier = {LINKED_TIER}
                                  AND priority > l.priority))"""


class Task(Struct):
    """One URL of a lease."""

    id: int
    url: str
    seed: SeedRow
    path: str
    via: str | None
    tries: int
    extra: Extra
    earlier: EarlierCapture | None = None
    login: "Login | None" = None


class Origin(Struct):
    id: int
    host: str
    address: str | None
    robots: str | None
    robots_error: str | None
    failures: int
    robots_cause: Cause | None = None  # of the error
    guesses: GuessHistory = field(default_factory=GuessHistory)


class Lease(Struct):
    """A batch of one origin's URLs, held by one worker. Its times are on this machine's monotonic clock."""

    id: int
    launch: Launch
    origin: Origin
    tasks: list[Task]
    cookies: list[Cookie]
    blocks: tuple[ScopeRule, ...]
    blocks_version: int
    operator_delay: float
    answered_at: float  # when the host last finished an answer, to any job
    next_at: float
    good_until: float
    clock_offset: float  # added to a time in the database, it gives a monotonic one

    def seconds_left(self, seed: SeedRow) -> float:
        own = inf if seed.deadline is None else seed.deadline + self.launch.idle_seconds
        shared = inf if self.launch.deadline is None else self.launch.deadline
        return min(own, shared) + self.clock_offset - time.monotonic()


class Renewal(Struct):
    good_until: float
    operator_delay: float
    give_back: bool
    order: list[int]  # of its URLs, if links found meanwhile may have changed it


class _LeaseRow(NamedTuple):
    id: int
    launch_id: int
    origin_id: int
    host: str
    address: str | None
    robots: str | None
    robots_error: str | None
    failures: int
    robots_cause: Cause | None
    guesses: str | None
    answered_at: float
    next_at: float
    operator_delay: float


class _TaskRow(NamedTuple):
    lease_id: int
    id: int
    url: str
    seed_id: int
    path: str
    via: str | None
    tries: int
    extra: str | None


def claim(tx: Tx, lease_ids: Sequence[int], worker: str, asked_at: float) -> list[Lease]:
    """Claims the leases that are still on offer. `asked_at` is a monotonic time from before the transaction."""
    tx.lock(leases=lease_ids)
    # Read after the database's clock, so that any error makes delays longer, not shorter.
    offset = time.monotonic() - tx.now
    won = tx.column(
        "UPDATE leases SET worker = :worker, expires_at = :expiry WHERE id IN :ids AND worker IS NULL RETURNING id",
        ids=lease_ids,
        worker=worker,
        expiry=tx.now + LEASE_SECONDS,
    )
    if not won:
        return []
    rows = tx.rows(
        _LeaseRow,
        f"""SELECT l.id, l.launch_id, l.origin_id, o.host, o.address, o.robots, o.robots_error, o.failures,
                   o.robots_cause, o.guesses, t.answered_at, t.next_at, {OPERATOR_DELAY} AS operator_delay
            FROM leases l JOIN origins o ON o.id = l.origin_id JOIN tokens t ON t.name = l.token {RATE_LIMIT_JOIN}
            WHERE l.id IN :ids ORDER BY l.priority DESC, l.id""",
        ids=won,
    )
    owners = launches.load(tx, {row.launch_id for row in rows})
    tasks = _tasks(tx, rows, owners)
    blocks, newest = {launch_id: blocks_on(tx, launch_id) for launch_id in owners}, blocks_version(tx)
    jars = {
        launch_id: cookies.load(
            tx,
            launch_id,
            {each for row in rows if row.launch_id == launch_id for each in domains_of(row.host)},
        )
        for launch_id in owners
    }
    leases = [
        Lease(
            row.id,
            owners[row.launch_id],
            Origin(*row[2:9], read_history(row.guesses)),
            tasks[row.id] if owners[row.launch_id].state == "running" else [],
            [cookie for domain in domains_of(row.host) for cookie in jars[row.launch_id].get(domain, ())],
            blocks[row.launch_id],
            newest,
            row.operator_delay,
            answered_at=row.answered_at + offset,
            next_at=row.next_at + offset,
            good_until=asked_at + LEASE_SECONDS - _SAFETY,
            clock_offset=offset,
        )
        for row in rows
    ]
    for lease in leases:
        attach_logins(tx, lease.tasks, lease.origin.host, lease.cookies)
    return leases


def attach_logins(tx: Tx, tasks: Sequence[Task], host: str, jar: list[Cookie]) -> None:
    """Sets `login` on tasks of one origin. A crawl with no login pays for neither a query nor an import."""
    distinct = {task.seed.id: task.seed for task in tasks}.values()
    if any(map(may_log_in, distinct)) or any(cookie.private for cookie in jar):
        from hirsel.shared.frontier.lease.login_plans import attach

        attach(tx, tasks, host, jar)


def may_log_in(seed: SeedRow) -> bool:
    settings = seed.settings
    secrets = seed.userinfo or settings.password or settings.cookies or settings.behavior_parameters
    return bool(secrets or settings.policy.authentication.enabled)


def _decrypt_headers(tx: Tx, task: Task) -> None:
    try:
        task.extra.headers = {name: tx.keyring.decrypt(value) for name, value in task.extra.headers.items()}
    except WrongKey as error:
        task.seed = replace(task.seed, locked=error.remark.text)


def _tasks(tx: Tx, leases: list[_LeaseRow], owners: dict[int, Launch]) -> dict[int, list[Task]]:
    starts = {lease.id: owners[lease.launch_id].seeds_clock(max(tx.now, lease.next_at)) for lease in leases}
    rows = tx.rows(
        _TaskRow,
        f"""SELECT lease_id, id, url, seed_id, path, via, tries, extra FROM urls
           WHERE lease_id IN :ids AND state = 'leased' ORDER BY {BEST_FIRST}""",
        ids=starts,
    )
    known = seeds.load(tx, {row.seed_id for row in rows})
    if tx.is_parallel and (unstarted := [seed.id for seed in known.values() if _is_unstarted(seed)]):
        tx.lock(seeds=unstarted)
        known |= seeds.load(tx, unstarted)  # a claim on another host may have started them meanwhile
    _start_clocks(
        tx,
        [(known[seed_id], start) for seed_id, start in {r.seed_id: starts[r.lease_id] for r in rows}.items()],
    )
    tasks: dict[int, list[Task]] = defaultdict(list)
    looking_back = []
    for row in rows:
        task = Task(row.id, row.url, known[row.seed_id], row.path, row.via, row.tries, read_extra(row.extra))
        if task.extra.headers:
            _decrypt_headers(tx, task)
        tasks[row.lease_id].append(task)
        if task.seed.settings.recrawl_after or task.seed.settings.conditional:
            looking_back.append(task)
    if looking_back:
        history = latest_captures(tx, {task.url for task in looking_back})
        for task in looking_back:
            task.earlier = history.get(task.url)
    return tasks


def _is_unstarted(seed: SeedRow) -> bool:
    return seed.started_at is None or (seed.deadline is None and bool(time_limit(seed.settings)))


def _start_clocks(tx: Tx, starts: list[tuple[SeedRow, float]]) -> None:
    rows = []
    for seed, start in starts:
        if _is_unstarted(seed):
            limit = time_limit(seed.settings)
            seed.started_at = seed.started_at or start
            seed.deadline = seed.started_at + limit if limit else None
            rows.append({"id": seed.id, "started_at": seed.started_at, "deadline": seed.deadline})
    tx.update("seeds", "started_at = :started_at, deadline = :deadline", rows)


def renew(tx: Tx, held: Collection[Lease], worker: str, asked_at: float) -> dict[int, Renewal]:
    """Extends the worker's leases. A lease that is missing from the result has been lost."""
    ids = [lease.id for lease in held]
    # One that is locked is most likely being ended, by a commit that may itself be waiting. It can miss a few turns.
    tx.lock(leases=[lease.id for lease in held if lease.good_until < asked_at + LEASE_SECONDS / 2])
    busy = tx.try_lock("leases", ids)
    tx.run(
        "UPDATE leases SET expires_at = :expiry WHERE id IN :ids AND worker = :worker",
        ids=set(ids) - busy,
        worker=worker,
        expiry=tx.now + LEASE_SECONDS,
    )
    rows: list[tuple[int, float, bool | None]] = tx.all(
        f"""SELECT l.id, {OPERATOR_DELAY} AS delay,
                   la.state <> 'running' OR t.slowed_at > l.offered_at OR o.token <> l.token
                   OR (t.wanted > l.priority AND {_OUTRANKED}) AS give_back
            FROM leases l JOIN launches la ON la.id = l.launch_id JOIN origins o ON o.id = l.origin_id
            JOIN tokens t ON t.name = l.token {RATE_LIMIT_JOIN} WHERE l.id IN :ids AND l.worker = :worker""",
        ids=ids,
        worker=worker,
    )
    seed_ids = {task.seed.id for lease in held for task in lease.tasks}
    stopped = set(tx.column("SELECT id FROM seeds WHERE id IN :ids AND stopped_by IS NOT NULL", ids=seed_ids))
    newest = blocks_version(tx)
    outdated = {
        lease.id
        for lease in held
        if lease.blocks_version != newest
        or (stopped and any(task.seed.id in stopped for task in lease.tasks))
    }
    orders: dict[int, list[int]] = defaultdict(list)
    # As a subquery, this may be run once for every leased URL.
    bumped = tx.column(
        "SELECT DISTINCT lease_id FROM urls WHERE lease_id IN :ids AND state = 'leased' AND links > 1",
        ids=ids,
    )
    in_order = (
        f"SELECT lease_id, id FROM urls WHERE lease_id IN :ids AND state = 'leased' ORDER BY {BEST_FIRST}"
    )
    for lease_id, url_id in tx.all(in_order, ids=bumped) if bumped else ():
        orders[lease_id].append(url_id)
    until = {
        lease.id: lease.good_until if lease.id in busy else asked_at + LEASE_SECONDS - _SAFETY
        for lease in held
    }
    return {
        lease_id: Renewal(until[lease_id], delay, bool(give_back) or lease_id in outdated, orders[lease_id])
        for lease_id, delay, give_back in rows
    }
