"""Seeing a launch through from the command line."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress

from hirsel.commands.common import say, warn
from hirsel.progress import Display
from hirsel.team import Team
from hirsel.winding_up import agents_not_needed, wind_up
from shared import crawl_log, handover
from shared.agent_variables import DATABASE_URL
from shared.errors import HirselError, InputError, TransientError
from shared.jobs.model import Job
from shared.monitoring.logs import log_as
from shared.reports.launch_report import Report, report_on
from shared.reports.progress import progress_of
from shared.reports.text import summary
from shared.services import Services, open_services
from shared.settings import Settings
from shared.signals import stop_on
from shared.spiders.kinds import has_items
from shared.state import launches, launching, seeds
from shared.state.launches import Launch
from shared.worker import patiently

_LOOK_EVERY = 0.05
_SHOW_EVERY = 1.0
_SHARE_FOR_COUNTING = 0.01  # of the time, where the queue is long
_SHOW_AT_LEAST_EVERY = 4.0


def submit(settings: Settings, job: Job) -> Launch:
    handover.check_installation(settings, DATABASE_URL)
    with open_services(settings) as services:
        services.broker.check()
        launch = _begin(services, job, attended=False)
        handover.confirm_launch(services)
        return launch


def run_launch(
    settings: Settings, job: Job, *, on_begin: Callable[[Launch], None] = lambda _: None, quiet: bool = False
) -> Report:
    """Runs agents here until the launch is over or we are interrupted, and prints what it came to."""
    log_as("crawl", logging.WARNING, settings)
    stop = stop_on(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    with Team(settings, without=agents_not_needed(job)) as team, open_services(settings) as services:
        launch = _begin(services, job, attended=True)
        on_begin(launch)
        if has_items(launch.settings):  # a resumed launch may, though its job no longer does
            team.include("spider")
        try:
            with suppress(TransientError):  # told to stop during an outage
                watch(services, team, launch, stop, quiet)
        finally:
            with suppress(HirselError), services.db.write() as tx:
                if launches.get(tx, launch.id).attended_until is not None:
                    launches.pause(tx, launch.id, "interrupted")
    with open_services(settings) as services:
        wind_up(services, launch, stop)
        with services.db.read() as tx:
            launch = launches.get(tx, launch.id)
            report = report_on(tx, settings, launch)
        crawl_log.catch_up(services, launch)
    say(summary(report))
    if launch.ended_at is None:
        if any(warc.damage or warc.lost_captures for warc in report.warcs):
            say("A WARC was damaged. Run the same command to carry on, and to fetch again what it lost.")
        else:
            say("Run the same command to carry on where it stopped.")
    return report


def _begin(services: Services, job: Job, *, attended: bool) -> Launch:
    with services.db.write() as tx:
        launch, is_new = launching.start_or_join(tx, job)
        if (
            attended and not is_new and (cause := seeds.why_locked(tx, launch.id))
        ):  # or its URLs would all fail
            raise InputError(f"{cause} To start afresh, first run: hirsel job cancel {job.id}")
        if not attended:
            launches.detach(tx, launch.id)
        elif is_new or launch.attended_until is not None:  # one that was left to the agents stays theirs
            launches.attend(tx, launch.id)
        launch = launches.get(tx, launch.id)
    if attended:
        say(f"{'Starting' if is_new else 'Resuming'} launch {launch.number} of {job.id}.")
    if not is_new and launch.fingerprint != launching.fingerprint(job, services.db.keyring):
        warn(
            "the job has changed, but an unfinished launch keeps the settings that it began with."
            f" To start afresh, first run: hirsel job cancel {job.id}"
        )
    return launch


def watch(services: Services, team: Team, launch: Launch, stop: threading.Event, quiet: bool) -> None:
    show_at = count_at = 0.0

    def has_ended() -> bool:
        with services.db.read() as tx:
            return launches.get(tx, launch.id).ended_at is not None

    def attend_and_show() -> None:
        nonlocal count_at
        if launch.attended_until is not None:
            with services.db.write(durable=False) as tx:
                launches.attend(tx, launch.id)
        with services.db.read() as tx:
            if not quiet and (began := time.monotonic()) >= count_at:
                display.show(progress_of(tx, launch.id))
                count_at = began + min((time.monotonic() - began) / _SHARE_FOR_COUNTING, _SHOW_AT_LEAST_EVERY)
            if tx.value("SELECT 1 FROM origins WHERE to_render LIMIT 1"):  # as in a resumed or steered launch
                team.include("render")

    display = Display()
    with nullcontext() if quiet else display:
        while not (stop.wait(_LOOK_EVERY) or patiently(has_ended, stop)):
            if time.monotonic() >= show_at:
                team.tend()
                patiently(attend_and_show, stop)
                show_at = time.monotonic() + _SHOW_EVERY
