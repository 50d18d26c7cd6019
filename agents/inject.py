#!/usr/bin/env python3
"""Send URLs to be crawled. One that names no job joins the standing job, `injected`."""

import argparse
import sys
from pathlib import Path

if not __package__:  # run as a script: the path holds this folder, where it needs the one above
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from hirsel.shared.base import script_environment

    script_environment.enter()

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.terminal import run_command
from hirsel.shared.frontier import handover
from hirsel.shared.runtime.agent_variables import AMQP_URL
from hirsel.shared.runtime.messages import URIS_TO_CRAWL, URIS_TO_RENDER, Ancestry, Uri
from hirsel.shared.runtime.queues import open_broker
from hirsel.shared.runtime.settings import Settings, load_settings
from hirsel.shared.runtime.worker import Output, publish_all
from hirsel.shared.web.urls import resolve

MOST_PAGES = 10_000


def main(argv: list[str] | None = None) -> int:
    return run_command(_inject, argv)


def _inject(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    settings = load_settings(arguments.dir).overridden(
        amqp_url=arguments.amqp_url, exchange=arguments.exchange
    )
    handover.check_installation(settings, AMQP_URL)
    queue, urls = _queue_and_urls(arguments, settings)
    orders = [Output(queue, _message(url, queue, arguments, settings), durable=True) for url in urls]
    with open_broker(settings) as broker:
        publish_all(broker, orders)
    handover.confirm_messages(settings)
    print(f"Sent {len(urls)} {'URL' if len(urls) == 1 else 'URLs'} to {settings.queue_name(queue)}.")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="They wait until agents run, as under `hirsel serve` or supervisord."
    )
    parser.add_argument("queue", nargs="?", help=f"default: {URIS_TO_CRAWL}, or {URIS_TO_RENDER} with -d har")
    parser.add_argument("uri", nargs="+")
    parser.add_argument("-a", "--amqp-url", help="default: HIRSEL_AMQP_URL, else the embedded queues")
    parser.add_argument("-e", "--exchange", help="default: HIRSEL_EXCHANGE, else heritrix")
    parser.add_argument(
        "-d", "--destination", choices=("har", "h3"), help="the message's form: render or crawl"
    )
    parser.add_argument("-s", "--source", default="", help="a tag for the crawl log")
    parser.add_argument("-S", "--seed", action="store_true", help="crawl what is under it, not only the page")
    parser.add_argument("-F", "--force-fetch", action="store_true", help="even if the launch has fetched it")
    parser.add_argument("-P", "--pager", action="store_true", help="also send page=2 and onward of a listing")
    parser.add_argument(
        "--pages", type=int, default=10, help="the last page that --pager sends (default: 10)"
    )
    parser.add_argument("-j", "--job", help="the job to join")
    parser.add_argument("--dir", type=Path, help="default: HIRSEL_DIR, else ./hirsel-data")
    return parser


def _queue_and_urls(arguments: argparse.Namespace, settings: Settings) -> tuple[str, list[str]]:
    queue, given = arguments.queue, arguments.uri
    if queue is None or "://" in queue:
        given = [queue, *given] if queue else given
        queue = URIS_TO_RENDER if arguments.destination == "har" else URIS_TO_CRAWL
    ours = {
        name: each for each in (URIS_TO_CRAWL, URIS_TO_RENDER) for name in (each, settings.queue_name(each))
    }
    if queue not in ours:
        _check_it_is_read(queue, settings)
    if bad := [uri for uri in given if not resolve(uri)]:
        raise InputError(
            "\n".join(f"{uri!r} is not an http or https URL. Write it with its scheme." for uri in bad)
        )
    if not 1 <= arguments.pages <= MOST_PAGES:
        raise InputError(f"--pages is {arguments.pages}. Give a number from 1 to {MOST_PAGES:,}.")
    later = range(2, arguments.pages + 1) if arguments.pager else ()
    urls = [page for uri in given for page in (uri, *(_page(uri, number) for number in later))]
    return ours.get(queue, queue), urls


def _check_it_is_read(queue: str, settings: Settings) -> None:
    """Refuses a queue that nothing reads: a mistyped name would make one, and the URL would never be crawled."""
    with open_broker(settings) as broker:
        if not broker.exists(queue):
            names = f"{settings.queue_name(URIS_TO_CRAWL)} or {settings.queue_name(URIS_TO_RENDER)}"
            raise InputError(f"There is no queue called {queue!r}. Use {names}, or set HIRSEL_QUEUE_NAMES.")


def _page(uri: str, number: int) -> str:
    listing = uri.partition("#")[0]
    return f"{listing}{'&' if '?' in listing else '?'}page={number}"


def _message(url: str, queue: str, arguments: argparse.Namespace, settings: Settings) -> Uri:
    ancestry = Ancestry.tagged(arguments.source)
    common = {"is_seed": arguments.seed, "force_fetch": arguments.force_fetch, "job": arguments.job}
    if arguments.destination == "har" or (arguments.destination is None and queue.endswith(URIS_TO_RENDER)):
        return Uri(url, metadata=ancestry, client_id=settings.queue_name(URIS_TO_CRAWL), **common)
    return Uri(url, parent_url=url, parent_url_metadata=ancestry, hop="", **common)


if __name__ == "__main__":
    sys.exit(main())
