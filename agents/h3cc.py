#!/usr/bin/env python3
"""Question and control a crawler: Hirsel itself, or a Heritrix 3 if one is named."""

import argparse
import json
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

if not __package__:  # run as a script: the path holds this folder, where it needs the one above
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from hirsel.shared.base import script_environment

    script_environment.enter()

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.terminal import run_command
from hirsel.shared.base.version import VERSION
from hirsel.shared.frontier.admit.w3act_targets import rules_of
from hirsel.shared.interop.heritrix.crawler import ACTIONS, Crawler, from_xml
from hirsel.shared.interop.heritrix.local import EVERYTHING, Local
from hirsel.shared.jobs.w3act.client import W3act
from hirsel.shared.jobs.w3act.feed import read_feed, targets_from_feed
from hirsel.shared.jobs.w3act.flags import add_w3act_flags, with_w3act_flags
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings, load_settings
from hirsel.shared.web.urls import resolve

MOST_LISTED = 100_000

Arguments = argparse.Namespace


def main(argv: list[str] | None = None) -> int:
    return 2 if run_command(_run, argv) else 0  # as Shepherd's does, whatever the error


def _run(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    if arguments.verbose:
        logging.basicConfig(format="%(message)s")
        logging.getLogger("urllib3").setLevel(logging.DEBUG)
    with _crawler(arguments, load_settings(arguments.dir)) as crawler:
        for line in COMMANDS[arguments.command](crawler, arguments):
            print(_printable(line))
    return 0


@contextmanager
def _crawler(arguments: Arguments, settings: Settings) -> Iterator[Crawler]:
    named = arguments.host or arguments.port
    if arguments.hirsel or not (named or arguments.user or arguments.password or settings.heritrix_url):
        if not (settings.database_url or settings.dir.is_dir() or arguments.command == "fc-sync"):
            raise InputError(
                f"There is no data folder at {settings.dir}. Name it with --dir, or a Heritrix with -H."
            )
        with open_services(settings) as services:
            yield Local(services, arguments.job)
        return
    from hirsel.shared.interop.heritrix.remote import Remote

    user, password = (
        arguments.user or settings.heritrix_user,
        arguments.password or settings.heritrix_password,
    )
    if not user or not password:
        raise InputError(
            "Heritrix needs an account, and there is no default. "
            "Give -u and -p, or set HIRSEL_HERITRIX_USER and HIRSEL_HERITRIX_PASSWORD."
        )
    host = arguments.host or "localhost"
    given = f"https://{f'[{host}]' if ':' in host else host}:{arguments.port or 8443}"
    url = given if named else settings.heritrix_url or given
    with closing(Remote(url, user, password, arguments.job, arguments.fingerprint)) as remote:
        yield remote


def _jobs(crawler: Crawler) -> list[dict[str, Any]]:
    return from_xml(crawler.engine_xml()).get("jobs") or []


def _job_status(crawler: Crawler, arguments: Arguments) -> list[str]:
    page = from_xml(crawler.job_xml())
    return [page.get("crawlControllerState") or page.get("statusDescription") or "Unknown"]


def _job_summary(crawler: Crawler, arguments: Arguments) -> Iterator[str]:
    page = from_xml(crawler.job_xml())
    yield f"{page.get('shortName')}: {page.get('statusDescription')}"
    for report in ("uriTotalsReport", "sizeTotalsReport", "rateReport", "elapsedReport"):
        yield from (f"  {name}: {value}" for name, value in (page.get(report) or {}).items())


def _pending(crawler: Crawler, url: str | None, limit: int) -> list[str]:
    waiting = crawler.pending(url, limit)
    return [*map(str, waiting), "", f"---- Total {len(waiting)} pending urls listed ----"]


def _act(crawler: Crawler, arguments: Arguments) -> list[str]:
    crawler.act(arguments.command.removeprefix("job-"), arguments.checkpoint)
    return _job_status(crawler, arguments)


def _sync(crawler: Crawler, arguments: Arguments) -> list[str]:
    if arguments.feed:
        entries = read_feed(arguments.feed)
    else:
        with W3act.from_settings(with_w3act_flags(load_settings(arguments.dir), arguments)) as w3act:
            entries = list(w3act.whole_feed(arguments.frequency))
    targets, problems = targets_from_feed(entries)
    rules, warnings = rules_of(targets)
    for warning in (*problems, *warnings):
        print(_printable(f"Skipped: {warning}"), file=sys.stderr)
    if entries and not rules:
        raise InputError("None of the feed's targets can be read, so nothing was changed.")
    return crawler.sync(rules)


def _query_url(arguments: Arguments) -> str:
    given = arguments.query_url
    if not given:
        raise InputError(f"{arguments.command} needs a URL. Give one with -q.")
    if not (url := resolve(given if "://" in given else f"http://{given}")):
        raise InputError(f"{given!r} is not an http or https URL.")
    return url


def _json(content: object) -> list[str]:
    return [json.dumps(content, indent=2)]


def _printable(text: str) -> str:
    """Escapes control characters: these URLs come from the web, and must not control the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text.replace("\r\n", "\n"))


COMMANDS: dict[str, Callable[[Crawler, Arguments], Iterable[str]]] = {
    "info-xml": lambda crawler, _: [crawler.job_xml().decode(errors="replace").strip()],
    "list": lambda crawler, _: [job["shortName"] for job in _jobs(crawler)],
    "list-jobs": lambda crawler, _: [job["shortName"] for job in _jobs(crawler)],
    "status": lambda crawler, _: [
        f"{job['shortName']}: {job['statusDescription']}" for job in _jobs(crawler)
    ],
    "job-summary": _job_summary,
    "job-status": _job_status,
    "job-info": lambda crawler, _: _json(from_xml(crawler.job_xml())),
    "job-cxml": lambda crawler, _: [crawler.configuration()],
    "surt-scope": lambda crawler, _: crawler.surt_scope(),
    "show-decide-rules": lambda crawler, _: crawler.decide_rules(),
    "show-metadata": lambda crawler, _: _json(crawler.metadata()),
    "pending-urls": lambda crawler, given: _pending(crawler, None, given.query_limit),
    "pending-urls-from": lambda crawler, given: _pending(crawler, _query_url(given), given.query_limit),
    "url-status": lambda crawler, given: _json(crawler.url_status(_query_url(given), given.query_limit)),
    "fc-sync": _sync,
    **{f"job-{action}": _act for action in ACTIONS},
}


def _up_to(most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not 1 <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"give a number from 1 to {most:,}")
        return int(text)

    return number


def _matching(pattern: str, remedy: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(remedy)
        return text

    return read


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("command", choices=COMMANDS, metavar="command", help=", ".join(COMMANDS))
    job = _matching(r"(?!\.\.?$)[^\x00-\x1f\ud800-\udfff]+", "give the name of a job")
    add("-j", "--job", type=job, default=EVERYTHING, help=f"default: {EVERYTHING}, to Hirsel all of its jobs")
    add("-q", "--query-url", help="for pending-urls-from and url-status")
    add("-l", "--query-limit", type=_up_to(MOST_LISTED), default=10, help="URLs to list (default: 10)")
    add("-v", "--verbose", action="count", help="show each request that is made")
    add("-V", "--version", action="version", version=f"h3cc, of Hirsel {VERSION}")
    add("--dir", type=Path, help="default: HIRSEL_DIR, else ./hirsel-data")
    add("--hirsel", action="store_true", help="ask Hirsel, although HIRSEL_HERITRIX_URL is set")
    add("--feed", type=Path, help="for fc-sync: a saved crawl feed, in place of W3ACT")
    add("--frequency", default="all", help="for fc-sync: which of W3ACT's feeds to read (default: all)")
    add = parser.add_argument_group("Heritrix").add_argument
    host = _matching(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*(:[0-9a-fA-F.]*){2,7}", "give a host alone")
    add("-H", "--host", type=host, help="default: HIRSEL_HERITRIX_URL, else localhost")
    add("-P", "--port", type=_up_to(65_535), help="default: 8443")
    add("-u", "--user", help="default: HIRSEL_HERITRIX_USER")
    add("-p", "--password", help="default: HIRSEL_HERITRIX_PASSWORD, which other users cannot see in `ps`")
    digest = _matching(r"([0-9a-fA-F]{2}:?){32}", "give the certificate's SHA-256, in hex")
    add("--fingerprint", type=digest, help="trust only the certificate with this SHA-256")
    add("--checkpoint", help="for job-launch: the checkpoint to resume from")
    add_w3act_flags(parser, short=False)
    return parser


if __name__ == "__main__":
    sys.exit(main())
