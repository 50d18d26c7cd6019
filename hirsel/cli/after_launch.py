"""Follow-up work that `hirsel crawl` does itself when its launch ends, so that it need not wait for agents."""

import threading
from contextlib import closing, suppress

from hirsel.cli.commands.common import say, warn
from hirsel.cli.progress_bar import progress_bar
from hirsel.shared.base.errors import TransientError
from hirsel.shared.base.words import counted
from hirsel.shared.curation.reports.renders import shortfalls
from hirsel.shared.frontier import documents, parses
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seed_checks import Checker
from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.spider_kinds import has_items, queue_of

NOTICE_TIME = 30.0  # seconds for sending what the job's schedule asks for


def agents_not_needed(job: JobSpec, settings: Settings) -> set[str]:
    watched = job.defaults.watched or any(seed.settings.watched for seed in job.seeds)
    idle = {"checker"} if has_items(job.settings) else {"checker", "spider"}
    if all(seed.settings.render == "never" for seed in job.seeds):
        idle.add("render")
    if not settings.webhook_url:
        idle.add("watchdog")
    return idle if watched else idle | {"cataloguer"}


def wind_up(services: Services, launch: Launch, stop: threading.Event) -> None:
    if stop.is_set():
        return
    _finish_documents(services, launch, stop)
    _warn_of_parked_pages(services, launch)
    with services.db.read() as tx:
        for shortfall in shortfalls(tx, launch.id):
            warn(shortfall)
    if not services.settings.wayback_url:  # an outside Wayback is slow, so the checker agent handles it
        with closing(Checker(services, stop)) as checker, suppress(TransientError):
            checker.check_launch(launch.id)
    if services.settings.preservation.store:
        from hirsel.cli.preserve_run import preserve_after_crawl

        preserve_after_crawl(services, launch.job_id, stop)
    if services.settings.webhook_url or launch.settings.notify:
        with suppress(TransientError, _Stopped):
            _send_alerts(services, launch, stop)


class _Stopped(Exception):
    pass


def _send_alerts(services: Services, launch: Launch, stop: threading.Event) -> None:
    from hirsel.shared.curation.alerts.webhook import before_leaving
    from hirsel.shared.curation.changes import runs, views

    def go_on(done: int, of: int) -> None:
        if stop.is_set():
            raise _Stopped
        show(done, of)

    with services.db.read() as tx:
        notify, pair = launch.settings.notify, views.launch_pair(tx, launches.get(tx, launch.id))
    if pair and notify and (notify.changes or notify.phrases):
        with progress_bar("Comparing pages") as show:
            runs.compared(services, pair, go_on)
    if unsent := before_leaving(services, stop, NOTICE_TIME if notify else 0.0):
        warn(unsent)


def _warn_of_parked_pages(services: Services, launch: Launch) -> None:
    with services.db.read() as tx:
        parked = parses.count_parked(tx, launch.id)
    for spider, pages in parked.items():
        warn(f"the spider failed on {counted(pages, 'page')}. See: hirsel peek {queue_of(spider)} --parked")


def _finish_documents(services: Services, launch: Launch, stop: threading.Event) -> None:
    with services.db.read() as tx:
        ids = documents.unfinished(tx, launch.job_id)
    if ids:
        from hirsel.agents.cataloguer.steps import catalogue_now

        if hindrances := catalogue_now(services, ids, stop):
            warn(f"some documents are unfinished, and `hirsel catalogue retry` resumes: {hindrances[0]}")
    with services.db.read() as tx:
        found = documents.count_since(tx, launch.job_id, launch.started_at)
    if found:
        say(f"Found {counted(found, 'new document')}, which `hirsel catalogue list` shows.")
