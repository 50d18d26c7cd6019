"""Admits URLs from outside to the frontier, and answers Scrapy Cluster's requests."""

import threading
from collections.abc import Iterator
from functools import partial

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
    """Handles messages in order, so that an action sees the requests before it. It has its own transactions."""
    additions: list[Uris | CrawlRequest] = []
    for message in batch:
        if isinstance(message, ActionRequest):
            yield from _admit(services, additions, to_render)
            additions = []
            yield Output(CRAWL_REPLIES, actions.answer(services.db, message), durable=True)
        else:
            additions.append(message)
    yield from _admit(services, additions, to_render)


def _admit(services: Services, messages: list[Uris | CrawlRequest], to_render: bool) -> list[Output]:
    if not messages:
        return []
    with services.db.write() as tx:
        return [output for message in messages for output in _handle(tx, message, to_render)]


def _handle(tx: Tx, message: Uris | CrawlRequest, to_render: bool) -> list[Output]:
    if isinstance(message, CrawlRequest):
        return for_extractor(crawls.submit(tx, message))
    return for_extractor([again for uri in message.uris for again in receive(tx, uri, to_render=to_render)])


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
