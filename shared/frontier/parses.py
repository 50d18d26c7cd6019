"""Pages that wait for a spider.

A row is `pending` until its items are published, and then `done`, or `parked` with its message.
A pending row with a reason has failed, and waits only to be parked.
A user's spider comes before the extractor, which then follows the links that the spider chose.
"""

from collections.abc import Collection, Sequence

from msgspec import Struct

from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier import senders
from hirsel.shared.frontier.captures import CaptureRow
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.db.database import FRONTIER, Tx
from hirsel.shared.runtime.spider_kinds import LINK, has_items, is_page

# A deleted job's rows go in batches, so a spider may still come upon them.
_HAS_JOB = "EXISTS (SELECT 1 FROM launches WHERE id = p.launch_id)"


class Parse(Struct):
    capture_id: int
    waited: float
    failure: str | None


class Parsed(Struct):
    """What a user's spider yielded for one page."""

    items: list[bytes] = []  # JSON objects
    links: list[str] = []


def expect(tx: Tx, fetched: Sequence[tuple[int, CaptureRow]]) -> dict[str, list[int]]:
    """Takes new captures with their ids, and returns the ids for each spider.

    Those that the extractor must not see yet have `to_extract` cleared.
    """
    owners = launches.load(tx, {capture.launch_id for _, capture in fetched}) if fetched else {}
    wanted = {launch.id for launch in owners.values() if has_items(launch.settings)}
    pages = {number: each for number, each in fetched if each.launch_id in wanted and is_page(each.path)}
    if not pages:
        return {}
    by_spider: dict[str, list[int]] = {}
    rows, held_back = [], []
    for number, sender in senders.of_captures(tx, pages).items():
        page = pages[number]
        if sender.spider != LINK:
            if page.record and page.record.redirect:
                continue
            page.to_extract = False
            held_back.append(number)
        by_spider.setdefault(sender.spider, []).append(number)
        rows.append({"id": number, "launch": page.launch_id, "spider": sender.spider, "now": tx.now})
    tx.each(
        """INSERT INTO parses (capture_id, launch_id, spider, state, issued_at)
           VALUES (:id, :launch, :spider, 'pending', :now)""",
        rows,
    )
    tx.run("UPDATE captures SET to_extract = FALSE WHERE id IN :ids", ids=held_back)
    return by_spider


def begin(tx: Tx, spider: str, capture_ids: Collection[int], seconds: float) -> list[Parse]:
    """The parses still to do, including requeued parked ones. They are not reissued for `seconds`."""
    tx.run(
        "UPDATE parses SET issued_at = :until WHERE capture_id IN :ids AND state = 'pending'",
        ids=capture_ids,
        until=tx.now + seconds,
    )
    rows = tx.all(
        f"""SELECT p.capture_id, :now - c.logged_at, CASE WHEN p.state = 'pending' THEN p.reason END
           FROM parses p JOIN captures c ON c.id = p.capture_id
           WHERE p.capture_id IN :ids AND p.spider = :spider AND p.state <> 'done' AND {_HAS_JOB}
           ORDER BY p.capture_id""",
        ids=capture_ids,
        spider=spider,
        now=tx.now,
    )
    return [Parse(*row) for row in rows]


def close(tx: Tx, results: dict[int, Parsed]) -> list[int]:
    """Returns the captures that are now ready for the extractor."""
    tx.run(
        """UPDATE urls SET cause = NULL, reason = NULL WHERE cause = 'spider_failed' AND id IN (
               SELECT c.url_id FROM parses p JOIN captures c ON c.id = p.capture_id
               WHERE p.capture_id IN :ids AND p.reason IS NOT NULL)""",
        ids=results,
    )
    closed = [
        capture_id
        for capture_id, parsed in results.items()
        if tx.run(
            """UPDATE parses SET state = 'done', reason = NULL, items = :items, links = :links
               WHERE capture_id = :id AND state <> 'done'""",
            id=capture_id,
            items=b"\n".join(parsed.items).decode() or None,
            links="\n".join(parsed.links) or None,
        )
    ]
    return _pass_on(tx, closed)


def fail(tx: Tx, capture_id: int, reason: str) -> None:
    tx.run(
        """UPDATE parses SET state = 'pending', reason = :reason, issued_at = :now
           WHERE capture_id = :id AND state <> 'done'""",
        id=capture_id,
        reason=storable(reason),
        now=tx.now,
    )


def park(tx: Tx, capture_ids: Collection[int], reason: str) -> list[int]:
    """Parks failed parses. Returns their captures for the extractor, as the subresources are still wanted."""
    parked = tx.column(
        """UPDATE parses SET state = 'parked', reason = :reason
           WHERE capture_id IN :ids AND state = 'pending' RETURNING capture_id""",
        ids=capture_ids,
        reason=storable(reason),
    )
    tx.run(
        """UPDATE urls SET cause = 'spider_failed', reason = :reason
           WHERE reason IS NULL AND id IN (SELECT url_id FROM captures WHERE id IN :ids)""",
        ids=parked,
        reason=storable(f"its spider failed: {reason}"),
    )
    return _pass_on(tx, parked)


def _pass_on(tx: Tx, capture_ids: Collection[int]) -> list[int]:
    tx.ring(FRONTIER)
    return tx.column(
        f"""UPDATE captures SET to_extract = TRUE, issued_at = :now
           WHERE id IN (SELECT capture_id FROM parses p WHERE capture_id IN :ids AND spider <> :link AND {_HAS_JOB})
           RETURNING id""",
        ids=capture_ids,
        link=LINK,
        now=tx.now,
    )


def overdue(tx: Tx, spider: str, seconds: float) -> list[int]:
    return tx.column(
        "SELECT capture_id FROM parses WHERE state = 'pending' AND spider = :spider AND issued_at < :since LIMIT 10000",
        spider=spider,
        since=tx.now - seconds,
    )


def mark_issued(tx: Tx, capture_ids: Collection[int]) -> None:
    tx.run("UPDATE parses SET issued_at = :now WHERE capture_id IN :ids", ids=capture_ids, now=tx.now)


def count_parked(tx: Tx, launch_id: int) -> dict[str, int]:
    """The number of parked parses, by spider."""
    sql = "SELECT spider, count(*) FROM parses WHERE launch_id = :id AND state = 'parked' GROUP BY spider"
    return dict(tx.all(sql, id=launch_id))


def stored_items(tx: Tx, capture_id: int) -> list[bytes]:
    stored = tx.value("SELECT items FROM parses WHERE capture_id = :id", id=capture_id)
    return stored.encode().split(b"\n") if stored else []


def chosen_links(tx: Tx, capture_ids: Collection[int]) -> dict[tuple[int, str], list[str]]:
    """The links that spiders yielded, by capture and spider."""
    rows = tx.all(
        "SELECT capture_id, spider, links FROM parses WHERE capture_id IN :ids AND links IS NOT NULL",
        ids=capture_ids,
    )
    return {(row.capture_id, row.spider): row.links.split("\n") for row in rows}
