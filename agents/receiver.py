"""Admits URLs from outside to the frontier, and answers Scrapy Cluster's requests."""

import threading
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from hirsel.shared.frontier.admit.outside_urls import receive
from hirsel.shared.interop.scrapy_cluster import actions, crawls
from hirsel.shared.interop.scrapy_cluster.expiry import announce
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.messages import (
    CRAWL_REPLIES,
    CRAWL_REQUESTS,
    URIS_TO_CRAWL,
    URIS_TO_RENDER,
    Uris,
    decode_uris,
)
from hirsel.shared.runtime.scrapy_messages import ActionRequest, CrawlRequest, Request, decode_request
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.work_orders import for_extractor
from hirsel.shared.runtime.worker import Output, serve, side_by_side


def receive_messages(
    services: Services, batch: list[Uris | Request], to_render: bool = False
) -> Iterator[Output]:
    """Handles messages in order, so that an `info` sees the requests before it. An `info` takes no write lock."""
    for is_info, messages in groupby(batch, _is_info):
        with services.db.read() if is_info else services.db.write() as tx:
            outputs = [output for message in messages for output in _handle(tx, message, to_render)]
        yield from outputs


def _is_info(message: Uris | Request) -> bool:
    return isinstance(message, ActionRequest) and message.action == "info"


def _handle(tx: Tx, message: Uris | Request, to_render: bool) -> list[Output]:
    if isinstance(message, Uris):
        return for_extractor(
            [again for uri in message.uris for again in receive(tx, uri, to_render=to_render)]
        )
    if isinstance(message, CrawlRequest):
        return for_extractor(crawls.submit(tx, message))
    reply = actions.info(tx, message) if _is_info(message) else actions.stop(tx, message)
    return [Output(CRAWL_REPLIES, reply, durable=True)]


def run(services: Services, stop: threading.Event) -> None:
    listen = partial(serve, services.broker, agent=partial(receive_messages, services), stop=stop)
    ours = {URIS_TO_CRAWL, URIS_TO_RENDER} - set(services.settings.shepherd_queues)
    side_by_side(
        [
            *(
                partial(
                    listen,
                    queue,
                    agent=partial(receive_messages, services, to_render=queue == URIS_TO_RENDER),
                    decode=decode_uris,
                )
                for queue in ours
            ),
            partial(listen, CRAWL_REQUESTS, decode=decode_request, tend=partial(announce, services)),
        ],
        stop,
    )
