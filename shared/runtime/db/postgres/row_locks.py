"""The locks of one parallel transaction.

It waits for a lock only if that comes later in ORDER than all that it holds, so no two can deadlock. Any other it
takes if it is free, and if not the transaction must be run again exclusively.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from hirsel.shared.runtime.db.drivers import NeedsExclusive
from hirsel.shared.runtime.db.postgres import commit_order
from hirsel.shared.runtime.db.postgres.statements import CLOCK, Statements

ORDER = ("leases", "tokens", "addresses", "budgets", "seeds", "commit order", "launches")
_NAMES = ("addresses", "budgets")  # these have no rows, so their locks are advisory

# The tables that a parallel transaction may write, by the kind of lock that covers their rows.
_COVERED = {
    "tokens": "tokens origins urls renders templates refusal_groups omissions parses",
    "seeds": "seeds families branches stopped_pages refusals refusal_runs viewer_parts",
    "launches": """launches profiles cookies login_sites videos shared_urls blocked_links
                   domains hosts host_counts domain_pages""",
    None: "leases captures warcs cdx agents",  # each writer of these keeps to its own rows
}
_COVER_OF = {table: kind for kind, tables in _COVERED.items() for table in tables.split()}
_WRITE = re.compile(r"\b(INSERT\s+INTO|UPDATE|DELETE\s+FROM)\s+(?!SET\b)(\w+)")

# An upsert that changes nothing locks the tokens that exist. For the others, its new row makes rivals wait.
_UPSERT = """WITH made AS (INSERT INTO tokens (name) SELECT unnest(CAST(:tokens AS text[]))
             ON CONFLICT (name) DO UPDATE SET lent = 0 WHERE FALSE RETURNING name) """


class RowLocks:
    def __init__(self, statements: Statements, now: float) -> None:
        self._statements = statements
        self._held: defaultdict[str, set[Any]] = defaultdict(set)
        self._reached = -1  # the last place in ORDER at which a lock is held
        self._earlier: list[int] = []  # places in the commit order that are still to be waited for
        self.now = now  # when it last got a lock

    def lock(self, wanted: Mapping[str, Collection[Any]]) -> None:
        missing = {kind: keys for kind in wanted if (keys := sorted(set(wanted[kind]) - self._held[kind]))}
        for kind in [kind for kind in missing if ORDER.index(kind) <= self._reached]:
            keys = missing.pop(kind)
            self.try_lock(kind, keys)
            if not self.holds(kind, keys):
                raise NeedsExclusive(f"it cannot wait for more {kind}")
        if missing:
            self._wait_for(missing)

    def holds(self, kind: str, keys: Collection[Any]) -> bool:
        return self._held[kind].issuperset(keys)

    def try_lock(self, kind: str, keys: Collection[Any], *, or_wait: bool = False) -> set[Any]:
        if not (missing := set(keys) - self._held[kind]):
            return set()
        rows = self._statements.run(_trying(kind), {"keys": sorted(missing)})[0]
        busy = {row.key for row in rows if not row.is_held}
        if got := [row.key for row in rows if row.is_held]:
            self._note(kind, got)
            self.now = max(row.now for row in rows)
        elif busy and or_wait and self._reached < 0:
            self._wait_for({kind: [min(busy)]})
            return self.try_lock(kind, busy)
        return busy

    def reserve_captures(self, count: int) -> range:
        """Ids for new captures. The transaction will commit after all those that have lower ones."""
        if self._reached >= ORDER.index("commit order"):
            raise NeedsExclusive("it is too late to number captures")
        ids, self._earlier = commit_order.reserve(self._statements, count)
        self._note("commit order", ())
        return ids

    def before_commit(self) -> None:
        if self._earlier:
            self._wait_for({})

    def check(self, sql: str) -> None:
        """Refuses a statement that writes to a table which no lock that is held can cover."""
        for table, is_insert in _writes_of(sql):
            if is_insert and table == "captures":
                raise NeedsExclusive("it lets the database number captures")
            self.check_table(table)

    def check_table(self, table: str) -> None:
        if table not in _COVER_OF or ((kind := _COVER_OF[table]) and not self._held[kind]):
            raise NeedsExclusive(f"it writes to {table}")

    def _wait_for(self, wanted: dict[str, list[Any]]) -> None:
        if self._earlier:
            wanted, self._earlier = wanted | {"commit order": self._earlier}, []
        named = {kind.replace(" ", "_"): keys for kind, keys in wanted.items()}
        row = self._statements.run(_waiting(frozenset(wanted)), named)[0][0]
        if (
            "tokens" in wanted and row.tokens
        ):  # rivals go on waiting, and a token that is needed is made again
            self._statements.run("DELETE FROM tokens WHERE name IN :names", {"names": row.tokens})
        self.now = row.now
        for kind, keys in wanted.items():
            self._note(kind, keys)

    def _note(self, kind: str, keys: Collection[Any]) -> None:
        self._held[kind].update(keys)
        self._reached = max(self._reached, _place_of(kind))


def _place_of(kind: str) -> int:
    """A kind that is not in ORDER is taken last of all."""
    return ORDER.index(kind) if kind in ORDER else len(ORDER)


@cache
def _waiting(kinds: frozenset[str]) -> str:
    """One statement that waits for all of these kinds. Its columns are worked out from left to right."""
    columns = ", ".join(_wait(kind) for kind in sorted(kinds, key=_place_of))
    return f"{_UPSERT if 'tokens' in kinds else ''}SELECT {columns}, {CLOCK}"


def _wait(kind: str) -> str:
    if kind == "tokens":
        return "ARRAY(SELECT name FROM made) AS tokens"
    if kind == "commit order":
        return commit_order.waiting_for(":commit_order")
    if kind in _NAMES:
        names = f"unnest(CAST(:{kind} AS text[])) AS key"
        return f"(SELECT count(pg_advisory_xact_lock(hashtextextended('{kind} ' || key, 0))) FROM {names})"
    return f"(SELECT count(*) FROM (SELECT FROM {kind} WHERE id IN :{kind} ORDER BY id FOR NO KEY UPDATE) AS held)"


@cache
def _trying(kind: str) -> str:
    if kind in _NAMES:
        return f"""SELECT key, pg_try_advisory_xact_lock(hashtextextended('{kind} ' || key, 0)) AS is_held, {CLOCK}
                   FROM unnest(CAST(:keys AS text[])) AS key"""
    key = "name" if kind == "tokens" else "id"
    rows = f"FROM {kind} WHERE {key} IN :keys"
    return f"""SELECT {key} AS key, {key} IN (SELECT {key} {rows} FOR NO KEY UPDATE SKIP LOCKED) AS is_held, {CLOCK}
               {rows}"""


@cache
def _writes_of(sql: str) -> tuple[tuple[str, bool], ...]:
    return tuple((table, verb.startswith("INSERT")) for verb, table in _WRITE.findall(sql))
