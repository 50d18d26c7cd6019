"""Telling other consumers that a message's return was no crash.

The broker counts a return when a consumer dies, but also when it loses its connection, or holds a message for longer
than `consumer_timeout`, as it does while it waits for a database. A consumer that lives through that leaves an excuse
in NAME.excuses, and whichever consumer next gets the message takes it.
"""

import time
from collections.abc import Sequence
from hashlib import sha256

from hirsel.shared.runtime.queues.amqp import Letter
from hirsel.shared.runtime.queues.rabbit_post import Post

SUFFIX = ".excuses"
_MADE_AT = "hirsel-made-at"
_KEPT = 86_400  # seconds; by then its message has been dealt with
_MOST_READ = 500


def mark_of(body: bytes) -> bytes:
    return sha256(body).hexdigest().encode()


def leave(post: Post, name: str, letters: Sequence[Letter]) -> None:
    excuses = [Letter(mark_of(letter.body), {_MADE_AT: int(time.time())}) for letter in letters]
    post.send(name, excuses, suffix=SUFFIX)


def take(post: Post, name: str, letter: Letter) -> int:
    """Removes the excuses for a message, and says how many there were."""
    if not post.count(name + SUFFIX):
        return 0
    mark, oldest = mark_of(letter.body), time.time() - _KEPT
    with post.borrowing() as channel:
        excuses = channel.get(name + SUFFIX, _MOST_READ)
        channel.ack([each for each in excuses if each.body == mark or each.headers.get(_MADE_AT, 0) < oldest])
    return sum(each.body == mark for each in excuses)
