#!/usr/bin/env python3
"""A command-line client for W3ACT. It prints the HTTP status, and then the body."""

import argparse
import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from inspect import Parameter, signature
from pathlib import Path

if not __package__:  # run as a script: the path holds this folder, where it needs the one above
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from hirsel.shared.base import script_environment

    script_environment.enter()

from hirsel.shared.base import quantities
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.problems import Mistake, shown, suggest
from hirsel.shared.base.terminal import printable, run_command
from hirsel.shared.jobs.addresses import read_address
from hirsel.shared.jobs.w3act.client import W3act, W3actRefused, W3actReply
from hirsel.shared.jobs.w3act.feed import FREQUENCIES
from hirsel.shared.jobs.w3act.flags import add_w3act_flags, with_w3act_flags
from hirsel.shared.rules.document_kinds import file_name
from hirsel.shared.runtime.settings import load_settings


class Actions:
    """Each method is an action, and its parameters are the words that follow the action's name."""

    def __init__(self, w3act: W3act, flags: argparse.Namespace) -> None:
        self._w3act = w3act
        self._flags = flags

    def list_targets(self) -> W3actReply:
        return _as_reply(self._w3act.targets())

    def get_target(self, id: str) -> W3actReply:
        return _as_reply(self._w3act.target(_number(id)))

    def crawl_feed(self, frequency: str = "all") -> W3actReply:
        return _as_reply(self._w3act.feed(frequency))

    def add_target(self, url: str, title: str, frequency: str = "") -> W3actReply:
        if not title.strip():
            raise Mistake("the title is empty", "Give one.")
        return self._w3act.add_target(_url(url), title, frequency and _frequency(frequency))

    def update_target_schedule(self, id: str, frequency: str, start: str, end: str = "") -> W3actReply:
        first = quantities.moment(start)
        last = quantities.moment(end, end_of_day=True) if end else None
        if last is not None and last < first:
            raise Mistake("the schedule ends before it starts", "Correct START or END.")
        return self._w3act.set_schedule(_number(id), _frequency(frequency), first, last, self._flags.watched)

    def set_selector(self, id: str, user_id: str = "1") -> W3actReply:
        return self._w3act.update(_number(id), {"selector": _number(user_id)}, self._flags.watched)

    def watch_target(self, id: str, prefix: str | None = None) -> W3actReply:
        return self._w3act.watch(_number(id), prefix and re.sub(r"(?i)^https?://", "", prefix))

    def unwatch_target(self, id: str) -> W3actReply:
        return self._w3act.unwatch(_number(id))

    def add_document(self, id: str, timestamp: str, document_url: str, landing_url: str) -> W3actReply:
        return self._w3act.add_document(
            {
                "target_id": _number(id),
                "wayback_timestamp": _timestamp(timestamp),
                "document_url": _url(document_url),
                "landing_page_url": _url(landing_url),
                "filename": file_name(_url(document_url)),
                "size": self._flags.size,
            }
        )


ACTIONS: dict[str, Callable[..., W3actReply]] = {
    name.replace("_", "-"): method for name, method in vars(Actions).items() if not name.startswith("_")
}


def main(argv: list[str] | None = None) -> int:
    return run_command(_run, argv)


def _run(argv: list[str]) -> int:
    try:
        reply = _perform(_parser().parse_intermixed_args(argv))
    except W3actRefused as refused:
        reply = refused.reply
    print(reply.status, printable(reply.text.replace("\r\n", "\n"), "\\u{:04x}"), sep="\n")
    return 0 if reply.ok else 2 if reply.status in (400, 404, 409) else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="actions:\n" + "\n".join(f"  {_usage(name)}" for name in ACTIONS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("action")
    parser.add_argument("words", nargs="*", default=[], metavar="ARGUMENT")
    add_w3act_flags(parser)
    parser.add_argument("--size", type=int, default=0, help="the document's bytes, for add-document")
    told = parser.add_mutually_exclusive_group()
    for flag, watched in (("--watched", True), ("--not-watched", False)):
        about = "the target's state, for a W3ACT that does not tell it"
        told.add_argument(flag, dest="watched", action="store_const", const=watched, help=about)
    return parser


def _usage(name: str) -> str:
    _, *parameters = signature(ACTIONS[name]).parameters.values()
    words = (p.name.upper() if p.default is Parameter.empty else f"[{p.name.upper()}]" for p in parameters)
    return " ".join((name, *words))


def _perform(flags: argparse.Namespace) -> W3actReply:
    action = ACTIONS.get(flags.action)
    if action is None:
        raise InputError(f"There is no action {shown(flags.action)}. {suggest(flags.action, tuple(ACTIONS))}")
    try:
        signature(action).bind(None, *flags.words)
    except TypeError:
        raise InputError(f"Usage: {_usage(flags.action)}. Put an argument with spaces in quotes.") from None
    if flags.size < 0:
        raise InputError("--size is below zero. Give the document's length in bytes.")
    with W3act.from_settings(with_w3act_flags(load_settings(), flags)) as w3act:
        try:
            return action(Actions(w3act, flags), *flags.words)
        except Mistake as mistake:
            raise InputError(f"{flags.action}: {mistake.cause}. {mistake.remedy}") from None


def _as_reply(value: object) -> W3actReply:
    return W3actReply(200, json.dumps(value, indent=1).encode())


def _number(word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", word):
        raise Mistake(f"{shown(word)} is not an id", "Give the number that list-targets shows.")
    return int(word)


def _frequency(word: str) -> str:
    if word.upper() not in FREQUENCIES:
        raise Mistake(f"{shown(word)} is not a frequency", suggest(word, FREQUENCIES))
    return word.upper()


def _url(word: str) -> str:
    return read_address(word).given


def _timestamp(word: str) -> str:
    with suppress(ValueError):
        if re.fullmatch(r"[0-9]{14}", word) and datetime.strptime(word, "%Y%m%d%H%M%S"):
            return word
    raise Mistake(f"{shown(word)} is not a Wayback timestamp", "Write 14 digits, as in 20160202235322.")


if __name__ == "__main__":
    sys.exit(main())
