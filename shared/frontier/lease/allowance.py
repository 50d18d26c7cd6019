"""What a launch may still lease. A leased URL counts as spent, so limits hold however many workers there are."""

from collections.abc import Collection
from math import inf
from typing import NamedTuple

from hirsel.shared.frontier import origins, seeds
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.rules.order import ROBOTS_TIER
from hirsel.shared.runtime.db.database import Tx

# A site keeps its claim while it has a lease, and then for long enough to ask for the next.
CLAIM_LINGERS = 1.0
_CLAIMED = """SELECT id FROM seeds WHERE launch_id = :launch AND claimed_until IS NOT NULL AND claimed_until > :now
              UNION SELECT seed_id FROM urls WHERE launch_id = :launch AND state = 'leased'
                    AND (SELECT claimed_until FROM seeds WHERE id = urls.seed_id) IS NOT NULL"""


class QueuedUrl(NamedTuple):
    id: int
    origin_id: int
    seed_id: int
    tier: int
    priority: int
    expiries: int
    path: str
    extra: str | None


class LeaseAllowance:
    def __init__(self, tx: Tx, launch: Launch) -> None:
        self._tx = tx
        self.launch = launch
        self._seeds: dict[int, SeedRow] = {}
        self._seed_room: dict[int, float] = {}
        self._room = self._room_under(launch.settings.job_limits.max_items, "launches", launch.id)
        self._most_sites = launch.settings.max_claimed_sites
        if self._most_sites:
            tx.lock(budgets=[str(launch.id)])
        self._claimed = set(_claimed_sites(tx, launch.id)) if self._most_sites else set()

    def seeds(self, seed_ids: Collection[int]) -> dict[int, SeedRow]:
        if missing := [seed_id for seed_id in seed_ids if seed_id not in self._seeds]:
            for seed in seeds.load(self._tx, missing).values():
                self._seeds[seed.id] = seed
                limit = seed.settings.policy.limits.max_items
                self._seed_room[seed.id] = self._room_under(limit, "seeds", seed.id)
        return self._seeds

    def room_for(self, seed_id: int) -> float:
        self.seeds([seed_id])
        return min(self._room, self._seed_room[seed_id])

    def is_leaving(self, url: QueuedUrl) -> bool:
        """Whether its seed is stopped, and a sweep is about to take it out of the queue."""
        has_sweeps = self.launch.backlog_due_at is not None
        return has_sweeps and bool(self.seeds([url.seed_id])[url.seed_id].stopped_by)

    def take(self, urls: list[QueuedUrl], most: int) -> tuple[list[QueuedUrl], str]:
        """The URLs that fit. If none does, the state in which their origin should wait."""
        chosen: list[QueuedUrl] = []
        waiting_on = "unclaimed"
        for url in urls:
            if len(chosen) == most:
                break
            if self.is_leaving(url):
                waiting_on = "snoozed"
                continue
            if not self._claim(url.seed_id):
                continue
            if url.tier != ROBOTS_TIER:
                if self._room < 1 or self._seed_room[url.seed_id] < 1:
                    waiting_on = "snoozed"  # some of what is leased may yet come back unspent
                    continue
                self._room -= 1
                self._seed_room[url.seed_id] -= 1
            chosen.append(url)
        return chosen, waiting_on

    def _room_under(self, limit: int | None, table: str, row_id: int) -> float:
        if not limit:
            return inf
        self._tx.lock(budgets=[str(self.launch.id)])  # against others who lease
        # One statement, or a URL whose capture was committed between two would count as neither spent nor leased.
        taken: int = self._tx.value(
            f"""SELECT items + (SELECT count(*) FROM urls
                                WHERE launch_id = :launch {"AND seed_id = :id" if table == "seeds" else ""}
                                AND state = 'leased' AND tier <> {ROBOTS_TIER})
                FROM {table} WHERE id = :id""",
            launch=self.launch.id,
            id=row_id,
        )
        return limit - taken

    def _claim(self, seed_id: int) -> bool:
        if not self._most_sites or seed_id in self._claimed:
            return True
        if len(self._claimed) >= self._most_sites:
            return False
        self._claimed.add(seed_id)
        self._tx.lock(seeds=[seed_id])
        until = self._tx.now + CLAIM_LINGERS
        self._tx.run("UPDATE seeds SET claimed_until = :until WHERE id = :id", id=seed_id, until=until)
        return True


def _claimed_sites(tx: Tx, launch_id: int) -> list[int]:
    return tx.column(_CLAIMED, launch=launch_id, now=tx.now)


def wake_unclaimed(tx: Tx) -> None:
    """Gives waiting sites the places that max_claimed_sites has free."""
    for launch in launches.not_ended(tx):
        if launch.state == "running" and (most := launch.settings.max_claimed_sites):
            waiting = tx.column(
                """SELECT id FROM origins WHERE launch_id = :launch AND state = 'unclaimed'
                   ORDER BY served_at, id LIMIT :room""",
                launch=launch.id,
                room=max(0, most - len(_claimed_sites(tx, launch.id))),
            )
            origins.wake(tx, origins.lock_free_ones(tx, waiting))
