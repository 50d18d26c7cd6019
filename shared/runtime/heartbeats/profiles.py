"""CPU profiles of running agents. Requests go through the database, so the agent may be on any node."""

import sys
import threading
import time
from collections import defaultdict
from types import CodeType, FrameType

import msgspec
from msgspec import Struct

from hirsel.shared.runtime.db.database import Tx

MOST_SECONDS = 60
MOST_FUNCTIONS = 500
_SAMPLE_EVERY = 0.01
_KEPT_FOR = 600.0


class Function(Struct, frozen=True):
    function: str
    file: str
    line: int
    own: float  # CPU seconds in the function itself
    total: float  # including the functions that it called


class Profile(Struct, frozen=True):
    agent: str
    seconds: float
    cpu_seconds: float
    functions: list[Function]


def ask(tx: Tx, agent_id: str, seconds: float) -> int:
    tx.run("DELETE FROM cpu_profiles WHERE asked_at < :since", since=tx.now - _KEPT_FOR)
    return tx.insert("cpu_profiles", [{"agent_id": agent_id, "seconds": seconds, "asked_at": tx.now}])[0]


def next_request(tx: Tx, agent_id: str) -> tuple[int, float] | None:
    row = tx.one(
        "SELECT id, seconds FROM cpu_profiles WHERE agent_id = :id AND result IS NULL ORDER BY id LIMIT 1",
        id=agent_id,
    )
    return (row.id, row.seconds) if row else None


def answer(tx: Tx, request_id: int, profile: Profile) -> None:
    result = msgspec.json.encode(profile).decode()
    tx.run("UPDATE cpu_profiles SET result = :result WHERE id = :id", id=request_id, result=result)


def result_of(tx: Tx, request_id: int) -> Profile | None:
    stored = tx.value("SELECT result FROM cpu_profiles WHERE id = :id", id=request_id)
    return msgspec.json.decode(stored, type=Profile) if stored else None


def withdraw(tx: Tx, request_id: int) -> None:
    tx.run("DELETE FROM cpu_profiles WHERE id = :id", id=request_id)


def measure(agent_id: str, seconds: float, stop: threading.Event) -> Profile:
    """Samples the other threads' stacks, weighting each sample by the CPU time that its thread just used."""
    own: defaultdict[CodeType, float] = defaultdict(float)
    total: defaultdict[CodeType, float] = defaultdict(float)
    began, clocks = time.monotonic(), _thread_clocks()
    while time.monotonic() - began < seconds and not stop.wait(_SAMPLE_EVERY):
        frames, before, clocks = sys._current_frames(), clocks, _thread_clocks()
        for thread, frame in frames.items():
            if thread in clocks and (used := clocks[thread] - before.get(thread, clocks[thread])) > 0:
                own[frame.f_code] += used
                for code in _stack(frame):
                    total[code] += used
    functions = [
        Function(
            code.co_qualname,
            _short(code.co_filename),
            code.co_firstlineno,
            round(own[code], 4),
            round(used, 4),
        )
        for code, used in sorted(total.items(), key=lambda each: -each[1])[:MOST_FUNCTIONS]
    ]
    return Profile(agent_id, round(time.monotonic() - began, 3), round(sum(own.values()), 4), functions)


def _thread_clocks() -> dict[int, float]:
    import psutil

    used = {each.id: each.user_time + each.system_time for each in psutil.Process().threads()}
    return {
        thread.ident: used[thread.native_id]
        for thread in threading.enumerate()
        if thread.ident and thread.native_id in used and thread is not threading.current_thread()
    }


def _stack(frame: FrameType | None) -> set[CodeType]:
    codes = set()
    while frame:
        codes.add(frame.f_code)
        frame = frame.f_back
    return codes


def _short(path: str) -> str:
    """A source file's path relative to sys.path."""
    roots = (root.rstrip("/") + "/" for root in sys.path if root)
    return min((path.removeprefix(root) for root in roots), key=len, default=path)
