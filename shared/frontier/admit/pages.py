"""The extractor's rows: loads the captures that await link extraction, and marks them done."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import Struct

from hirsel.shared.archive.records import Record, records_of
from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier import origins
from hirsel.shared.frontier.admit.admission import MAX_REPEATS
from hirsel.shared.frontier.launch.stops import leave_the_rest
from hirsel.shared.frontier.urls import INTERNAL_ERROR, Extra, Reach, read_extra, write_extra
from hirsel.shared.rules.causes import Cause
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db.database import FRONTIER, Tx

PARKED = "parked"  # the kind of a capture whose message was parked, so that requeueing it works
_NO_LIMIT = frozenset({"bad-links", "bad-location"})  # notes of links that a browser could not follow either


class FetchedPage(Struct):
    id: int
    launch_id: int
    url: str
    status: int
    waited: float
    is_new: bool  # false if it is being extracted again, for a shorter path or another seed
    url_id: int
    revision: int
    origin_id: int
    robots_at: float | None
    reaches: list[Reach]
    extra: Extra
    record: Record
    size: int = 0
    fresh_id: int | None = None  # the earlier capture that is read in its place
    was_parked: bool = False


class Reading(Struct):
    page: FetchedPage
    kind: str
    title: str | None
    notes: list[str]
    to_login: bool = False
    login_form: str | None = None


class _PageRow(NamedTuple):
    id: int
    launch_id: int
    url: str
    status: int
    logged_at: float
    kind: str | None
    url_id: int
    revision: int
    origin_id: int
    robots_at: float | None
    seed_id: int
    hops: int
    hops_off: int
    cost: float
    path: str
    via: str | None
    extra: str | None
    payload_size: int | None
    fresh_id: int | None


def pending(tx: Tx, capture_ids: Collection[int]) -> list[FetchedPage]:
    rows = tx.rows(
        _PageRow,
        f"""SELECT c.id, c.launch_id, c.url, r.status, c.logged_at, c.kind, c.url_id, u.revision, u.origin_id,
                   o.robots_at, u.seed_id, u.hops, u.hops_off, u.cost, u.path, u.via, u.extra, r.payload_size,
                   c.fresh_id
            FROM captures c JOIN urls u ON u.id = c.url_id JOIN origins o ON o.id = u.origin_id
            JOIN captures r ON r.id = COALESCE(c.fresh_id, c.id)
            WHERE c.id IN :ids AND (c.to_extract OR c.kind = '{PARKED}') ORDER BY c.id""",
        ids=capture_ids,
    )
    records = records_of(tx, [row.fresh_id or row.id for row in rows]) if rows else {}
    pages = []
    for row in rows:
        extra = read_extra(row.extra)
        own = Reach(row.seed_id, LinkPath(row.hops, row.hops_off, row.cost, row.path), row.via)
        basics = (
            row.id,
            row.launch_id,
            row.url,
            row.status,
            tx.now - row.logged_at,
            row.kind in (None, PARKED),
        )
        place = (row.url_id, row.revision, row.origin_id, row.robots_at)
        stored = (records[row.fresh_id or row.id], row.payload_size or 0, row.fresh_id)
        pages.append(
            FetchedPage(*basics, *place, [own, *extra.others], extra, *stored, was_parked=row.kind == PARKED)
        )
    return pages


def revisions(tx: Tx, pages: Sequence[FetchedPage]) -> dict[int, int]:
    """The current revision of each page that no other extractor has finished meanwhile."""
    return dict(
        tx.all(
            f"""SELECT c.id, u.revision FROM captures c JOIN urls u ON u.id = c.url_id
                WHERE c.id IN :ids AND (c.to_extract OR c.kind = '{PARKED}')""",
            ids=[page.id for page in pages],
        )
    )


def unread(tx: Tx, pages: Sequence[FetchedPage]) -> set[int]:
    """The ids of the pages that have never been extracted, even by a pass that left them pending."""
    sql = f"SELECT id FROM captures WHERE id IN :ids AND (kind IS NULL OR kind = '{PARKED}')"
    return set(tx.column(sql, ids=[page.id for page in pages]))


def close(tx: Tx, readings: Sequence[Reading], outdated: Collection[int]) -> None:
    """Marks pages as extracted. The `outdated` pages, whose rows changed meanwhile, stay pending."""
    tx.update(
        "captures",
        "to_extract = :to_extract, kind = :kind, title = :title",
        [
            {
                "id": each.page.id,
                "to_extract": each.page.id in outdated,
                "kind": each.kind,
                "title": storable(each.title),
            }
            for each in readings
        ],
    )
    if forms := [{"id": each.page.id, "look": each.login_form} for each in readings if each.login_form]:
        tx.each("UPDATE captures SET login_form = :look WHERE id = :id", forms)
    if requeued := [each.page.url_id for each in readings if each.page.was_parked]:
        sql = "UPDATE urls SET cause = NULL, reason = NULL WHERE id IN :ids AND cause = 'links_unread'"
        tx.run(sql, ids=requeued)
    for each in readings:
        if each.to_login:
            _explain(tx, "to_login", {each.page.url_id: "it moves on to a login page"})
        elif each.notes:
            cause: Cause = "bad_links" if _NO_LIMIT.issuperset(each.notes) else "links_missed"
            _explain(tx, cause, {each.page.url_id: f"links may be missing: {', '.join(each.notes)}"})
    tx.ring(FRONTIER)


def _explain(tx: Tx, cause: Cause, reasons: dict[int, str]) -> None:
    rows = [{"id": url_id, "cause": cause, "reason": storable(reason)} for url_id, reason in reasons.items()]
    tx.each("UPDATE urls SET cause = :cause, reason = :reason WHERE id = :id AND reason IS NULL", rows)


def count_refusals(tx: Tx, refusals: Counter[tuple[int, str]]) -> None:
    tx.each(
        """INSERT INTO refusals (seed_id, rule, links) VALUES (:seed, :rule, :links)
           ON CONFLICT (seed_id, rule) DO UPDATE SET links = refusals.links + excluded.links""",
        [{"seed": seed, "rule": rule, "links": links} for (seed, rule), links in refusals.items()],
    )


def park(tx: Tx, capture_ids: Collection[int], reason: str) -> None:
    url_ids = tx.column(
        f"UPDATE captures SET to_extract = FALSE, kind = '{PARKED}' WHERE id IN :ids AND to_extract RETURNING url_id",
        ids=capture_ids,
    )
    _explain(tx, "links_unread", dict.fromkeys(url_ids, f"its links could not be read: {reason}"))
    tx.ring(FRONTIER)


def fetch_again(tx: Tx, page: FetchedPage, reason: str) -> None:
    """Requeues the URL of a capture whose record, or whose original, cannot be read."""
    tx.require_exclusive("a record cannot be read")
    tx.run(
        """UPDATE captures SET reusable = FALSE
           WHERE id = (SELECT COALESCE(original_id, id) FROM captures WHERE id = :id)""",
        id=page.fresh_id or page.id,
    )
    if not tx.run("UPDATE captures SET to_extract = FALSE WHERE id = :id AND to_extract", id=page.id):
        return
    page.extra.repeats += 1
    tx.run(
        """UPDATE urls SET state = :state, status = :status, cause = 'record_lost', reason = :reason,
                  extra = :extra, tries = 0
           WHERE id = :id AND state = :was""",
        id=page.url_id,
        was="skipped" if page.fresh_id else "fetched",
        state="queued" if page.extra.repeats <= MAX_REPEATS else "failed",
        status=INTERNAL_ERROR,
        reason=storable(reason),
        extra=write_extra(page.extra),
    )
    leave_the_rest(tx, [page.reaches[0].seed_id])
    origins.wake(tx, [page.origin_id])
