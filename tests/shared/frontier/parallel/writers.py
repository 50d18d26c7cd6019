"""Writers in threads, which a test holds at a chosen step. It never sleeps: it asks PostgreSQL who is waiting."""

import threading
from concurrent.futures import Future

import psycopg

from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.db.postgres.driver import PostgresConnection
from tests.support.waiting import eventually

WORK_DONE = Tx, "commit"  # before the launch's lock, and the changes that it covers
COMMITTING = PostgresConnection, "commit"
_BLOCKED = """SELECT count(*) FROM pg_stat_activity
              WHERE datname = current_database() AND cardinality(pg_blocking_pids(pid)) > 0"""


class Writer(threading.Thread):
    def __init__(self, work, hold_at):
        super().__init__(daemon=True)
        self._work, self._result, self._go_on = work, Future(), threading.Event()
        self.hold_at = hold_at
        self.is_held = False
        self.is_writing = False
        self.exclusive_turns = 0

    def run(self):
        try:
            self._result.set_result(self._work())
        except BaseException as error:
            self._result.set_exception(error)

    @property
    def state(self):
        return "done" if self._result.done() else "held" if self.is_held else "waiting"

    def reach(self, step):
        if step == self.hold_at and self.is_writing:
            self.is_held = True
            self._go_on.wait()

    def let_go(self):
        self.hold_at, self.is_held = None, False
        self._go_on.set()

    def result(self):
        self.let_go()
        return self._result.result(timeout=30)


class Writers:
    def __init__(self, database_url, monkeypatch):
        self._observer = psycopg.connect(database_url, autocommit=True)
        self._monkeypatch = monkeypatch
        self._steps = set()
        self._all = []
        for name in ("begin", "begin_parallel"):
            self._before((PostgresConnection, name), _note_beginning)

    def start(self, work, hold_at=None):
        """Runs `work` until it ends, waits for a lock, or is about to call `hold_at` in a write transaction."""
        if hold_at and hold_at not in self._steps:
            self._steps.add(hold_at)
            self._before(hold_at, lambda writer, _: writer.reach(hold_at))
        self._all.append(writer := Writer(work, hold_at))
        writer.start()
        self.settle()
        return writer

    def settle(self):
        def is_settled():
            running = sum(writer.state == "waiting" for writer in self._all)
            return running == self._observer.execute(_BLOCKED).fetchone()[0]

        eventually(is_settled)

    def close(self):
        for writer in self._all:
            writer.let_go()
        for writer in self._all:
            writer.join(30)
        self._observer.close()

    def _before(self, step, action):
        original = getattr(*step)

        def watched(*arguments, **options):
            if isinstance(thread := threading.current_thread(), Writer):
                action(thread, options)
            return original(*arguments, **options)

        self._monkeypatch.setattr(*step, watched)


def _note_beginning(writer, options):
    writer.is_writing = options.get("write", True)
    writer.exclusive_turns += options.get("write", False)
