"""`hirsel feed` and `hirsel drain`: Scrapy Cluster's requests in, and items and replies out."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hirsel.cli.commands.common import Dir, installation, say
from hirsel.shared.base.errors import InputError

_AT_ONCE = 50


def feed(
    requests: Annotated[
        list[str], typer.Argument(metavar="JSON | FILE | -", help="A file holds one request, or one a line.")
    ],
    folder: Dir = None,
) -> None:
    """Send Scrapy Cluster's crawl, info and stop requests. If any is bad, none is sent."""
    from hirsel.shared.base.words import counted
    from hirsel.shared.frontier import handover
    from hirsel.shared.runtime.agent_variables import AMQP_URL
    from hirsel.shared.runtime.messages import CRAWL_REQUESTS
    from hirsel.shared.runtime.settings import load_settings

    given = [each for position, word in enumerate(requests, 1) for each in _read(word, position)]
    if problems := [f"{place}: {problem}" for place, body in given if (problem := _problem_with(body))]:
        raise InputError("\n".join(problems))
    handover.check_installation(load_settings(folder), AMQP_URL)
    with installation(folder, create=True) as services:
        services.broker.publish(CRAWL_REQUESTS, [body for _, body in given], durable=True)
        handover.confirm_messages(services.settings)
        say(f"Sent {counted(len(given), 'request')} to {services.settings.queue_name(CRAWL_REQUESTS)}.")


def _read(word: str, position: int) -> list[tuple[str, bytes]]:
    """Yields each request, with where it came from for error messages."""
    import msgspec

    if word.lstrip().startswith(("{", "[")):
        return [(f"request {position}", word.encode(errors="surrogateescape"))]
    try:
        content = sys.stdin.buffer.read() if word == "-" else Path(word).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {word}: {error.strerror}. Give a file, or a JSON object.") from None
    name, content = "standard input" if word == "-" else word, content.removeprefix(b"\xef\xbb\xbf")
    try:
        msgspec.json.decode(content, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return [(f"{name}:{at}", line) for at, line in enumerate(content.splitlines(), 1) if line.strip()]
    return [(name, content)]


def _problem_with(body: bytes) -> str | None:
    from hirsel.shared.interop.scrapy_cluster.translation import seed_for
    from hirsel.shared.runtime.scrapy_messages import CrawlRequest, decode_request

    try:
        if isinstance(request := decode_request(body), CrawlRequest):
            seed_for(request)
    except (ValueError, RecursionError, InputError) as error:
        return str(error)
    return None


def drain(
    queue: Annotated[str, typer.Argument(help="crawled-items, crawl-replies, or a job's results_queue.")],
    wait: Annotated[float, typer.Option(min=0, help="End after so many seconds without a message.")] = 1.0,
    num: Annotated[int | None, typer.Option("-n", "--num", min=1, help="End after so many messages.")] = None,
    folder: Dir = None,
) -> None:
    """Print a queue's items or replies, and remove them. Each takes one line."""
    from hirsel.shared.runtime.spider_kinds import is_for_agents

    if is_for_agents(queue):
        raise InputError(f"{queue} holds the agents' work. To look at it, run: hirsel peek {queue}")
    with installation(folder) as services, services.broker.consume(queue, _AT_ONCE) as consumer:
        left = sys.maxsize if num is None else num
        while left and (taken := consumer.take(min(left, _AT_ONCE), wait)):
            sys.stdout.buffer.writelines(each.body + b"\n" for each in taken)
            sys.stdout.buffer.flush()
            consumer.ack(taken)
            left -= len(taken)
