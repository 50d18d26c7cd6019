"""The queues, and the messages that are parked beside them."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypeVar

import msgspec
from msgspec import Struct

from hirsel.server.api.cursors import ListPage, Paged, Paging, page_to
from hirsel.server.api.router import Done, Name, api_router
from hirsel.server.auth import Here
from hirsel.server.roles import needs
from hirsel.shared.base.errors import NotFound
from hirsel.shared.base.masks import mask_credentials, masked
from hirsel.shared.base.problems import shown
from hirsel.shared.base.words import counted
from hirsel.shared.runtime.messages import is_readable
from hirsel.shared.runtime.spider_kinds import all_queues

DEEPEST = 10_000  # a broker can only be read from the front of a queue
MOST_SHOWN = 10_000  # characters of a message

_SECRET_HEADERS = ("cookie", "set-cookie", "authorization", "proxy-authorization")

router = api_router("queues")

T = TypeVar("T")


class Queue(Struct):
    name: str
    ready: int
    delayed: int
    parked: int


class Message(Struct):
    body: str


class ParkedMessage(Message):
    at: datetime
    reason: str
    key: str
    summary: str  # the reason without its technical details
    is_readable: bool  # if not, requeuing would only park it again


@router.get("/queues")
@needs("viewer")
def list_queues(context: Here, paging: Paged) -> ListPage[Queue]:
    counts = context.services.broker.overview(all_queues())
    return paging.of_all((Queue(name, *each[:3]) for name, each in counts.items()), lambda queue: queue.name)


@router.get("/queues/{name}/messages")
@needs("viewer")
def peek_at_queue(name: Name, context: Here, paging: Paged) -> ListPage[Message]:
    """A queue's messages, with secrets masked. They stay in the queue."""
    bodies, last = _from_the_front(paging, lambda most: context.services.broker.peek(_known(name), most))
    return page_to([Message(_readable(body)) for body in bodies], last)


@router.get("/queues/{name}/parked")
@needs("viewer")
def list_parked(name: Name, context: Here, paging: Paged) -> ListPage[ParkedMessage]:
    parked, last = _from_the_front(paging, lambda most: context.services.broker.parked(_known(name), most))
    return page_to(
        [
            ParkedMessage(
                _readable(p.body),
                p.at,
                mask_credentials(p.reason),
                p.key,
                mask_credentials(p.summary),
                is_readable(name, p.body),
            )
            for p in parked
        ],
        last,
    )


@router.post("/queues/{name}/requeue")
@needs("operator")
def requeue_parked(name: Name, context: Here) -> Done:
    """Puts the parked messages back in their queue, to be tried afresh."""
    count = context.services.broker.requeue_parked(_known(name))
    return Done(f"Requeued {counted(count, 'message')} in {name}.")


@router.delete("/queues/{name}/parked/{key}")
@needs("operator")
def discard_parked(name: Name, key: Name, context: Here) -> Done:
    """Deletes one parked message for good."""
    if not (parked := context.services.broker.discard_parked(_known(name), key, DEEPEST)):
        raise NotFound("That message is no longer parked.")
    return Done(
        f"Discarded a message from {name}. It was parked because: {mask_credentials(parked.summary)[:200]}"
    )


def _known(name: str) -> str:
    if name not in all_queues():
        raise NotFound(f"There is no queue {shown(name)}. The queues are: {', '.join(all_queues())}.")
    return name


def _from_the_front(paging: Paging, read: Callable[[int], Sequence[T]]) -> tuple[Sequence[T], int | None]:
    first = min(max(paging.after(int) or 0, 0), DEEPEST)
    end = min(first + paging.limit, DEEPEST)
    found = read(end + 1)
    return found[first:end], end if len(found) > end and end < DEEPEST else None


def _readable(body: bytes) -> str:
    try:
        text = msgspec.json.encode(masked(msgspec.json.decode(body), _SECRET_HEADERS)).decode()
    except (msgspec.MsgspecError, RecursionError, UnicodeError):
        text = mask_credentials(body[: 2 * MOST_SHOWN].decode(errors="backslashreplace"))
    return text if len(text) <= MOST_SHOWN else f"{text[:MOST_SHOWN]}..."
