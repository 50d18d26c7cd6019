"""Runs a check in a child process for the server. Patching forks agents, which is unsafe with threads."""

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
    """Starts the check and returns at once. The check stops if this process ends."""
    run = prepare(services, launch.id, options, in_background=True)
    # A daemon is terminated when we exit. Any other child would be waited for.
    child = multiprocessing.get_context("spawn").Process(
        target=_be_child, args=(services.settings, launch.id, run), name="qa", daemon=True
    )
    child.start()
    threading.Thread(target=child.join, daemon=True).start()
    return run


def _be_child(settings: Settings, launch_id: int, run: Run) -> None:
    from hirsel.qa.check import run_check
    from hirsel.shared.runtime.heartbeats.logs import log_as

    multiprocessing.current_process().daemon = False  # a daemon may not start children
    stop = stop_on(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    log_as("qa", logging.WARNING, settings)
    parent = os.getppid()
    with suppress(HirselError):  # already stored with the run
        run_check(settings, launch_id, run, stop, is_wanted=lambda: os.getppid() == parent)
