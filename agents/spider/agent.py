"""Turns pages into items. Each kind of spider has a queue of its own."""

import threading
from contextlib import closing
from functools import partial

from hirsel.agents.spider.worker import SpiderWorker
from hirsel.shared.runtime.messages import Captures, decode_captures
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.spider_kinds import installed, queue_of
from hirsel.shared.runtime.worker import Output, serve, side_by_side


def parse_pages(parsing: SpiderWorker, batch: list[Captures]) -> list[Output]:
    """Parses pages and publishes their items itself, since those must reach the broker before a row is closed."""
    parsing.work_on([capture for message in batch for capture in message.captures])
    return []


def _serve(services: Services, spider: str, stop: threading.Event) -> None:
    with closing(SpiderWorker(services, spider, stop)) as parsing:
        serve(
            services.broker,
            queue_of(spider),
            partial(parse_pages, parsing),
            decode=decode_captures,
            stop=stop,
            most=1,  # parsing can be slow, and what one worker holds the others cannot take
            on_park=lambda message, reason: parsing.park(message.captures, reason),
            tend=parsing.reissue,
        )


def run(services: Services, stop: threading.Event, *spiders: str) -> None:
    """One worker for each of the spiders, or for each that is installed."""
    side_by_side([partial(_serve, services, spider, stop) for spider in spiders or installed()], stop)
