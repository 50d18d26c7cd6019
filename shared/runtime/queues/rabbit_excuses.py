"""Excuses: notes that tell other consumers that a message's redelivery was not caused by a crash.

The broker counts a redelivery when a consumer dies, but also when a consumer loses its connection or exceeds
`consumer_timeout`, as it may while waiting for the database. A consumer that survives this leaves an excuse in
NAME.excuses, and the next consumer to get the message does not count that attempt.
"""

import time
from collections.abc import Sequence
from hashlib import sha256

from hirsel.shared.runtime.queues.amqp import Letter
from hirsel.shared.runtime.queues.rabbit_post import Post

SUFFIX = ".excuses"
_MADE_AT = "hirsel-made-at"
_KEPT = 86_400  # seconds; by then the message has long been handled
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
