"""Feeds this machine's search index. Each server runs one, and a crawl never does, so no crawl waits for it.

The work is done by a child process at the lowest priority. This process keeps its own, since its heartbeat takes the
database's write lock, and a starved holder of that would hold up every crawl.
"""

import logging
import resource
import threading
import time
from contextlib import closing
from multiprocessing.connection import Connection

from hirsel.shared.base.errors import HirselError
from hirsel.shared.runtime.sandbox import Sandbox, take_lowest_priority
from hirsel.shared.runtime.services import Services, open_services

LOOK_EVERY = 2.0
LOOK_THOROUGHLY_EVERY = 30.0  # for deletions, and for WARCs that were out of reach
IDLE_FOR = 20.0  # after which the child ends, and gives back its memory
REST_AFTER_A_FAULT = 15.0
MAX_MEMORY = 4 * 2**30

log = logging.getLogger(__name__)


def run(services: Services, stop: threading.Event) -> None:
    from hirsel.shared.curation.search.index_updates import has_work, newest_capture  # slow to import

    thorough_at = worked_at = 0.0
    last_fault = indexed = None
    with closing(Sandbox(work, memory=(resource.RLIMIT_DATA, MAX_MEMORY))) as child:
        while not stop.is_set():
            now, fault = time.monotonic(), None
            if is_thorough := now >= thorough_at:
                thorough_at = now + LOOK_THOROUGHLY_EVERY
            try:
                newest = services.db.query(newest_capture)
                if (is_thorough or newest != indexed) and has_work(services):
                    fault, worked_at = _catch_up_in(child, services, stop), time.monotonic()
                elif now > worked_at + IDLE_FOR:
                    child.close()
                indexed = None if fault else newest
            except (HirselError, OSError) as error:
                fault = str(error)
            if fault and fault != last_fault:
                log.warning("The search index must wait. %s", fault)
            last_fault = fault
            stop.wait(REST_AFTER_A_FAULT if fault else LOOK_EVERY)


def _catch_up_in(child: Sandbox, services: Services, stop: threading.Event) -> str | None:
    """Returns what went wrong, if anything did. To stop, it is enough to kill the child: that loses only a round."""
    pipe = child.pipe or child.start()
    try:
        pipe.send(services.settings)
        while not pipe.poll(0.2):
            if stop.is_set():
                return None
        fault: str | None = pipe.recv()
    except (EOFError, ConnectionError):
        return f"Its process ended with status {child.close()}. If that goes on, run: hirsel search --rebuild"
    return fault


def work(parent: Connection) -> None:
    """Runs in the child. Its pipe is readable during the work only if the parent has died."""
    take_lowest_priority()
    from hirsel.shared.curation.search.index_updates import catch_up
    from hirsel.shared.curation.search.text_reader import TextReader

    settings = parent.recv()
    try:
        with open_services(settings) as services, closing(TextReader(services)) as reader:
            while True:
                catch_up(services, reader=reader, must_stop=parent.poll)
                parent.send(None)
                parent.recv()
    except (HirselError, OSError) as error:
        parent.send(str(error))
