"""Finds the links of captures, and admits those in scope to the frontier."""

import threading
from contextlib import closing
from functools import partial

from hirsel.agents.extractor.extraction import Extraction
from hirsel.shared.frontier.admit import pages
from hirsel.shared.runtime.messages import CAPTURES_TO_EXTRACT, Captures, decode_captures
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.work_orders import for_extractor
from hirsel.shared.runtime.worker import Output, serve


def extract_links(extraction: Extraction, batch: list[Captures]) -> list[Output]:
    return for_extractor(extraction.extract([capture for message in batch for capture in message.captures]))


def _close_parked(services: Services, message: Captures, reason: str) -> None:
    with services.db.write() as tx:
        pages.park(tx, message.captures, reason)


def run(services: Services, stop: threading.Event) -> None:
    with closing(Extraction(services)) as extraction:
        serve(
            services.broker,
            CAPTURES_TO_EXTRACT,
            partial(extract_links, extraction),
            decode=decode_captures,
            stop=stop,
            most=8,
            on_park=partial(_close_parked, services),
        )
