"""Committing what became of leased URLs. Only the holder of a URL's lease can change its row."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from msgspec import Struct, structs

from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier import captures, cookies, login_sites, origins, parses, seeds
from hirsel.shared.frontier.admit.other_seeds import hand_over_refused
from hirsel.shared.frontier.captures import Archived, CaptureRow
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.stops import leave_the_rest, stop_launch, stop_seeds
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.record import (
    cookie_trails,
    guess_histories,
    guessed_origins,
    refusal_groups,
    robots_files,
    secure_twins,
    walls,
)
from hirsel.shared.frontier.record.robots_files import RobotsFile
from hirsel.shared.frontier.renders import PART_NOTE
from hirsel.shared.frontier.urls import write_extra
from hirsel.shared.rules.causes import Cause
from hirsel.shared.rules.guesses import GuessResult, is_customary, is_guess, is_tile
from hirsel.shared.rules.order import RETRY_TIER, ROBOTS_TIER
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http import Cookie
from hirsel.shared.web.http.cookie_trails import Trail
from hirsel.shared.web.http.failure import CONNECT_FAILED
from hirsel.shared.web.urls import split


class Outcome(Struct, kw_only=True):
    lease_id: int
    task: Task
    state: Literal["fetched", "failed", "deferred", "forbidden", "skipped", "queued"]
    status: int
    cause: Cause | None = None
    reason: str | None = None
    tried: bool = False  # whether it uses up a try, and if final an item of the budget
    retry_in: float = 0.0
    notes: list[str] = []
    to_extract: bool = False
    record: Archived | None = None
    fresh_id: int | None = None
    unpaid_bytes: int = 0
    cookies: list[Cookie] = []
    onward: Trail | None = None
    robots: RobotsFile | None = None
    robots_moved_to: str | None = None
    stops_seed: str | None = None
    answer: walls.PageAnswer | None = None
    origin_id: int | None = None  # if the site answered
    may_pass: bool = False  # whether that was a refusal that may be temporary
    in_doubt: bool = False  # whether a probe's refusal may be aimed at the crawler, not this URL
    guess: GuessResult | None = None  # what it shows about guessing on its origin
    is_void: bool = False  # a guess that was archived, but found nothing to count
    then: Callable[[Tx], None] | None = None  # more to do, in the same transaction


class Committed(Struct):
    to_extract: list[int]
    to_index: list[int]
    to_parse: dict[str, list[int]] = {}  # by spider


def commit(tx: Tx, outcomes: Sequence[Outcome]) -> Committed:
    """Stores outcomes. A record is registered even if its lease was lost, since the index must match the WARC."""
    if not outcomes:
        return Committed([], [])
    # By id, since a lease may hold a thousand URLs besides these.
    found = tx.all("SELECT id, lease_id, state FROM urls WHERE id IN :ids", ids={o.task.id for o in outcomes})
    leased = {(url_id, lease_id) for url_id, lease_id, state in found if state == "leased"}
    held = [each for each in outcomes if (each.task.id, each.lease_id) in leased]
    _recheck_fresh(tx, [each for each in held if each.fresh_id])
    _recheck_guesses(tx, [each for each in held if _is_void(each)])
    held, to_ask_again = refusal_groups.sort_out(tx, held)
    late = [each for each in outcomes if each.record and (each.task.id, each.lease_id) not in leased]
    logged = [each for each in held if each.record or _is_logged_unarchived(each)]
    rows = [_capture(each, each.to_extract) for each in logged]
    late = [each for each in late if _is_unregistered(tx, each)]
    rows += [_capture(each, False) for each in late]
    ids = captures.add(tx, rows)
    capture_ids = {
        each.task.id: number for each, number in zip(logged, ids, strict=False) if _is_readable(each)
    }
    _close_urls(tx, held, capture_ids)
    cookie_trails.leave(
        tx, {each.task.id: each.onward for each in held if each.onward or each.task.extra.onward}
    )
    cookie_trails.fetch_plainly(tx, [each.task.id for each in held if each.task.extra.is_chosen])
    cookies.save(tx, [(each.task.seed.launch_id, cookie) for each in held for cookie in each.cookies])
    for task in (each.task for each in held if each.cookies and split(each.task.url).userinfo):
        login_sites.note(tx, task.seed.launch_id, [split(task.url).host])  # a link's password began a session
    robots_files.settle(
        tx, {origin: each.robots for each in held if each.robots and (origin := each.task.extra.robots_for)}
    )
    for outcome in held:
        _follow_robots(tx, outcome)
        if outcome.state == "deferred" and outcome.task.extra.robots_for:
            file = RobotsFile(error=outcome.reason, cause=outcome.cause or "no_answer")
            guessed_origins.stop_waiting(tx, outcome.task, outcome.status, file)
        if outcome.state == "failed" and outcome.status == CONNECT_FAILED:
            secure_twins.fall_back(tx, outcome.task)
        elif outcome.state == "fetched" and not outcome.task.path:
            secure_twins.take_back(tx, outcome.task)
        if outcome.stops_seed:
            stop_seeds(tx, [outcome.task.seed.id], outcome.stops_seed)
    refusal_groups.ask_again(tx, to_ask_again)
    _spend(tx, held + [each for each in late if _is_a_pages_post(each)])
    guess_histories.add(tx, [(each.origin_id, each.guess) for each in held if each.guess and each.origin_id])
    hand_over_refused(tx, [each.task.id for each in held if each.state in ("forbidden", "skipped")])
    for outcome in held:
        if outcome.then:
            tx.require_exclusive("it ends a login")
            outcome.then(tx)
    walls.note(tx, [each.answer for each in held if each.answer])
    if waiting := [each.task for each in held if each.state in ("deferred", "queued")]:
        leave_the_rest(tx, {task.seed.id for task in waiting})
        origins.wake(
            tx, tx.column("SELECT origin_id FROM urls WHERE id IN :ids", ids=[t.id for t in waiting])
        )
    numbered = list(zip(ids, rows, strict=True))
    final = [
        pair
        for pair, each in zip(numbered, logged, strict=False)
        if each.state == "fetched" and not each.is_void
    ]
    to_parse = parses.expect(tx, [(n, row) for n, row in final if row.record and not row.record.virus])
    to_index = [n for n, row in numbered if row.record]
    return Committed([n for n, row in numbered if row.to_extract], to_index, to_parse)


def _recheck_fresh(tx: Tx, fresh: Sequence[Outcome]) -> None:
    """A job that was deleted during the lease may have taken the earlier capture with it."""
    if fresh:
        kept = set(
            tx.column("SELECT id FROM captures WHERE id IN :ids", ids=[each.fresh_id for each in fresh])
        )
        for each in fresh:
            if each.fresh_id not in kept:
                each.state, each.cause, each.reason, each.fresh_id = "queued", None, None, None


def _is_void(outcome: Outcome) -> bool:
    """Whether it is a guess that has come to nothing."""
    if outcome.is_void or outcome.state not in ("failed", "forbidden", "skipped") or outcome.fresh_id:
        return outcome.is_void
    is_withheld = outcome.state == "failed" and outcome.cause is not None and is_tile(outcome.task.path)
    return is_guess(outcome.task.path) and not is_withheld


def _recheck_guesses(tx: Tx, void: Sequence[Outcome]) -> None:
    """A real link may have reached a guessed URL during the lease. It is then fetched again, as any link is."""
    if void:
        paths = dict(
            tx.all("SELECT id, path FROM urls WHERE id IN :ids", ids=[each.task.id for each in void])
        )
        for each in void:
            if not is_guess(paths[each.task.id]):
                each.state, each.cause, each.reason = "queued", None, None
                each.is_void = each.tried = each.to_extract = False


def _is_logged_unarchived(outcome: Outcome) -> bool:
    return outcome.state not in ("deferred", "queued") and not _is_void(outcome)


def _is_readable(outcome: Outcome) -> bool:
    return outcome.record is not None or outcome.fresh_id is not None


def _is_unregistered(tx: Tx, outcome: Outcome) -> bool:
    """Whether the record has no capture row yet. A commit that is retried may have succeeded the first time."""
    record = outcome.record or Archived()
    return bool(
        tx.value(
            """SELECT 1 FROM warcs WHERE id = :warc AND NOT EXISTS (
                   SELECT 1 FROM captures WHERE warc_id = :warc AND warc_id IS NOT NULL AND start = :start)""",
            warc=record.warc_id,
            start=record.start,
        )
    )


def _capture(outcome: Outcome, to_extract: bool) -> CaptureRow:
    task = outcome.task
    tries = [f"{task.tries + 1}t"] if task.tries and outcome.tried else []
    return CaptureRow(
        launch_id=task.seed.launch_id,
        seed_id=task.seed.id,
        url_id=task.id or None,
        url=task.url,
        path=task.path,
        via=task.via,
        status=outcome.status,
        notes=",".join([*outcome.notes, *tries]),
        to_extract=to_extract and _is_readable(outcome),
        record=outcome.record,
        fresh_id=outcome.fresh_id,
    )


def _close_urls(tx: Tx, outcomes: Sequence[Outcome], capture_ids: dict[int, int]) -> None:
    tx.update(
        "urls",
        """state = :state, status = :status, cause = :cause, reason = :reason,
           tries = urls.tries + :tries, not_before = :not_before,
           tier = COALESCE(:tier, urls.tier), capture_id = COALESCE(:capture_id, urls.capture_id)""",
        [
            {
                "id": each.task.id,
                "state": each.state,
                "status": each.status,
                "cause": each.cause,
                "reason": storable(each.reason),
                "tries": int(each.tried or each.state == "deferred"),  # a guess's error is not archived
                "not_before": tx.now + each.retry_in if each.state == "deferred" else None,
                "tier": _new_tier(each),
                "capture_id": capture_ids.get(each.task.id),
            }
            for each in outcomes
        ],
    )


def _new_tier(outcome: Outcome) -> int | None:
    if _is_void(outcome):
        return ROBOTS_TIER
    return RETRY_TIER if outcome.state == "deferred" and not _is_free(outcome.task) else None


def _is_free(task: Task) -> bool:
    return bool(task.extra.robots_for) or is_customary(task.path)


def _follow_robots(tx: Tx, outcome: Outcome) -> None:
    task = outcome.task
    if not outcome.robots and (target := outcome.robots_moved_to):
        # The row moves to the queue of the origin that it is sent to, whose pace it must keep.
        origin = split(target).origin
        tx.run(
            f"""UPDATE urls SET url = :url, via = :via, path = :path, origin_id = :origin, extra = :extra, tries = 0
                WHERE id = :id AND tier = {ROBOTS_TIER}""",
            id=task.id,
            url=target,
            via=task.url,
            path=f"{task.path}R",
            origin=origins.ids_for(tx, task.seed.launch_id, {origin: task.seed.settings})[origin],
            extra=write_extra(structs.replace(task.extra, chain=[*task.extra.chain, task.url])),
        )


def _is_a_pages_post(outcome: Outcome) -> bool:
    """Such a request has no row in the frontier, but counts towards budgets as any embed does."""
    return bool(outcome.record and outcome.record.request_key) and PART_NOTE in outcome.notes


def _spend(tx: Tx, outcomes: Sequence[Outcome]) -> None:
    items: Counter[int] = Counter()
    size: Counter[int] = Counter()
    for each in outcomes:
        if each.tried and not each.task.extra.robots_for:
            is_counted = not (_is_free(each.task) or _is_void(each))
            items[each.task.seed.id] += each.state in ("fetched", "failed") and is_counted
            size[each.task.seed.id] += each.unpaid_bytes
    for launch_id in {each.task.seed.launch_id for each in outcomes if each.task.seed.id in items}:
        own = {each.task.seed.id for each in outcomes if each.task.seed.launch_id == launch_id} & items.keys()
        _charge(tx, launch_id, {seed_id: (items[seed_id], size[seed_id]) for seed_id in own})


def pay_in_advance(tx: Tx, outcome: Outcome) -> bool:
    """Charges a response to its byte budget before it is written. False if the budget is already spent."""
    seed = seeds.load(tx, [outcome.task.seed.id]).get(outcome.task.seed.id)
    if seed is None or (seed.stopped_by or "").endswith("max_bytes"):
        return False
    _charge(tx, seed.launch_id, {seed.id: (0, outcome.unpaid_bytes)})
    return True


def _charge(tx: Tx, launch_id: int, spent: dict[int, tuple[int, int]]) -> None:
    """Adds each seed's (items, bytes) to its totals, and stops whatever has reached a limit."""
    rows = [{"id": seed_id, "items": items, "bytes": size} for seed_id, (items, size) in spent.items()]
    tx.update("seeds", "items = seeds.items + :items, bytes = seeds.bytes + :bytes", rows)
    for seed in seeds.load(tx, spent).values():
        if not seed.stopped_by and (limit := seed.settings.policy.limits.reached(seed.items, seed.bytes)):
            stop_seeds(tx, [seed.id], limit)
    items, size = map(sum, zip(*spent.values(), strict=True))
    tx.with_launch(launch_id, partial(_charge_launch, tx, launches.get(tx, launch_id), items, size))


def _charge_launch(tx: Tx, launch: launches.Launch, items: int, size: int) -> None:
    sql = "UPDATE launches SET items = items + :items, bytes = bytes + :bytes WHERE id = :id RETURNING items, bytes"
    totals = tx.one(sql, id=launch.id, items=items, bytes=size)
    if not launch.stopped_by and (limit := launch.settings.job_limits.reached(*totals)):
        stop_launch(tx, launch.id, f"job_limits.{limit}")
