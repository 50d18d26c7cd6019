"""A check in a process of its own, for the server: one that patches must fork agents, and so have no threads."""

import logging
import multiprocessing
import os
import signal
import threading
from contextlib import suppress

from hirsel.qa.model import Options, Run
from hirsel.qa.preparation import prepare
from hirsel.shared.base.errors import HirselError
from hirsel.shared.base.signals import stop_on
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings


def start(services: Services, launch: Launch, options: Options) -> Run:
    """Returns at once. The check stops if this process ends."""
    run = prepare(services, launch.id, options, in_background=True)
    # As a daemon it is told to stop when we exit, where any other child would be waited for.
    child = multiprocessing.get_context("spawn").Process(
        target=_be_child, args=(services.settings, launch.id, run), name="qa", daemon=True
    )
    child.start()
    threading.Thread(target=child.join, daemon=True).start()
    return run


def _be_child(settings: Settings, launch_id: int, run: Run) -> None:
    from hirsel.qa.check import carry_out
    from hirsel.shared.runtime.heartbeats.logs import log_as

    multiprocessing.current_process().daemon = False  # or it may not start agents
    stop = stop_on(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    log_as("qa", logging.WARNING, settings)
    parent = os.getppid()
    with suppress(HirselError):  # it is on the run's record
        carry_out(settings, launch_id, run, stop, is_wanted=lambda: os.getppid() == parent)
