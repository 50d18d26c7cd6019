"""The agents that are running, on every node."""

from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.heartbeats.activity import Activity

SILENCE = 25.0  # seconds without a heartbeat, after which an agent counts as dead


class AgentIdentity(Struct, frozen=True):
    id: str
    name: str
    node: str
    pid: int


class AgentStatus(Struct, frozen=True):
    cpu: float  # percent of one core
    memory: int
    queues: dict[str, float]  # messages handled a second
    tasks: list[Activity]


class Agent(AgentIdentity, frozen=True):
    started: datetime
    seen: datetime
    cpu: float
    memory: int
    queues: dict[str, float]
    tasks: list[Activity]


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)


def check_in(tx: Tx, who: AgentIdentity, age: float, report: AgentStatus) -> None:
    tx.run(
        """INSERT INTO agents (id, name, node, pid, started_at, seen_at, report)
           VALUES (:id, :name, :node, :pid, :started, :now, :report)
           ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, report = excluded.report""",
        **msgspec.structs.asdict(who),
        started=tx.now - age,
        now=tx.now,
        report=msgspec.json.encode(report).decode(),
    )


def check_out(tx: Tx, agent_id: str) -> None:
    tx.run("DELETE FROM agents WHERE id = :id", id=agent_id)


def duties(tx: Tx, who: AgentIdentity) -> tuple[bool, bool]:
    """Whether the agent is its node's oldest, and so measures the node, and whether a profile is requested."""
    row = tx.one(
        """SELECT (SELECT id FROM agents WHERE node = :node AND seen_at > :since
                   ORDER BY started_at, id LIMIT 1) AS eldest,
                  EXISTS (SELECT 1 FROM cpu_profiles WHERE agent_id = :id AND result IS NULL) AS wanted""",
        id=who.id,
        node=who.node,
        since=tx.now - SILENCE,
    )
    return row.eldest == who.id, bool(row.wanted)


def forget_dead(tx: Tx) -> None:
    tx.run("DELETE FROM agents WHERE seen_at < :since", since=tx.now - SILENCE)


def forget_all(tx: Tx) -> None:
    """Empties the registry. Live agents reappear with their next heartbeat."""
    tx.run("DELETE FROM agents")


def is_alive(tx: Tx, agent_id: str) -> bool:
    sql = "SELECT 1 FROM agents WHERE id = :id AND seen_at > :since"
    return bool(tx.value(sql, id=agent_id, since=tx.now - SILENCE))


def alive(tx: Tx) -> list[Agent]:
    rows = tx.all(
        """SELECT id, name, node, pid, started_at, seen_at, report FROM agents
           WHERE seen_at > :since ORDER BY id""",
        since=tx.now - SILENCE,
    )
    return [
        Agent(
            row.id,
            row.name,
            row.node,
            row.pid,
            moment(row.started_at),
            moment(row.seen_at),
            *msgspec.structs.astuple(msgspec.json.decode(row.report, type=AgentStatus)),
        )
        for row in rows
    ]
