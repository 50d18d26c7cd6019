"""Result items, of crawls and of users' spiders, for a results queue or an export."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Struct

from hirsel.shared.curation.exports.captures import load_captures
from hirsel.shared.curation.exports.items import Bodies, Item, items_of
from hirsel.shared.frontier import parses, senders
from hirsel.shared.frontier.senders import Sender
from hirsel.shared.runtime.queues.contract import MAX_BODY
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.spider_kinds import LINK

MAX_QUEUED_BODY = 2 * 2**20  # JSON can make text six times as long, and that must still fit in a message


class SpiderItem(Struct, kw_only=True):
    """What a user's spider yielded, under `item`, and where it came from."""

    appid: str
    crawlid: str
    spiderid: str
    attrs: dict[str, Any] | None
    url: str
    timestamp: str
    number: int  # among its page's items
    item: msgspec.Raw


def wrapped(sender: Sender, url: str, timestamp: str, items: Sequence[bytes]) -> Iterator[SpiderItem]:
    for number, item in enumerate(items, 1):
        yield SpiderItem(
            appid=sender.appid,
            crawlid=sender.crawlid,
            spiderid=sender.spider,
            attrs=sender.attrs,
            url=url,
            timestamp=timestamp,
            number=number,
            item=msgspec.Raw(item),
        )


def as_message(item: Item) -> bytes:
    """Encodes an item, dropping links until it fits in a message."""
    while len(body := msgspec.json.encode(item)) > MAX_BODY and item.links:
        item.links, item.truncated = item.links[: len(item.links) // 2], True
    return body


def results_of(services: Services, capture_ids: Sequence[int], bodies: Bodies) -> Iterator[Item | SpiderItem]:
    """Response items for the built-in `link` spider, and stored items for other spiders, in the order given."""
    with services.db.read() as tx:
        sender_of = senders.of_captures(tx, capture_ids)
    known = [each for each in capture_ids if each in sender_of]
    for by_link, run in groupby(known, lambda each: sender_of[each].spider == LINK):
        if by_link:
            yield from items_of(services, list(run), bodies=bodies)
            continue
        for capture_id in run:
            with services.db.read() as tx:
                items = parses.stored_items(tx, capture_id)
                capture = load_captures(tx, [capture_id]).get(capture_id) if items else None
            if capture:
                yield from wrapped(sender_of[capture_id], capture.url, capture.date.removesuffix("Z"), items)
