"""Counts of fetches: by outcome for the installation, and over time for each launch.

The server derives them from the captures' timestamps, so they cost a crawl nothing and are right
however late they are counted.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any

from msgspec import Struct

from hirsel.shared.frontier.captures import IMPORTED_NOTE
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.heartbeats.registry import moment

STEP = 5  # seconds
MOST_STEPS = 720  # kept for each launch
OUTCOMES = ("2xx", "3xx", "4xx", "5xx", "failed", "refused")
ERRORS = ("4xx", "5xx", "failed")
_AT_ONCE = 10_000  # captures. A request may wait for one such step


class Rates(Struct, frozen=True):
    items_per_second: float = 0.0
    bytes_per_second: float = 0.0
    errors_per_second: float = 0.0


class Point(Struct, frozen=True):
    at: datetime
    items_per_second: float
    bytes_per_second: float
    errors_per_second: float


def outcome_of(status: int) -> str:
    """Classifies a crawl-log status. Heritrix's codes of -5000 and below mean that a rule refused the URL."""
    if status >= 100:
        return f"{min(max(status // 100, 2), 5)}xx"
    return "refused" if status <= -5000 else "failed"


def catch_up(db: Database) -> bool:
    """Counts the next captures, and says whether more are waiting. Any number of servers may do so."""
    with db.read() as tx:
        done, last = tx.one("SELECT capture_id, (SELECT max(id) FROM captures) AS newest FROM tallied")
        if (last or 0) <= done:
            return False
        upto = min(last, tx.value("SELECT min(id) FROM captures WHERE id > :done", done=done) + _AT_ONCE)
        groups = tx.all(
            """SELECT launch_id, logged_at, status, count(*) AS items, COALESCE(sum(size), 0) AS bytes
               FROM captures WHERE id > :done AND id <= :upto AND notes NOT LIKE :imported
               GROUP BY launch_id, logged_at, status""",
            imported=f"{IMPORTED_NOTE}%",
            done=done,
            upto=upto,
        )
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    steps: defaultdict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for launch_id, logged_at, status, items, size in groups:
        outcome, counts = outcome_of(status), {"items": items, "bytes": int(size)}
        totals[outcome].update(counts)
        if outcome != "refused":
            steps[launch_id, int(logged_at // STEP)].update(counts, errors=items * (outcome in ERRORS))
    with db.write(durable=False) as tx:
        if tx.run("UPDATE tallied SET capture_id = :upto WHERE capture_id = :done", done=done, upto=upto):
            _add(tx, totals, steps)
    return bool(upto < last)


def _add(tx: Tx, totals: dict[str, Counter[str]], steps: dict[tuple[int, int], Counter[str]]) -> None:
    rows: list[dict[str, Any]] = [{"outcome": outcome, **counts} for outcome, counts in totals.items()]
    _add_to(tx, "fetch_totals", "outcome", ("items", "bytes"), rows)
    existing = set(tx.column("SELECT id FROM launches WHERE id IN :ids", ids={launch for launch, _ in steps}))
    keys = sorted(key for key in steps if key[0] in existing)
    rows = [{"launch_id": launch, "step": step, **steps[launch, step]} for launch, step in keys]
    _add_to(tx, "launch_rates", "launch_id, step", ("items", "bytes", "errors"), rows)
    oldest = [{"launch": launch, "oldest": newest - MOST_STEPS} for launch, newest in dict(keys).items()]
    tx.each("DELETE FROM launch_rates WHERE launch_id = :launch AND step < :oldest", oldest)


def _add_to(tx: Tx, table: str, key: str, sums: tuple[str, ...], rows: list[dict[str, Any]]) -> None:
    changes = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in sums)
    tx.insert_new(table, rows, f"({key}) DO UPDATE SET {changes}")


def totals(tx: Tx) -> dict[str, tuple[int, int]]:
    """Fetches and bytes, by outcome."""
    rows = tx.all("SELECT outcome, items, bytes FROM fetch_totals")
    return dict.fromkeys(OUTCOMES, (0, 0)) | {row.outcome: (row.items, row.bytes) for row in rows}


def current(tx: Tx, launches: Collection[Launch]) -> dict[int, Rates]:
    """Each launch's rates over the last five to ten seconds."""
    first = int(tx.now // STEP) - 1
    rows = tx.all(
        """SELECT launch_id, sum(items) AS items, sum(bytes) AS bytes, sum(errors) AS errors FROM launch_rates
           WHERE launch_id IN :ids AND step >= :first GROUP BY launch_id""",
        ids=[launch.id for launch in launches],
        first=first,
    )
    spans = {launch.id: max(1.0, tx.now - max(first * STEP, launch.started_at)) for launch in launches}
    return {row[0]: Rates(*(round(int(count) / spans[row[0]], 2) for count in row[1:])) for row in rows}


def history(tx: Tx, launch: Launch, most: int) -> list[Point]:
    """Oldest first, up to the launch's end or the last whole step."""
    last = int(launch.ended_at // STEP) if launch.ended_at else int(tx.now // STEP) - 1
    first = max(int(launch.started_at // STEP), last - most + 1)
    rows = tx.all(
        "SELECT step, items, bytes, errors FROM launch_rates WHERE launch_id = :id AND step >= :first",
        id=launch.id,
        first=first,
    )
    counts = {row.step: row[1:] for row in rows}
    return [
        Point(moment((step + 1) * STEP), *(count / STEP for count in counts.get(step, (0, 0, 0))))
        for step in range(first, last + 1)
    ]
