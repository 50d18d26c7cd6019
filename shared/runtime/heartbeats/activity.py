"""What this process is doing, for its heartbeat to report."""

import sys
import threading
from collections import Counter
from types import FrameType
from typing import TYPE_CHECKING, Literal
from weakref import WeakSet

from msgspec import Struct

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

handled: Counter[str] = Counter()  # messages, by queue
loops: "WeakSet[AbstractEventLoop]" = WeakSet()

_MOST_KINDS = 40
_OURS = ("agents.", "hirsel.", "shared.")


class Activity(Struct, frozen=True):
    kind: Literal["thread", "coroutine"]
    name: str
    count: int


def tasks() -> list[Activity]:
    """Counts threads by their current function, and coroutines by name. The commonest come first."""
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    found = [Activity("thread", *each) for each in Counter(map(_whereabouts, frames.values())).items()]
    for loop in list(loops):
        from asyncio import all_tasks

        names = (getattr(task.get_coro(), "__qualname__", "unknown") for task in all_tasks(loop))
        found += [Activity("coroutine", *each) for each in Counter(names).items()]
    return sorted(found, key=lambda task: (-task.count, task.name))[:_MOST_KINDS]


def _whereabouts(innermost: FrameType) -> str:
    """The innermost Hirsel function on a stack, which says more than the lock or socket that it waits on."""
    frame: FrameType | None = innermost
    while frame and not frame.f_globals.get("__name__", "").startswith(_OURS):
        frame = frame.f_back
    return (frame or innermost).f_code.co_qualname
