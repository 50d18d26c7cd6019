"""Runs a launch to its end from the command line."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, nullcontext, suppress

from hirsel.cli.after_launch import agents_not_needed, wind_up
from hirsel.cli.commands.common import say, warn
from hirsel.cli.progress import Display
from hirsel.processes.team import Team
from hirsel.shared.base.errors import HirselError, InputError, TransientError
from hirsel.shared.base.signals import stop_on
from hirsel.shared.base.words import counted
from hirsel.shared.curation.collections import publication
from hirsel.shared.curation.reports.launch_report import Report, report_on
from hirsel.shared.curation.reports.progress import progress_of
from hirsel.shared.curation.reports.text import summary
from hirsel.shared.frontier import crawl_log, handover, seeds
from hirsel.shared.frontier.launch import backlog, launches, memberships, new_launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.runtime.agent_variables import DATABASE_URL
from hirsel.shared.runtime.db.database import ENDINGS
from hirsel.shared.runtime.heartbeats.logs import log_as
from hirsel.shared.runtime.services import Services, open_services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.spider_kinds import has_items
from hirsel.shared.runtime.worker import patiently

_LOOK_EVERY = 0.1
_SHOW_EVERY = 1.0
_SHARE_FOR_COUNTING = 0.01  # the share of time spent counting a long queue for the progress line
_SHOW_AT_LEAST_EVERY = 4.0


def submit(settings: Settings, job: JobSpec) -> Launch:
    handover.check_installation(settings, DATABASE_URL)
    with open_services(settings) as services:
        services.broker.check()
        launch = _begin(services, job, attended=False)
        handover.confirm_launch(services)
        return launch


def run_launch(
    settings: Settings,
    job: JobSpec,
    *,
    on_begin: Callable[[Launch], None] = lambda _: None,
    quiet: bool = False,
) -> Report:
    """Runs agents here until the launch ends or we are interrupted, and prints a summary."""
    log_as("crawl", logging.WARNING, settings)
    stop = stop_on(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    with ExitStack() as held:
        agents = held.enter_context(ExitStack())
        team = agents.enter_context(Team(settings, without=agents_not_needed(job, settings)))
        # These outlast the agents, so that SQLite writes its log back into the database only once.
        services = held.enter_context(open_services(settings))
        launch = _begin(services, job, attended=True)
        on_begin(launch)
        if has_items(launch.settings):  # the launch's settings: a resumed one may differ from its job
            team.include("spider")
        try:
            with suppress(TransientError):  # told to stop during an outage
                watch(services, team, launch, stop, quiet)
        finally:
            with suppress(HirselError), services.db.write() as tx:
                if launches.get(tx, launch.id).attended_until is not None:
                    launches.pause(tx, launch.id, "interrupted")
        agents.close()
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


def _begin(services: Services, job: JobSpec, *, attended: bool) -> Launch:
    with services.db.read() as tx:
        unknown = [name for name in job.collection_names() if not memberships.id_of(tx, name)]
        last = launches.last_crawl(tx, job.id)
        is_joining = attended and last is not None and last.state in launches.UNFINISHED
        if last and is_joining and (cause := seeds.why_locked(tx, last.id)):  # or its URLs would all fail
            raise InputError(f"{cause} To start afresh, first run: hirsel job cancel {job.id}")
        prepared = new_launches.prepare(tx, job)
    with services.db.write() as tx:
        launch, is_new = new_launches.start_or_join(tx, job, prepared=prepared)
        if not attended:
            launches.detach(tx, launch.id)
        elif is_new or launch.attended_until is not None:  # a detached launch stays detached
            launches.attend(tx, launch.id)
        launch = launches.get(tx, launch.id)
    if not is_new:
        new_launches.enrol_long_list(services.db, job)
    if attended:
        say(f"{'Starting' if is_new else 'Resuming'} launch {launch.number} of {job.id}.")
    else:  # an attended launch leaves a long list to its rate-limiter, and shows the progress
        backlog.work_off(services.db, launch.id)
    if unknown:
        warn(f"made {counted(len(unknown), 'private collection')}: {'; '.join(unknown)}")
    for title in services.db.query(publication.awaited_by, job.id):
        warn(f"{title} is published, but what is new to it stays private until `hirsel collection publish`.")
    if not is_new and not new_launches.is_comparable(launch.fingerprint):
        warn("an earlier release began this launch. It keeps the settings that it began with.")
    elif not is_new and launch.fingerprint != prepared.fingerprint:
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
            services.db.in_parallel(launches.attend, launch.id)
        with services.db.read() as tx:
            if not quiet and (began := time.monotonic()) >= count_at:
                display.show(progress_of(tx, launch.id))
                count_at = began + min((time.monotonic() - began) / _SHARE_FOR_COUNTING, _SHOW_AT_LEAST_EVERY)
            if tx.value("SELECT 1 FROM origins WHERE to_render LIMIT 1"):  # as in a resumed or steered launch
                team.include("render")

    display = Display()
    with nullcontext() if quiet else display, closing(services.db.listen(ENDINGS)) as endings:
        while True:
            endings.wait(_LOOK_EVERY)
            if stop.is_set() or patiently(has_ended, stop):
                return
            if time.monotonic() >= show_at:
                team.tend()
                patiently(attend_and_show, stop)
                show_at = time.monotonic() + _SHOW_EVERY
