"""The rows of comparisons. They are derived from the captures, so any of them may be deleted and made again."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from hirsel.shared.base.errors import Conflict
from hirsel.shared.base.stored_text import storable
from hirsel.shared.curation.changes.answers import ROWS_AT_ONCE, LaunchLog
from hirsel.shared.curation.changes.model import ComparisonResult, PageFate, PageFinding
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.runtime.db.database import Database, Tx

RULES_VERSION = 1  # raise it when the rules change, so that stored comparisons are made again
CLAIM = 120.0  # seconds without progress, after which a comparison is taken to have been killed
KEPT_FOR_EACH_JOB = 10

# A page's `fate` is one of these until it is known.
UNREAD, IN_DOUBT = "unread", "in doubt"

read_finding = msgspec.json.Decoder(PageFinding).decode


class LaunchPair:
    """Two launches of a job, as they are at one moment."""

    def __init__(self, tx: Tx, earlier: Launch, later: Launch) -> None:
        self.earlier, self.later = LaunchLog(tx, earlier), LaunchLog(tx, later)
        self.stamp = to_json(
            [RULES_VERSION, earlier.ended_at, self.earlier.last, later.ended_at, self.later.last]
        )
        self.ids = {"launch": later.id, "earlier": earlier.id}
        self.is_unfinished = earlier.ended_at is None or later.ended_at is None


class ComparisonRow(NamedTuple):
    id: int
    stamp: str
    seen_at: float
    pages_done: int
    pages_to_do: int
    stored_result: str | None

    @property
    def result(self) -> ComparisonResult:
        return msgspec.json.decode(self.stored_result or "", type=ComparisonResult)


class PageRow(NamedTuple):
    id: int
    key: str
    url: str
    before_id: int | None
    after_id: int | None
    fate: str
    title: str | None
    finding: str | None


PAGE_COLUMNS = ", ".join(PageRow._fields)


def comparisons_of(tx: Tx, pair: LaunchPair) -> list[ComparisonRow]:
    """Those that are finished or being made, newest first."""
    return tx.rows(
        ComparisonRow,
        """SELECT id, stamp, seen_at, pages_done, pages_to_do, result AS stored_result FROM comparisons
           WHERE launch_id = :launch AND earlier_id = :earlier AND (result IS NOT NULL OR seen_at > :alive)
           ORDER BY id DESC""",
        alive=tx.now - CLAIM,
        **pair.ids,
    )


def begin(tx: Tx, pair: LaunchPair) -> int:
    if not tx.value("SELECT 1 FROM launches WHERE id = :id", id=pair.later.launch.id):
        raise Conflict("The job has been deleted.")
    row = {"launch_id": pair.ids["launch"], "earlier_id": pair.ids["earlier"], "stamp": pair.stamp}
    return tx.insert("comparisons", [row | {"started_at": tx.now, "seen_at": tx.now}])[0]


def note_progress(tx: Tx, comparison_id: int, *, done: int = 0, to_do: int = 0) -> None:
    """Every write begins with this, so that no rows are added to a comparison that has been deleted."""
    sql = """UPDATE comparisons SET seen_at = :now, pages_done = pages_done + :done, pages_to_do = pages_to_do + :to_do
             WHERE id = :id AND seen_at > 0"""
    if not tx.run(sql, id=comparison_id, now=tx.now, done=done, to_do=to_do):
        raise Conflict("The run was pruned or deleted while it was being compared. Ask again.")


def finish(tx: Tx, comparison_id: int, result: ComparisonResult) -> None:
    note_progress(tx, comparison_id)
    tx.run("UPDATE comparisons SET result = :result WHERE id = :id", id=comparison_id, result=to_json(result))


def abandon(tx: Tx, ids: Collection[int]) -> None:
    tx.run("UPDATE comparisons SET result = NULL, seen_at = 0 WHERE id IN :ids", ids=ids)


def drop_old(db: Database, job_id: str) -> None:
    """Deletes the job's comparisons that were killed or have been made again, and all but its latest few.

    One that was finished only just now stays, since its maker may still be listing it.
    """
    with db.write(durable=False) as tx:
        rows = tx.all(
            """SELECT c.id, c.launch_id, c.earlier_id, c.result IS NOT NULL AS is_done, c.seen_at
               FROM launches l JOIN comparisons c ON c.launch_id = l.id WHERE l.job_id = :job ORDER BY c.id""",
            job=job_id,
        )
        latest = {(row.launch_id, row.earlier_id): row.id for row in rows if row.is_done}
        kept = sorted(latest.values())[-KEPT_FOR_EACH_JOB:]
        old = [row.id for row in rows if row.id not in kept and row.seen_at <= tx.now - CLAIM]
        abandon(tx, old)
    some = f"SELECT id FROM compared_pages WHERE comparison_id IN :ids LIMIT {ROWS_AT_ONCE}"
    while old:
        with db.write(durable=False) as tx:
            if not tx.run(f"DELETE FROM compared_pages WHERE id IN ({some})", ids=old):
                tx.run("DELETE FROM comparisons WHERE id IN :ids", ids=old)
                return


def pages_by_key(tx: Tx, comparison_id: int, keys: Collection[str]) -> dict[str, PageRow]:
    sql = f"SELECT {PAGE_COLUMNS} FROM compared_pages WHERE comparison_id = :id AND key IN :keys"
    return {row.key: row for row in tx.rows(PageRow, sql, id=comparison_id, keys=keys)}


def pages_with(tx: Tx, comparison_id: int, fate: str, after: int, most: int = ROWS_AT_ONCE) -> list[PageRow]:
    sql = f"""SELECT {PAGE_COLUMNS} FROM compared_pages WHERE comparison_id = :id AND fate = :fate AND id > :after
              ORDER BY id LIMIT :most"""
    return tx.rows(PageRow, sql, id=comparison_id, fate=fate, after=after, most=most)


def save_pairs(tx: Tx, comparison_id: int, launch_id: int, rows: Sequence[PageRow]) -> None:
    shared = {"launch_id": launch_id, "comparison_id": comparison_id, "fate": UNREAD}
    own = ("key", "url", "before_id", "after_id")
    tx.insert_new(
        "compared_pages",
        [shared | {name: getattr(row, name) for name in own} for row in rows],
        "(comparison_id, key) DO UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in own[1:]),
    )


def judged(row: PageRow, fate: PageFate | str, finding: PageFinding, title: str | None = None) -> PageRow:
    return row._replace(fate=fate, finding=to_json(finding), title=storable(title) or row.title)


def save_fates(tx: Tx, rows: Sequence[PageRow]) -> None:
    names = ("before_id", "fate", "title", "finding")
    changes = ", ".join(f"{name} = :{name}" for name in names)
    tx.update(
        "compared_pages", changes, [{name: getattr(row, name) for name in ("id", *names)} for row in rows]
    )
