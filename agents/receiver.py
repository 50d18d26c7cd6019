"""Admits URLs from outside to the frontier."""

import threading
from functools import partial

from shared.messages import URIS_TO_CRAWL, URIS_TO_RENDER, Uris, decode_uris
from shared.services import Services
from shared.state.receiving import receive
from shared.work_orders import for_extractor
from shared.worker import Output, serve, side_by_side


def receive_uris(services: Services, batch: list[Uris]) -> list[Output]:
    with services.db.write() as tx:
        return for_extractor(
            [again for message in batch for uri in message.uris for again in receive(tx, uri)]
        )


def run(services: Services, stop: threading.Event) -> None:
    agent = partial(receive_uris, services)
    loops = (
        partial(serve, services.broker, queue, agent, decode=decode_uris, stop=stop)
        for queue in (URIS_TO_CRAWL, URIS_TO_RENDER)
    )
    side_by_side(list(loops), stop)
