"""Cutting work short between its batches, and carrying it on as the rate-limiter does."""

from contextlib import contextmanager

import pytest

from hirsel.shared.frontier.launch.batch_worker import BatchWorker
from hirsel.shared.runtime.db import batches


class Killed(BaseException):
    pass


@contextmanager
def killed_after(count):
    """The batch after so many does its work, and dies before it commits."""
    real, left = batches.write, iter(range(count))

    @contextmanager
    def write(db, **options):
        with real(db, **options) as tx:
            yield tx
            if next(left, None) is None:
                raise Killed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(batches, "write", write)
        yield


def turns(services):
    """Yields before each batch of a worker that has just started, until no work is due."""
    worker = BatchWorker(services)
    yield
    while worker.take_turns():
        yield
