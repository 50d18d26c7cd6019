"""Removing the rows of launches that have been deleted.

A launch's own row goes at once, and with it whatever an agent could find without that row. The rest is then out of
everyone's sight, and goes in batches. `deleted_launches` lists the launch until it has, so a kill leaves no rows.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from hirsel.shared.frontier import origins
from hirsel.shared.frontier.launch import memberships
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import FRONTIER, Database, Tx

# For each table: which of its rows go at once.
_AT_ONCE = {
    "imported_files": "TRUE",
    "prunings": "TRUE",
    "launch_checks": "TRUE",
    "judged_launches": "TRUE",
    "owed_notices": "TRUE",
    "comparisons": "TRUE",
    "qa_runs": "TRUE",
    "host_counts": "TRUE",
    "blocks": "TRUE",
    "inputs": "TRUE",
    "origins": "state <> 'idle'",
}
# For each table, in order: its key. An agent could still come upon the first few.
_FIRST = {
    "profiles": "id",  # without one, a seed cannot be loaded
    "renders": "id",
    "parses": "capture_id",
    "crawl_requests": "seed_id",
    "waiting_revisits": "warc_id, start",
    "sessions": "launch_id, site",
}
# These go seed by seed, since that is nearly the order of their tables' pages.
_OF_SEEDS = {
    "urls": "id",
    # After urls, whose deletion updates it.
    "url_tallies": "seed_id, origin_id, state, status, is_page, launch_id, cause, role",
    "refusals": "seed_id, rule",
    "refusal_runs": "seed_id",
}
_LAST = {
    **{table: _OF_SEEDS[table] for table in ("urls", "url_tallies")},  # any that had no seed
    "cookies": "launch_id, domain, key",
    "seed_batches": "id",
    "sweeps": "id",
    "answer_tallies": "launch_id, origin_id, status, mime, is_content",
    "pruned_urls": "launch_id, key",
    "compared_pages": "id",
    "launch_rates": "launch_id, step",
    "seed_checks": "launch_id, seed_id",
    "domain_pages": "launch_id, domain",
    "videos": "launch_id, key",
    "viewer_parts": "launch_id, seed_id, capture_id",
    "tile_spellings": "launch_id, origin, spelling",
    "qa_pages": "id",
    "refusal_groups": "id",
    "omissions": "url_id, cause",
    "templates": "launch_id, key",
    "families": "launch_id, family, seed_id",
    "branches": "launch_id, seed_id, family",
    "stopped_pages": "launch_id, url_id, family",
    "blocked_links": "launch_id, key",
    "shared_urls": "url_id, seed_id",
    "changes": "id",
    "domains": "launch_id, domain",
    "hosts": "launch_id, host",
    "origins": "id",
    "login_sites": "launch_id, site",
}


def delete(tx: Tx, job_id: str, ids: Sequence[int]) -> "RowRemoval":
    """Deletes the launches and a first batch of their rows. Returns what removes the rest."""
    tokens = tx.column(
        "SELECT DISTINCT token FROM origins WHERE launch_id IN :ids AND state = 'ready'", ids=ids
    )
    lent = tx.column("DELETE FROM leases WHERE launch_id IN :ids RETURNING token", ids=ids)
    tx.each("UPDATE tokens SET lent = lent - 1 WHERE name = :name", [{"name": token} for token in lent])
    for table, which in _AT_ONCE.items():
        tx.run(f"DELETE FROM {table} WHERE launch_id IN :ids AND {which}", ids=ids)
    origins.recount_demand(tx, tokens)
    tx.run("UPDATE captures SET to_extract = FALSE WHERE launch_id IN :ids AND to_extract", ids=ids)
    tx.run("DELETE FROM launches WHERE id IN :ids", ids=ids)
    tx.insert_new(
        "deleted_launches", [{"launch_id": each, "job_id": job_id, "due_at": tx.now} for each in ids]
    )
    removal = RowRemoval(ids, keeps_agents_off=True)
    removal.remove_batch(tx)
    return removal


def hand_over(tx: Tx, ids: Sequence[int]) -> None:
    """Leaves the rest to the rate-limiter."""
    tx.run("UPDATE deleted_launches SET due_at = :now WHERE launch_id IN :ids", ids=ids, now=tx.now)
    tx.ring(FRONTIER)


def due(tx: Tx) -> list[int]:
    """The deleted launches with rows that no command is removing."""
    return tx.column("SELECT launch_id FROM deleted_launches WHERE due_at <= :now", now=tx.now)


class RowRemoval:
    """After an error, make a new one: this one would not repeat the batch that was rolled back."""

    def __init__(self, launch_ids: Sequence[int], *, keeps_agents_off: bool = False) -> None:
        self._ids, self._keeps_agents_off = launch_ids, keeps_agents_off
        self._last_captures = dict.fromkeys(launch_ids, 0)
        # Each deals with up to so many rows, and says how many. It is done when that is fewer.
        self._parts: deque[Callable[[Tx, int], int]] = deque(
            [
                *(partial(self._remove_from, *each) for each in _FIRST.items()),
                *(partial(self._remove_seeds, each) for each in launch_ids),
                *(partial(self._remove_from, *each) for each in _LAST.items()),
                *(partial(self._remove_members, table) for table in memberships.OF_SEEDS),
                *(partial(self._remove_log_lines, each) for each in launch_ids),
            ]
        )

    def steps(self, db: Database) -> Iterator[None]:
        """Yields after each batch."""
        while self._parts:
            with batches.write(db) as tx:
                self.remove_batch(tx)
            if self._parts:
                yield

    def remove_batch(self, tx: Tx) -> None:
        room = batches.AT_ONCE
        while self._parts and (room := room - self._parts[0](tx, room)) > 0:
            self._parts.popleft()
        if not self._parts:
            tx.run("DELETE FROM deleted_launches WHERE launch_id IN :ids", ids=self._ids)
        elif self._keeps_agents_off:
            sql = "UPDATE deleted_launches SET due_at = :due WHERE launch_id IN :ids"
            tx.run(sql, ids=self._ids, due=tx.now + batches.HOLD)

    def _remove_from(self, table: str, key: str, tx: Tx, most: int) -> int:
        return batches.delete_some(tx, table, key, "launch_id IN :ids", most, ids=self._ids)

    def _remove_members(self, table: str, tx: Tx, most: int) -> int:
        job_id = tx.value("SELECT job_id FROM deleted_launches WHERE launch_id IN :ids", ids=self._ids)
        key, where = memberships.OF_SEEDS[table], memberships.OF_DELETED_JOB
        return batches.delete_some(tx, table, key, where, most, job=job_id or "")

    def _remove_seeds(self, launch_id: int, tx: Tx, most: int) -> int:
        sql, room = "SELECT id FROM seeds WHERE launch_id = :id ORDER BY id LIMIT :most", most
        while room and (ids := tx.column(sql, id=launch_id, most=most // 8 + 1)):
            for table, key in _OF_SEEDS.items():
                room -= batches.delete_some(tx, table, key, "seed_id IN :ids", room, ids=ids)
            room -= batches.delete_some(tx, "seeds", "id", "id IN :ids", room, ids=ids)
        return most - room

    def _remove_log_lines(self, launch_id: int, tx: Tx, most: int) -> int:
        """Removes the captures that have no record. Those that have one stay with their WARC."""
        rows = tx.all(
            "SELECT id, warc_id FROM captures WHERE launch_id = :id AND id > :last ORDER BY id LIMIT :most",
            id=launch_id,
            last=self._last_captures[launch_id],
            most=most,
        )
        if rows:
            tx.run("DELETE FROM captures WHERE id IN :ids", ids=[r.id for r in rows if r.warc_id is None])
            self._last_captures[launch_id] = rows[-1].id
        return len(rows)
