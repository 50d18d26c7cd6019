#!/usr/bin/env python3
"""Launch the jobs that are due, from files, folders, the API or W3ACT's feed. Agents do the crawling."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

if not __package__:  # run as a script: the path holds this folder, where it needs the one above
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from hirsel.shared.base import script_environment

    script_environment.enter()

from hirsel.shared.base import quantities
from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.base.problems import Mistake
from hirsel.shared.base.terminal import run_command
from hirsel.shared.curation.schedules import ledger
from hirsel.shared.curation.schedules.outside import outside
from hirsel.shared.curation.schedules.rounds import Action, Round, RoundEvent
from hirsel.shared.curation.schedules.saved_jobs import read_saved
from hirsel.shared.curation.schedules.sources import (
    SourceContents,
    name_of,
    read_path,
    read_targets,
    write_seed_list,
)
from hirsel.shared.frontier import handover
from hirsel.shared.jobs import saved
from hirsel.shared.jobs.policy_files import saved_policies
from hirsel.shared.jobs.w3act.client import W3act
from hirsel.shared.jobs.w3act.feed import FEED, frequencies_named, read_feed
from hirsel.shared.jobs.w3act.flags import add_w3act_flags, with_w3act_flags
from hirsel.shared.runtime.agent_variables import AMQP_URL, DATABASE_URL
from hirsel.shared.runtime.messages import QUEUES
from hirsel.shared.runtime.services import Services, open_services
from hirsel.shared.runtime.settings import Settings, load_settings

_ASK_FOR_THE_FEED = ("w3act", "licensed", "w3act_url", "w3act_user", "w3act_pw", "frequency", "target_id")


def main(argv: list[str] | None = None) -> int:
    return run_command(_run, argv)


def _run(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    settings = with_w3act_flags(load_settings(arguments.dir), arguments)
    settings = settings.overridden(amqp_url=arguments.amqp_url, exchange=arguments.exchange)
    return _forget(arguments.forget, settings) if arguments.forget else _launch(arguments, settings)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a job file or a folder; default: HIRSEL_JOBS")
    add("--now", action="store_true", help="launch at once, whatever the schedules say")
    add("-n", "--dry-run", action="store_true", help="show what is due, and change nothing")
    add("-t", "--timestamp", help="act as if it were this time, in UTC unless it has an offset")
    add("-q", "--quiet", action="store_true", help="print only launches, skips and new errors")
    add("--json", action="store_true", help="print JSON")
    add("--forget", metavar="PATH", help="stop expecting launches from a folder, file or feed")
    add("--dir", type=Path, help="default: HIRSEL_DIR, else ./hirsel-data")
    add = parser.add_argument_group("the crawl feed").add_argument
    add("--w3act", action="store_true", help="read the live feed, as any W3ACT flag also does")
    add("--feed", type=Path, metavar="FILE", help="read a saved feed in place of the live one")
    add("--licensed", action="store_true", help="add the live targets that are crawled by permission")
    add("-f", "--frequency", help="daily, weekly and so on, or all; default: frequent")
    add("-tid", "--target-id", type=int, action="append", help="only this target; repeatable")
    add("-S", "--surt-file", type=Path, help="write every seed here, one URL a line")
    add("-W", "--watched-surt-file", type=Path, help="write the watched seeds here")
    add_w3act_flags(parser)
    add = parser.add_argument_group("feeding another crawler").add_argument
    add("--queue", help="send the seeds here; with -a or -d, or named like *uris-to-*, a first PATH will do")
    add("-d", "--destination", choices=("har", "h3"), help="the messages' form: render or crawl")
    add("-a", "--amqp-url", help="default: HIRSEL_AMQP_URL, else the embedded queues")
    add("-e", "--exchange", help="default: HIRSEL_EXCHANGE, else heritrix")
    return parser


def _launch(arguments: argparse.Namespace, settings: Settings) -> int:
    queue, paths = _queue_and_paths(arguments)
    timestamp = _timestamp(arguments.timestamp)
    if not arguments.dry_run:
        handover.check_installation(settings, *([AMQP_URL] if queue else [DATABASE_URL]))
    with saved_policies(lambda: saved.policies_of(settings)):
        listings = _listings(arguments, settings, paths, live_by_default=queue is not None)
    events: list[RoundEvent] = []

    def tell(event: RoundEvent) -> None:
        events.append(event)
        if event.action == "error" and (event.is_news or not arguments.quiet):
            print(event, file=sys.stderr)
        elif not arguments.json and (event.is_news or not arguments.quiet):
            print(event, flush=True)

    elsewhere = outside(settings, queue, arguments.destination) if queue else None
    settings = elsewhere.settings_for(settings) if elsewhere else settings
    # A round over a folder is what cron runs. One file, a feed or --now asks for just those jobs.
    folders = [Path(listing.place) for listing in listings if listing.kind == "folder"]
    with_saved = (folders or not listings) and not (arguments.now or elsewhere)
    settings = replace(settings, jobs=settings.jobs or next(iter(folders), None))  # for their policies
    with _services(settings, dry_run=arguments.dry_run or not listings) as services:
        from_api = read_saved(services) if with_saved else None
        if not (listings or (from_api and (from_api.entries or from_api.errors))):
            raise InputError(
                "There is nothing to launch. Name job files or folders, or give --w3act or --feed."
            )
        listings += [from_api] if from_api else []
        if elsewhere and not arguments.dry_run:
            services.broker.check()
        Round(services, tell, timestamp, arguments.now, arguments.dry_run, elsewhere).run(listings)
        if arguments.json:
            fields = ("action", "subject", "detail", "next_due")
            print(json.dumps([{name: getattr(event, name) for name in fields} for event in events], indent=1))
        elif not events and not arguments.quiet:
            print("There are no jobs to launch.")
        _write_seed_lists(arguments, [listing for listing in listings if listing is not from_api])
        if not arguments.dry_run:
            _confirm(
                services, {event.action for event in events if event.is_news or not arguments.quiet}, queue
            )
    errors = [error for listing in listings for error in listing.errors.values()]
    if not errors:
        return 0
    return 2 if all(isinstance(error, InputError) for error in errors) else 1


def _confirm(services: Services, actions: set[Action], queue: str | None) -> None:
    settings = services.settings
    if actions & {"launched", "resumed", "skipped", "put_off"} and not queue:
        handover.confirm_launch(services)
    elif "sent" in actions and settings.require_agents and not settings.amqp_url:
        if queue not in {name for each in QUEUES for name in (each, settings.queue_name(each))}:
            raise HirselError(
                f"{queue} is in {settings.dir}, where no other crawler can read it. Give the broker's URL with -a."
            )
        handover.require_local_agents(settings)


def _queue_and_paths(arguments: argparse.Namespace) -> tuple[str | None, list[Path]]:
    """Tells a queue name, as Shepherd's launcher takes, from paths. A mistyped folder must not pass for a queue."""
    queue, words = arguments.queue, list(arguments.paths)
    if "" in words:
        raise InputError("A path is empty. Name a job file or a folder of them.")
    if not queue and words and not os.path.lexists(first := words[0]) and "/" not in first:
        meant = arguments.destination or arguments.amqp_url or "uris-to-" in first
        queue = words.pop(0) if meant and not first.endswith((".yaml", ".yml", ".json")) else None
    if arguments.destination and not queue:
        raise InputError("--destination needs a queue, as in: launcher.py -d h3 FC-3-uris-to-crawl")
    return queue, [Path(word) for word in dict.fromkeys(words)]


def _timestamp(written: str | None) -> float | None:
    try:
        time = None if written is None else quantities.moment(written)
    except Mistake as mistake:
        raise InputError(f"--timestamp: {mistake.cause}. {mistake.remedy}") from None
    if time is not None and not 0 <= time < quantities.NEVER:
        raise InputError("--timestamp: the time is too far off. Give one in the years 1970 to 8998.")
    return time


def _listings(
    arguments: argparse.Namespace, settings: Settings, paths: list[Path], *, live_by_default: bool
) -> list[SourceContents]:
    frequency, only = (arguments.frequency or "frequent").strip().lower(), arguments.target_id or ()
    frequencies_named(frequency)
    if only and (arguments.surt_file or arguments.watched_surt_file):
        raise InputError("A SURT file lists the whole feed. Write it in a run that has no --target-id.")
    listings = [read_path(path) for path in paths]
    if saved := arguments.feed:
        listings.append(read_targets(name_of(saved), lambda: read_feed(saved), frequency, only))
    elif any(getattr(arguments, flag) for flag in _ASK_FOR_THE_FEED) or (live_by_default and not paths):
        with W3act.from_settings(settings) as w3act:
            fetch = w3act.whole_feed if arguments.licensed else w3act.feed
            listings.append(read_targets(FEED, lambda: fetch(frequency), frequency, only))
    return listings or ([read_path(settings.jobs)] if settings.jobs else [])


def _write_seed_lists(arguments: argparse.Namespace, listings: list[SourceContents]) -> None:
    """Writes seed lists for another crawler, but not from a feed that failed, which would empty its scope."""
    if arguments.dry_run or any(listing.place in listing.errors for listing in listings):
        return
    for path, watched_only in ((arguments.surt_file, False), (arguments.watched_surt_file, True)):
        if path:
            write_seed_list(path, listings, watched_only=watched_only)


@contextmanager
def _services(settings: Settings, *, dry_run: bool) -> Iterator[Services]:
    """Opens the services. A dry run, or one with nothing named, must not create a data folder by accident."""
    in_use = settings.dir if settings.database_url else settings.dir / "state.sqlite"
    if dry_run and not in_use.exists():
        with TemporaryDirectory() as empty, open_services(replace(settings, dir=Path(empty))) as services:
            yield services
    else:
        with open_services(settings) as services:
            yield services


def _forget(place: str, settings: Settings) -> int:
    with _services(settings, dry_run=True) as services, services.db.write() as tx:
        if not (ledger.forget(tx, place) or ledger.forget(tx, name_of(Path(place)))):
            known = sorted({each.place for each in ledger.current(tx)} | {f.place for f in ledger.faults(tx)})
            raise InputError(f"Nothing is expected from {place!r}. Known: {', '.join(known) or 'none'}.")
    print("No more launches are expected from there.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
