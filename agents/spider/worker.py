"""A spider's worker: it reads captures, publishes their items, and only then closes their rows."""

import base64
import threading
import time
from collections.abc import Collection, Iterable
from functools import partial

import msgspec

from hirsel.agents.spider.api import Link, Response
from hirsel.agents.spider.process import SpiderFailed, SpiderProcess
from hirsel.shared.archive.access_rules import Rules, load_rules
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.archive.records import Unreachable
from hirsel.shared.archive.warcs import UNREACHABLE_FOR
from hirsel.shared.base.errors import InputError
from hirsel.shared.curation.exports.items import Item, items_of
from hirsel.shared.curation.exports.spider_items import MAX_QUEUED_BODY, as_message, wrapped
from hirsel.shared.frontier import parses, senders
from hirsel.shared.frontier.parses import Parse, Parsed
from hirsel.shared.frontier.senders import Sender
from hirsel.shared.runtime.due_rows import take_lost
from hirsel.shared.runtime.queues.contract import MAX_BODY
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.spider_kinds import LINK, queue_of
from hirsel.shared.runtime.work_orders import for_extractor, for_spiders
from hirsel.shared.runtime.worker import Output, publish_all
from hirsel.shared.web.links.charset import decode_text
from hirsel.shared.web.warc.member import DamagedRecord

OVERDUE_AFTER = 5.0
COMMIT_EVERY = 0.25


class SpiderWorker:
    def __init__(self, services: Services, spider: str, stop: threading.Event) -> None:
        self._services = services
        self._spider = spider
        self._process = SpiderProcess(spider, services.settings.spider_timeout, stop)
        self._busy_at = time.monotonic()
        self._finished: dict[int, Parsed] = {}
        self._unsent: dict[str, list[bytes]] = {}
        self._unsent_bytes = 0
        self._rules = Rules(())

    def close(self) -> None:
        self._process.close()

    def work_on(self, capture_ids: Collection[int]) -> None:
        """Raises InputError if a page failed, once the others are done, so that its message is parked."""
        self._finished, self._unsent, self._unsent_bytes = {}, {}, 0
        with self._services.db.write(durable=False) as tx:
            pages = parses.begin(tx, self._spider, capture_ids, self._services.settings.spider_timeout)
            sender_of = senders.of_captures(tx, [page.capture_id for page in pages])
            self._rules = load_rules(tx)
        commit_at = time.monotonic() + COMMIT_EVERY
        failures = []
        for page in pages:
            if failure := page.failure or self._try(page, sender_of[page.capture_id]):
                failures.append(failure)
            if time.monotonic() > commit_at:
                self._commit()
                commit_at = time.monotonic() + COMMIT_EVERY
        self._commit()
        self._busy_at = time.monotonic()
        if failures:
            raise InputError(failures[0])

    def park(self, capture_ids: Collection[int], reason: str) -> None:
        with self._services.db.write() as tx:
            onward = parses.park(tx, capture_ids, reason)
        publish_all(self._services.broker, for_extractor(onward))

    def reissue(self) -> list[Output]:
        """Reissues lost pages, but only after a pause: a queue also looks empty while a message is in flight."""
        if time.monotonic() - self._busy_at < OVERDUE_AFTER / 2:
            return []
        overdue = partial(parses.overdue, spider=self._spider, seconds=OVERDUE_AFTER)
        lost = take_lost(self._services, queue_of(self._spider), overdue, parses.mark_issued)
        return for_spiders({self._spider: lost})

    def _try(self, page: Parse, sender: Sender) -> str | None:
        """Parses one page. Returns the reason if that fails."""
        try:
            work = self._pass_along if self._spider == LINK else self._parse
            self._finished[page.capture_id] = work(page.capture_id, sender)
        except (SpiderFailed, DamagedRecord, Unreachable) as error:
            if isinstance(error, Unreachable) and not error.gone and page.waited < UNREACHABLE_FOR:
                return None  # it stays pending and is issued again, perhaps to a worker that can reach it
            # Noted, so that finding the one message to park does not run the spider again.
            with self._services.db.write(durable=False) as tx:
                parses.fail(tx, page.capture_id, str(error))
            return str(error)
        return None

    def _pass_along(self, capture_id: int, sender: Sender) -> Parsed:
        for item in items_of(self._services, [capture_id], max_body=MAX_QUEUED_BODY):
            self._send(sender, item, map(as_message, [item]))
        return Parsed()

    def _parse(self, capture_id: int, sender: Sender) -> Parsed:
        page = next(items_of(self._services, [capture_id], bodies="base64"), None)
        if page is None:
            return Parsed()
        try:
            parsed = self._process.parse(_response(page))
        except SpiderFailed as error:
            raise SpiderFailed(f"{error}, on {page.url}") from None
        self._send(
            sender, page, map(msgspec.json.encode, wrapped(sender, page.url, page.timestamp, parsed.items))
        )
        return parsed

    def _send(self, sender: Sender, page: Item, messages: Iterable[bytes]) -> None:
        if sender.results_queue is None or self._rules.withholds(page.url, timestamp_of(page.timestamp)):
            return
        for message in messages:
            self._unsent.setdefault(sender.results_queue, []).append(message)
            self._unsent_bytes += len(message)
            if self._unsent_bytes > MAX_BODY:
                self._publish()

    def _publish(self) -> None:
        unsent, self._unsent, self._unsent_bytes = self._unsent, {}, 0
        for queue, messages in unsent.items():
            self._services.broker.publish(queue, messages, durable=True)

    def _commit(self) -> None:
        self._publish()  # first: a crash after this line repeats items, but loses none
        finished, self._finished = self._finished, {}
        if finished:
            with self._services.db.write(durable=False) as tx:
                onward = parses.close(tx, finished)
            publish_all(self._services.broker, for_extractor(onward))


def _response(page: Item) -> Response:
    headers = [(name.lower(), value) for name, values in page.response_headers.items() for value in values]
    body = base64.b64decode(page.body or "")
    return Response(
        url=page.url,
        status=page.status_code,
        headers={name.lower(): ", ".join(values) for name, values in page.response_headers.items()},
        body=body,
        text=decode_text(headers, body),
        links=[Link(link.url, link.text) for link in page.links],
        attrs=page.attrs or {},
        truncated=page.truncated,
    )
