"""The agents and the queues between them, as they are now."""

import threading
import time
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.agents import AGENTS
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.heartbeats import registry
from hirsel.shared.runtime.heartbeats.registry import Agent
from hirsel.shared.runtime.messages import CAPTURES_TO_EXTRACT, LEASES_TO_FETCH, URIS_TO_INDEX
from hirsel.shared.runtime.queues import QueueDepth
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.spider_kinds import all_queues

_COUNTS_LAST = 0.9  # seconds
_MOST_LOOKED_AT = 5000


class AgentKind(Struct, frozen=True):
    name: str
    alive: int
    cpu: float
    memory: int
    reads: list[str]
    writes: list[str]


class QueueState(Struct, frozen=True):
    name: str
    ready: int
    delayed: int
    parked: int
    rate: float  # messages handled a second
    age: float  # seconds that its oldest work has waited


class Leases(Struct, frozen=True):
    held: int
    offered: int


class Pipeline(Struct, frozen=True):
    at: datetime
    agents: list[AgentKind]
    queues: list[QueueState]  # empty while the broker is down
    leases: Leases
    trouble: str | None


class PipelineReader:
    """Reads the pipeline's state. It tracks when each backlog began, since brokers do not date messages."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._lock = threading.Lock()
        self._counts: dict[str, QueueDepth] = {}
        self._trouble: str | None = None
        self._count_at = 0.0
        self._filled_at: dict[str, float] = {}

    def read(self) -> Pipeline:
        with self._lock:
            if time.monotonic() >= self._count_at:
                self._count()
            counts, trouble = self._counts, self._trouble
            ages = {queue: time.monotonic() - since for queue, since in self._filled_at.items()}
        with self._services.db.read() as tx:
            agents, now = registry.alive(tx), tx.now
            leases, held = tx.one("SELECT count(*) AS leases, count(worker) AS held FROM leases")
            ages |= {queue: now - (since or now) for queue, since in _oldest_work(tx).items()}
        queues = [
            QueueState(
                queue,
                *each,
                rate=round(sum(agent.queues.get(queue, 0.0) for agent in agents), 2),
                age=round(max(0.0, ages.get(queue, 0.0)), 1),
            )
            for queue, each in counts.items()
        ]
        kinds = [_kind(name, [agent for agent in agents if agent.name == name]) for name in AGENTS]
        return Pipeline(registry.moment(now), kinds, queues, Leases(held, leases - held), trouble)

    def _count(self) -> None:
        began = time.monotonic()
        try:
            self._counts, self._trouble = self._services.broker.overview(all_queues()), None
        except TransientError as error:
            self._counts, self._trouble = {}, error.remark.text
        else:
            waiting = [queue for queue, counts in self._counts.items() if counts.ready]
            self._filled_at = {queue: self._filled_at.get(queue, began) for queue in waiting}
        # The slower the broker is to count, the less often we ask it.
        self._count_at = time.monotonic() + min(10.0, max(_COUNTS_LAST, 10 * (time.monotonic() - began)))


def _oldest_work(tx: Tx) -> dict[str, float | None]:
    def oldest_capture(stage: str) -> float | None:
        sql = f"SELECT min(logged_at) FROM (SELECT logged_at FROM captures WHERE {stage} LIMIT :most) AS pending"
        since: float | None = tx.value(sql, most=_MOST_LOOKED_AT)
        return since

    return {
        LEASES_TO_FETCH: tx.value("SELECT min(offered_at) FROM leases WHERE worker IS NULL"),
        CAPTURES_TO_EXTRACT: oldest_capture("to_extract"),
        URIS_TO_INDEX: oldest_capture("to_index"),
    }


def _kind(name: str, agents: Sequence[Agent]) -> AgentKind:
    return AgentKind(
        name,
        alive=len(agents),
        cpu=round(sum(agent.cpu for agent in agents), 1),
        memory=sum(agent.memory for agent in agents),
        reads=list(
            dict.fromkeys([*AGENTS[name].reads, *(queue for agent in agents for queue in agent.queues)])
        ),
        writes=list(AGENTS[name].writes),
    )
