"""The catalogue: one row for each document's URL, whatever its scheme.

A document is `waiting` until it can be replayed. It is then `catalogued`, or with a W3ACT `unposted` and
then `posted`. It may instead end as `unmatched` (no target), `refused` (by W3ACT), `missing` or `parked`.
"""

from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier.seed_checks import OVERDUE, pause_after
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.frontier.urls import wide_hash
from hirsel.shared.rules.document_facts import Facts
from hirsel.shared.rules.document_kinds import without_scheme
from hirsel.shared.runtime.db.database import Database, Tx

SETBACKS = ("unmatched", "refused", "missing", "parked")
STATES = ("waiting", "catalogued", "unposted", "posted", *SETBACKS)
CLAIM_SECONDS = 60.0

_SELECT = "SELECT id, sighting, job_id, state, reason, facts, target_id, found_at, due_at FROM documents"


class Sighting(Struct, frozen=True, omit_defaults=True):
    """A capture of a document. It has all that the catalogue needs, which outlives the job."""

    url: str
    timestamp: str
    landing_url: str
    size: int
    media_type: str | None = None
    source: str | None = None
    redirected_from: tuple[str, ...] = ()
    # The rest are known only for Hirsel's own captures.
    capture_id: int | None = None
    landing_capture_id: int | None = None
    crawled_for: int | None = None


class DocumentRow(Struct, frozen=True):
    id: int
    sighting: Sighting
    job_id: str | None
    state: str
    reason: str | None
    facts: Facts | None
    target_id: int | None
    found_at: float
    due_at: float | None


def add(tx: Tx, sighting: Sighting, job_id: str | None = None) -> list[int]:
    """Adds a document, and returns its id if it needs work. A new capture retries a document that had failed."""
    return tx.column(
        """INSERT INTO documents (key, sighting, job_id, state, found_at, due_at, issued_at)
           VALUES (:key, :sighting, :job, 'waiting', :now, :now, :now)
           ON CONFLICT (key) DO UPDATE SET sighting = :sighting, job_id = :job, state = 'waiting',
               reason = NULL, facts = NULL, target_id = NULL, refused_at = NULL,
               found_at = :now, due_at = :now, issued_at = :now
           WHERE documents.state IN :stuck AND documents.reason IS NOT NULL
             AND documents.sighting <> :sighting
           RETURNING id""",
        key=wide_hash(without_scheme(sighting.url)),
        sighting=to_json(sighting),
        job=job_id,
        now=tx.now,
        stuck=("waiting", *SETBACKS),
    )


def load(tx: Tx, ids: Collection[int]) -> list[DocumentRow]:
    return [_entry(row) for row in tx.all(f"{_SELECT} WHERE id IN :ids ORDER BY id", ids=ids)]


def entries(db: Database, job_id: str | None = None, state: str | None = None) -> Iterator[DocumentRow]:
    """In the order found, a page at a time."""
    given = {name: value for name, value in (("job_id", job_id), ("state", state)) if value is not None}
    conditions = "".join(f" AND {name} = :{name}" for name in given)
    after = 0
    while True:
        with db.read() as tx:
            rows = tx.all(
                f"{_SELECT} WHERE id > :after{conditions} ORDER BY id LIMIT 500", after=after, **given
            )
        if not rows:
            return
        yield from map(_entry, rows)
        after = rows[-1].id


def unfinished(tx: Tx, job_id: str) -> list[int]:
    return tx.column("SELECT id FROM documents WHERE due_at IS NOT NULL AND job_id = :job", job=job_id)


def count_since(tx: Tx, job_id: str, since: float) -> int:
    sql = "SELECT count(*) FROM documents WHERE job_id = :job AND found_at >= :since"
    return int(tx.value(sql, job=job_id, since=since))


def due(tx: Tx, *, lost_too: bool) -> list[int]:
    return tx.column(
        """SELECT id FROM documents
           WHERE due_at IS NOT NULL AND due_at <= :now AND COALESCE(issued_at, 0) < :before LIMIT 1000""",
        now=tx.now,
        before=tx.now - OVERDUE if lost_too else 1,
    )


def mark_issued(tx: Tx, ids: Collection[int]) -> None:
    tx.run("UPDATE documents SET issued_at = :now WHERE id IN :ids", ids=ids, now=tx.now)


def describe(tx: Tx, entry: DocumentRow, facts: Facts, *, to_post: bool) -> None:
    tx.run(
        """UPDATE documents SET facts = :facts, state = :state, reason = NULL, due_at = :due
           WHERE id = :id AND facts IS NULL""",
        id=entry.id,
        facts=to_json(facts),
        state="unposted" if to_post else "catalogued",
        due=tx.now if to_post else None,
    )


def claim(tx: Tx, entry: DocumentRow) -> float | None:
    """Claims a document for posting. Returns when the claim expires, or None if it cannot be claimed."""
    until = tx.now + CLAIM_SECONDS
    taken = tx.run(
        """UPDATE documents SET claimed_until = :until, due_at = :until, issued_at = NULL, reason = NULL
           WHERE id = :id AND state = 'unposted' AND claimed_until <= :now""",
        id=entry.id,
        now=tx.now,
        until=until,
    )
    return until if taken else None


def release(
    tx: Tx, entry: DocumentRow, claim: float, reason: str, *, rest: float, held: bool = False
) -> None:
    """Releases the claim after a failed post. If `held`, no worker may retry for `rest` seconds."""
    tx.run(
        """UPDATE documents SET claimed_until = :free, reason = :reason, due_at = :due, issued_at = NULL
           WHERE id = :id AND state = 'unposted' AND claimed_until = :claim""",
        id=entry.id,
        claim=claim,
        reason=storable(reason),
        due=tx.now + rest,
        free=tx.now + rest if held else 0.0,
    )


def note_refusal(tx: Tx, entry: DocumentRow) -> float:
    """Records a refusal by W3ACT. Returns the seconds since its first refusal of this document."""
    sql = "UPDATE documents SET refused_at = COALESCE(refused_at, :now) WHERE id = :id RETURNING refused_at"
    return tx.now - float(tx.value(sql, id=entry.id, now=tx.now))


def postpone(tx: Tx, entry: DocumentRow, reason: str) -> None:
    """A document that another worker is posting is left to that worker."""
    tx.run(
        """UPDATE documents SET reason = :reason, due_at = :due, issued_at = NULL
           WHERE id = :id AND state = :state AND claimed_until <= :now""",
        id=entry.id,
        state=entry.state,
        reason=storable(reason),
        now=tx.now,
        due=tx.now + pause_after(tx.now - entry.found_at),
    )


def close(tx: Tx, entry_id: int, state: str, reason: str, target_id: int | None = None) -> None:
    tx.run(
        """UPDATE documents SET state = :state, reason = :reason, target_id = :target, due_at = NULL,
                  claimed_until = 0
           WHERE id = :id AND due_at IS NOT NULL""",
        id=entry_id,
        state=state,
        reason=storable(reason),
        target=target_id,
    )


def reopen(tx: Tx, ids: Collection[int], states: Collection[str]) -> None:
    """Requeues the documents that are in one of `states`."""
    tx.run(
        """UPDATE documents SET state = CASE WHEN facts IS NULL THEN 'waiting' ELSE 'unposted' END,
                  reason = NULL, refused_at = NULL, due_at = :now, issued_at = NULL
           WHERE id IN :ids AND state IN :states""",
        ids=ids,
        states=states,
        now=tx.now,
    )


def _entry(row: Any) -> DocumentRow:
    sighting = msgspec.json.decode(row.sighting, type=Sighting)
    facts = msgspec.json.decode(row.facts, type=Facts) if row.facts else None
    return DocumentRow(**row._asdict() | {"sighting": sighting, "facts": facts})
