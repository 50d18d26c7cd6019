"""Taking captures whose records are gone out of the index, and fetching their URLs again."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hirsel.shared.archive.warcs import WarcRow
from hirsel.shared.frontier import origins, sweeps
from hirsel.shared.frontier.admit.admission import MAX_REPEATS
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.stops import leave_the_rest
from hirsel.shared.frontier.renders import call_for_browser
from hirsel.shared.frontier.steer.restarts import refund, restart, reweigh_launch
from hirsel.shared.frontier.urls import INTERNAL_ERROR, read_extra, urls_where, write_extra
from hirsel.shared.rules.order import ROBOTS_TIER
from hirsel.shared.runtime.db.database import Database, Tx

LOST_NOTE = "recordLost"
_AT_ONCE = 500


class _Lost(NamedTuple):
    id: int
    launch_id: int
    url_id: int | None
    start: int | None
    size: int | None
    name: str | None  # of its WARC


def forget(db: Database, warc: WarcRow, from_offset: int = 0) -> int:
    """Withdraws the WARC's captures from this offset on, and requeues their URLs. Returns how many."""
    count = 0
    while True:
        with db.write() as tx:
            lost = tx.column(
                f"""SELECT id FROM captures WHERE warc_id = :id AND warc_id IS NOT NULL AND start >= :offset
                    ORDER BY start LIMIT {_AT_ONCE}""",
                id=warc.id,
                offset=from_offset,
            )
            if not lost:
                return count
            lost = _those_that_fit(tx, lost)
            tx.run(
                "UPDATE warcs SET lost_captures = lost_captures + :more WHERE id = :id",
                id=warc.id,
                more=len(lost),
            )
            _withdraw(tx, _with_dependents(tx, lost), f"its record in {warc.name} was lost")
        count += len(lost)


def _those_that_fit(tx: Tx, ids: list[int]) -> list[int]:
    """As many of these captures as have few dependents, and at least one. Each must go together with its own."""
    revisits = "captures WHERE original_id IN :ids AND original_id IS NOT NULL"
    fresh = "captures WHERE fresh_id IS NOT NULL AND fresh_id IN"
    dependents = (revisits, f"{fresh} :ids", f"{fresh} (SELECT id FROM {revisits})")
    while len(ids) > 1 and not all(sweeps.are_few(tx, rows, ids=ids) for rows in dependents):
        ids = ids[: len(ids) // 2]
    return ids


def _with_dependents(tx: Tx, ids: list[int]) -> list[_Lost]:
    """These captures, plus the revisits and the URLs skipped as fresh that rely on them."""
    for column in ("original_id", "fresh_id"):
        sql = f"SELECT id FROM captures WHERE {column} IN :ids AND {column} IS NOT NULL"
        ids = ids + tx.column(sql, ids=ids)
    return tx.rows(
        _Lost,
        """SELECT c.id, c.launch_id, c.url_id, c.start, c.size, w.name
           FROM captures c LEFT JOIN warcs w ON w.id = c.warc_id WHERE c.id IN :ids""",
        ids=ids,
    )


def _withdraw(tx: Tx, lost: Sequence[_Lost], reason: str) -> None:
    """Unindexes lost captures. Their rows stay in the crawl log, like those of URLs that left no record."""
    ids = [each.id for each in lost]
    by_launch = defaultdict(list)
    for each in lost:
        by_launch[each.launch_id].append(each)
    for launch in launches.load(tx, by_launch).values():
        # This comes first: the tallies subtract a URL only while its capture has a record.
        _fetch_again(tx, launch, by_launch[launch.id], reason)
        _render_again(tx, launch, [each.id for each in by_launch[launch.id]])
    tx.each(
        "DELETE FROM cdx WHERE filename = :name AND start = :start",
        [{"name": each.name, "start": each.start} for each in lost if each.name],
    )
    tx.run("DELETE FROM parses WHERE capture_id IN :ids", ids=ids)
    tx.run(
        f"""UPDATE captures SET warc_id = NULL, original_id = NULL, fresh_id = NULL, reusable = FALSE,
                   to_extract = FALSE, to_index = FALSE,
                   notes = CASE notes WHEN '' THEN '' ELSE notes || ',' END || '{LOST_NOTE}'
            WHERE id IN :ids""",
        ids=ids,
    )


def _fetch_again(tx: Tx, launch: launches.Launch, lost: Sequence[_Lost], reason: str) -> None:
    sizes: dict[int | None, int] = {each.id: each.size or 0 for each in lost}
    named = urls_where(tx, "id IN :ids", ids=[each.url_id for each in lost if each.url_id])
    urls = [url for url in named if url.capture_id in sizes]
    tx.run("UPDATE urls SET capture_id = NULL WHERE id IN :ids", ids=[url.id for url in urls])
    rows, items, size = [], Counter[int](), Counter[int]()
    for url in urls:
        if url.state in ("fetched", "skipped"):
            extra = read_extra(url.extra)
            extra.repeats += 1
            goes_on = launch.ended_at is None and extra.repeats <= MAX_REPEATS
            rows.append(
                {"id": url.id, "state": "queued" if goes_on else "failed", "extra": write_extra(extra)}
            )
            if goes_on and url.state == "fetched" and url.tier != ROBOTS_TIER:
                items[url.seed_id] += 1
                size[url.seed_id] += sizes[url.capture_id]
    tx.each(
        f"""UPDATE urls SET state = :state, status = {INTERNAL_ERROR}, cause = 'record_lost', reason = :reason,
                   tries = 0, extra = :extra WHERE id = :id""",
        [row | {"reason": reason} for row in rows],
    )
    if launch.ended_at is None:
        _refund(tx, launch.id, items, size)
        leave_the_rest(tx, {url.seed_id for url in urls})
        origins.wake(tx, {url.origin_id for url in urls})


def _refund(tx: Tx, launch_id: int, items: Counter[int], size: Counter[int]) -> None:
    """Gives back the budget that lost captures used, and restarts the seeds that had run out."""
    refund(tx, launch_id, items, size)
    if stopped := tx.column("SELECT id FROM seeds WHERE id IN :ids AND stopped_by IS NOT NULL", ids=items):
        reweigh_launch(tx, launch_id)
        restart(tx, launches.get(tx, launch_id), stopped)


def _render_again(tx: Tx, launch: launches.Launch, ids: Collection[int]) -> None:
    """Forgets the render of a lost page, and requeues a render that has lost only its own records."""
    tx.run("DELETE FROM renders WHERE capture_id IN :ids", ids=ids)
    origin_ids = tx.column(
        """UPDATE renders SET state = :state, cause = :cause, reason = :reason, tries = 0,
                  screenshot_id = NULL, thumbnail_id = NULL, dom_id = NULL, text_id = NULL
           WHERE launch_id = :launch
           AND (screenshot_id IN :ids OR thumbnail_id IN :ids OR dom_id IN :ids OR text_id IN :ids)
           RETURNING origin_id""",
        launch=launch.id,
        ids=ids,
        state="failed" if launch.ended_at else "queued",
        cause="render_failed" if launch.ended_at else None,
        reason="its records were lost" if launch.ended_at else None,
    )
    if launch.ended_at is None:
        call_for_browser(tx, origin_ids)
