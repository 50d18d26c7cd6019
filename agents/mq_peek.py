#!/usr/bin/env python3
"""Show what is waiting in the queues, without consuming it."""

import argparse
import json
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

if not __package__:  # run as a script: the path holds this folder, where it needs the one above
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from hirsel.shared.base import script_environment

    script_environment.enter()

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.terminal import run_command
from hirsel.shared.runtime.queues import Broker, open_broker
from hirsel.shared.runtime.settings import Settings, load_settings
from hirsel.shared.runtime.spider_kinds import all_queues

MAX_NUM = 10_000


def main(argv: list[str] | None = None) -> int:
    return run_command(_peek, argv)


def _peek(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    settings = _settings(arguments)
    with open_broker(settings) as broker:
        lines = _answer(broker, settings, arguments)
    for line in lines:
        print(_printable(line))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, epilog="With no queue, it lists them all.")
    parser.add_argument("exchange", nargs="?", help="may be left out")
    parser.add_argument("queue", nargs="?", help="Hirsel's name for it, or the broker's")
    parser.add_argument("-a", "--amqp-url", help="default: HIRSEL_AMQP_URL, else the embedded queues")
    parser.add_argument("-n", "--num", type=int, default=10, help="how many messages to show (default: 10)")
    parser.add_argument("--dir", type=Path, help="default: HIRSEL_DIR, else ./hirsel-data")
    parser.add_argument("--parked", action="store_true", help="show parked messages, with their reasons")
    parser.add_argument("--requeue", action="store_true", help="send all parked messages back to work")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    return parser


def _settings(arguments: argparse.Namespace) -> Settings:
    if not 1 <= arguments.num <= MAX_NUM:
        raise InputError(f"--num is {arguments.num}. Give a number from 1 to {MAX_NUM:,}.")
    settings = load_settings(arguments.dir).overridden(amqp_url=arguments.amqp_url)
    marks = (settings.dir / name for name in ("queues.sqlite", "state.sqlite"))
    if not settings.amqp_url and not any(map(os.path.exists, marks)):  # Path.exists can raise
        raise InputError(
            f"There are no queues in {settings.dir}. Name the crawl's folder with --dir, or give --amqp-url."
        )
    return replace(settings, exchange=arguments.exchange) if arguments.queue else settings


def _answer(broker: Broker, settings: Settings, arguments: argparse.Namespace) -> list[str]:
    name = arguments.exchange if arguments.queue is None else arguments.queue
    queues = all_queues() if name is None else (_find(broker, settings, name),)
    if arguments.requeue:
        count = sum(broker.requeue_parked(queue) for queue in queues)
        return [json.dumps({"requeued": count}) if arguments.json else f"Requeued: {count}"]
    if arguments.parked:
        return _parked(broker, queues, arguments.num, arguments.json)
    if name is None:
        return _overview(broker, arguments.json)
    bodies = [_text(body) for body in broker.peek(queues[0], arguments.num)]
    if arguments.json:
        return [json.dumps({"queue": queues[0], "messages": bodies})]
    if not bodies:
        print(_printable(f"Nothing is waiting in {name}."), file=sys.stderr)
    return bodies


def _find(broker: Broker, settings: Settings, name: str) -> str:
    queues = all_queues()
    known = {settings.queue_name(queue): queue for queue in queues} | {queue: queue for queue in queues}
    if name in known:
        return known[name]
    if name.isprintable() and broker.exists(name):
        return name
    close = get_close_matches(name, known, n=1)
    remedy = f"Did you mean {close[0]!r}?" if close else f"The queues are: {', '.join(queues)}."
    raise InputError(f"There is no queue {name!r}. {remedy}")


def _overview(broker: Broker, as_json: bool) -> list[str]:
    counts = broker.overview(all_queues())
    if as_json:
        return [
            json.dumps({"queues": [{"queue": queue, **each._asdict()} for queue, each in counts.items()]})
        ]
    rows = [("queue", "ready", "delayed", "parked"), *((queue, *each) for queue, each in counts.items())]
    width = max(map(len, counts))
    return [f"{queue:{width}} {ready:>9} {delayed:>9} {parked:>9}" for queue, ready, delayed, parked in rows]


def _parked(broker: Broker, queues: Iterable[str], limit: int, as_json: bool) -> list[str]:
    rows = [
        {"queue": queue, "at": f"{at:%Y-%m-%dT%H:%M:%SZ}", "reason": reason, "body": _text(body)}
        for queue in queues
        for body, reason, at in broker.parked(queue, limit)
    ]
    if as_json:
        return [json.dumps({"parked": rows})]
    if not rows:
        print("Nothing is parked.", file=sys.stderr)
    flat = (row | {"reason": row["reason"].replace("\n", " ")} for row in rows)
    return [line.format_map(row) for row in flat for line in ("{at} {queue}: {reason}", "  {body}")]


def _text(body: bytes) -> str:
    return body.decode(errors="backslashreplace")


def _printable(text: str) -> str:
    """Escapes control characters as JSON does: messages quote pages, which must not control the terminal."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)


if __name__ == "__main__":
    sys.exit(main())
