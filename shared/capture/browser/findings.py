"""What is stored of exploring a page: its steps, and the content that could not be held."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from msgspec import structs
from playwright.async_api import Error, Page

from hirsel.shared.capture.browser.driver import Seen
from hirsel.shared.capture.browser.site_guard import SiteGuard
from hirsel.shared.rules.live_content import adds_words, stream_omission
from hirsel.shared.rules.omissions import Omission
from hirsel.shared.rules.step_omissions import (
    bounds_reached,
    posting_pagers,
    refused_content,
    unanswered_wall,
)
from hirsel.shared.rules.steps import Step
from hirsel.shared.web.http import Exchange
from hirsel.shared.web.links import Hop, decoded_body, media_type
from hirsel.shared.web.traps.applications import RuleMatcher, application_of

_STREAMS = ("text/event-stream", "application/x-ndjson", "application/ndjson", "application/jsonl")
_MOST_READ = 2**18  # bytes of a stream
_WATCH_FOR = 5.0  # seconds, for a page whose time ran out
_LOOK_EVERY = 0.25
_TEXT = "document.body?.innerText ?? ''"


async def still_growing(page: Page) -> list[Omission]:
    """For a page that never became idle. That is a loss only if it is still adding text, as trackers do not."""
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(_WATCH_FOR):
            before = text = str(await page.evaluate(_TEXT))
            while len(text) <= len(before) or not adds_words([text], before):
                await asyncio.sleep(_LOOK_EVERY)
                text = str(await page.evaluate(_TEXT))
            return [Omission("timed_out", "it was still loading more text when its time ran out")]
    return []


def cut_stream(exchange: Exchange) -> Omission | None:
    if exchange.truncated not in ("time", "length") or media_type(exchange.headers) not in _STREAMS:
        return None
    body = decoded_body(exchange.headers, exchange.payload(), _MOST_READ)
    return stream_omission(exchange.url, body.decode(errors="replace"))


def left_undone(seen: Seen, guard: SiteGuard) -> list[Omission]:
    refused = [(each.control, each.url) for each in guard.refused if each.may_be_content and each.control]
    submits = [control for control, hazard in guard.left_alone.items() if hazard == "post_form"]
    steps = seen.exploration.steps
    return [
        *bounds_reached(seen.exploration),
        *unanswered_wall(refused, seen.text),
        *refused_content(steps, refused),
        *posting_pagers(steps, submits),
    ]


def ruled_out_links(markup: str, links: Mapping[str, Hop]) -> set[str]:
    """Links such as a wiki's diffs, which are no reason to render more pages, since the crawl leaves them."""
    if not (links and (application := application_of(markup))):
        return set()
    rules = RuleMatcher(application, markup)
    return {url for url, hop in links.items() if hop is Hop.LINK and rules.rules_for(url)}


def masked_steps(
    steps: Sequence[Step], mask: Callable[[str], str], is_secret: Callable[[str], bool]
) -> list[Step]:
    """The steps with secrets masked in their controls, and without the URLs that hold one."""

    def masked(step: Step) -> Step:
        control, gain = step.control, step.gain
        texts = {name: mask(getattr(control, name)) for name in ("label", "key", "identity", "href")}
        urls = {
            name: [url for url in getattr(gain, name) if not is_secret(url)]
            for name in ("requests", "links", "pictures")
        }
        return Step(control=structs.replace(control, **texts), gain=structs.replace(gain, **urls))

    return list(map(masked, steps))
