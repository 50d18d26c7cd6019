"""Excuses: notes that tell other consumers that a message's redelivery was not caused by a crash.

The broker counts a redelivery when a consumer dies, but also when a consumer loses its connection or exceeds
`consumer_timeout`, as it may while waiting for the database. A consumer that survives this leaves an excuse in
NAME.excuses, and the next consumer to get the message does not count that attempt.
"""

import time
from collections.abc import Sequence
from hashlib import sha256

from hirsel.shared.runtime.queues.amqp import AmqpMessage
from hirsel.shared.runtime.queues.rabbit_publisher import Publisher

SUFFIX = ".excuses"
_MADE_AT = "hirsel-made-at"
_KEPT = 86_400  # seconds; by then the message has long been handled
_MOST_READ = 500


def mark_of(body: bytes) -> bytes:
    return sha256(body).hexdigest().encode()


def leave(publisher: Publisher, name: str, batch: Sequence[AmqpMessage]) -> None:
    excuses = [AmqpMessage(mark_of(message.body), {_MADE_AT: int(time.time())}) for message in batch]
    publisher.send(name, excuses, suffix=SUFFIX)


def take(publisher: Publisher, name: str, message: AmqpMessage) -> int:
    """Removes the excuses for a message, and says how many there were."""
    if not publisher.count(name + SUFFIX):
        return 0
    mark, oldest = mark_of(message.body), time.time() - _KEPT
    with publisher.borrowing() as channel:
        excuses = channel.get(name + SUFFIX, _MOST_READ)
        channel.ack([each for each in excuses if each.body == mark or each.headers.get(_MADE_AT, 0) < oldest])
    return sum(each.body == mark for each in excuses)
