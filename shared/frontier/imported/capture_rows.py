"""Gives imported captures the rows that a crawl would have given them. Adding one twice changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

import msgspec
from msgspec import structs

from hirsel.shared.archive.cdx import store
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import pruned
from hirsel.shared.frontier.captures import OF_URL, of_url
from hirsel.shared.frontier.imported import url_rows
from hirsel.shared.frontier.imported.model import ImportedCapture
from hirsel.shared.frontier.imported.originals import give_originals, lacks_original
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import Tx

AT_ONCE = 500

Place = tuple[int, int]  # a WARC's id, and an offset in it

read_waiting = msgspec.json.Decoder(ImportedCapture).decode

# What a browser's record of a page has before the page's URL, and its column in `renders`.
_RENDERED = {
    "screenshot:": "screenshot_id",
    "thumbnail:": "thumbnail_id",
    "urn:thumbnail:": "thumbnail_id",
    "urn:dom:": "dom_id",
    "urn:text:": "text_id",
    "urn:textFinal:": "text_id",
}


def add(tx: Tx, launch_id: int, batch: Sequence[ImportedCapture], *, to_index: bool) -> int:
    """Adds the captures, and returns how many. A revisit that has no original yet is set aside.

    With `to_index`, the indexer gets them too, for an outside index.
    """
    taken = tx.all(
        "SELECT warc_id, start FROM captures WHERE warc_id IN :ids AND warc_id IS NOT NULL AND start IN :starts",
        ids={each.record.warc_id for each in batch},
        starts=[each.record.start for each in batch],
    )
    places = set(map(tuple, taken))
    batch = [each for each in batch if _place(each) not in places]
    give_originals(tx, batch)
    first = [each for each in batch if not lacks_original(each)]
    _insert(tx, launch_id, first, to_index)
    # The original of one of the others may have been among those.
    rest = [each for each in batch if lacks_original(each)]
    give_originals(tx, rest if first else [])
    second = [each for each in rest if not lacks_original(each)]
    _insert(tx, launch_id, second, to_index)
    _set_aside(tx, launch_id, list(filter(lacks_original, rest)))
    return len(first) + len(second)


def retry_waiting(tx: Tx, after: Place, *, to_index: bool) -> tuple[Place | None, Counter[int]]:
    """Adds some of the revisits whose originals have come. Returns where to go on from, and counts by launch."""
    rows = tx.all(
        """SELECT warc_id, start, launch_id, capture FROM waiting_revisits
           WHERE (warc_id, start) > (:warc, :start) ORDER BY warc_id, start LIMIT :most""",
        warc=after[0],
        start=after[1],
        most=AT_ONCE,
    )
    revisits = [read_waiting(row.capture) for row in rows]
    give_originals(tx, revisits)
    ready = defaultdict(list)
    for row, revisit in zip(rows, revisits, strict=True):
        if not lacks_original(revisit):
            ready[row.launch_id].append(revisit)
    for launch_id, found in ready.items():
        _insert(tx, launch_id, found, to_index)
        tx.run("UPDATE launches SET logged = FALSE WHERE id = :id", id=launch_id)
    onward = (rows[-1].warc_id, rows[-1].start) if len(rows) == AT_ONCE else None
    return onward, Counter({launch_id: len(found) for launch_id, found in ready.items()})


def note_late_originals(tx: Tx, launch_id: int, revisits: int) -> None:
    change_log.record(
        tx, launch_id, "import", f"A later import had the originals of {counted(revisits, 'revisit')}."
    )


def _place(capture: ImportedCapture) -> tuple[int | None, int | None]:
    return capture.record.warc_id, capture.record.start


def _set_aside(tx: Tx, launch_id: int, revisits: Sequence[ImportedCapture]) -> None:
    rows = [
        {
            "warc_id": each.record.warc_id,
            "start": each.record.start,
            "launch_id": launch_id,
            "seed_id": each.seed_id,
            "url_key": hash64(each.url),
            "capture": to_json(each),
        }
        for each in revisits
    ]
    tx.insert_new("waiting_revisits", rows)
    url_rows.rows_for(tx, launch_id, revisits)


def _insert(tx: Tx, launch_id: int, batch: Sequence[ImportedCapture], to_index: bool) -> None:
    if not batch:
        return
    urls = [None] * len(batch) if pruned.is_pruned(tx, launch_id) else url_rows.rows_for(tx, launch_id, batch)
    rows = [
        structs.asdict(each.record)
        | {
            "launch_id": launch_id,
            "seed_id": each.seed_id,
            "url_id": url and url.id,
            "url_key": hash64(each.url),
            "url": each.url,
            "path": each.path,
            "via": each.via,
            "logged_at": min(datetime.fromisoformat(each.record.date or "").timestamp(), tx.now),
            "status": each.status,
            "notes": each.notes,
            "kind": each.kind,
            "title": each.title,
            "to_index": to_index,
            "issued_at": tx.now,
            "request_start": each.request_start,
            "request_length": each.request_length,
        }
        for each, url in zip(batch, urls, strict=True)
    ]
    ids = tx.insert("captures", rows)
    store.add(tx, [each.line for each in batch])
    url_rows.point_at(tx, zip(urls, batch, ids, strict=True))
    tx.each(
        "DELETE FROM waiting_revisits WHERE warc_id = :warc AND start = :start",
        [{"warc": each.record.warc_id, "start": each.record.start} for each in batch if each.reference],
    )
    _count(tx, launch_id, [each for each in batch if url_rows.is_web_address(each.url)])
    for each, capture_id in zip(batch, ids, strict=True):
        if prefix := next(filter(each.url.startswith, _RENDERED), None):
            _note_render(tx, launch_id, each.url.removeprefix(prefix), _RENDERED[prefix], capture_id)


def _count(tx: Tx, launch_id: int, batch: Sequence[ImportedCapture]) -> None:
    items, sizes = Counter(each.seed_id for each in batch), Counter[int]()
    for each in batch:
        sizes[each.seed_id] += each.record.size or 0
    more = "items = items + :items, bytes = bytes + :bytes WHERE id = :id"
    tx.each(f"UPDATE seeds SET {more}", [{"id": n, "items": items[n], "bytes": sizes[n]} for n in items])
    tx.run(f"UPDATE launches SET {more}", id=launch_id, items=items.total(), bytes=sizes.total())


def _note_render(tx: Tx, launch_id: int, page_url: str, column: str, capture_id: int) -> None:
    """Ties a picture or a text to the last capture of its page before it."""
    page = tx.one(
        f"""SELECT c.id AS capture_id, c.seed_id, c.url_id, u.origin_id, c.url, c.title
           FROM captures c JOIN urls u ON u.id = c.url_id
           WHERE {OF_URL} AND c.launch_id + 0 = :launch AND c.id < :id
           ORDER BY c.id DESC LIMIT 1""",
        **of_url(page_url),
        launch=launch_id,
        id=capture_id,
    )
    if page:
        row = {"launch_id": launch_id, "lot": 0, "priority": 0, "state": "rendered", "why": "imported"}
        update = f"(capture_id) DO UPDATE SET {column} = excluded.{column}"
        tx.insert_new("renders", [row | page._asdict() | {column: capture_id}], update)
