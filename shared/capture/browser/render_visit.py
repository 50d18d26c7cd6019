"""Renders the one page of a lease, and archives what it loads."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable

from msgspec import structs
from playwright.async_api import Error

from hirsel.shared.archive.records import may_pass, open_capture
from hirsel.shared.archive.warcs import UNREACHABLE_FOR
from hirsel.shared.base.errors import HirselError
from hirsel.shared.capture.browser import artefacts, cookies
from hirsel.shared.capture.browser.chromium import NoBrowser
from hirsel.shared.capture.browser.driver import RenderFailed, Seen, drive
from hirsel.shared.capture.browser.findings import left_undone, masked_steps, ruled_out_links, still_growing
from hirsel.shared.capture.browser.onward_urls import onward_messages, request_for_render
from hirsel.shared.capture.browser.request_sender import RequestSender
from hirsel.shared.capture.browser.script_errors import error_key
from hirsel.shared.capture.browser.site_guard import SiteGuard
from hirsel.shared.capture.browser.sockets import socket_omissions
from hirsel.shared.capture.browser.subresources import Subresources
from hirsel.shared.capture.browser.tabs import Tab, Tabs
from hirsel.shared.capture.fetcher import decisions
from hirsel.shared.capture.fetcher.recorder import PendingRecord
from hirsel.shared.capture.fetcher.visit import Visit
from hirsel.shared.capture.logins.pages import PageView, read_markup
from hirsel.shared.capture.visitor.jars import occasion_of
from hirsel.shared.frontier import blocks
from hirsel.shared.frontier.lease import credentials
from hirsel.shared.frontier.lease.claims import Lease, Renewal, Task
from hirsel.shared.frontier.lease.render_orders import Order, Result
from hirsel.shared.frontier.urls import Extra, hash64
from hirsel.shared.rules.policy import user_agents
from hirsel.shared.rules.screens import screen_in
from hirsel.shared.rules.steps import ExplorePlan
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import publish_all
from hirsel.shared.web.http import Cookie
from hirsel.shared.web.http.client import HttpClient
from hirsel.shared.web.links import Hop, find_links
from hirsel.shared.web.urls import resolve
from hirsel.shared.web.warc.secret_masks import Scrubber

_COOKIES_WITHIN = 15.0

log = logging.getLogger(__name__)


class RenderVisit(Visit):
    """Renders one page. However that ends, `result` holds the page's next state."""

    def __init__(
        self,
        lease: Lease,
        client: HttpClient,
        services: Services,
        deliver: Callable[[PendingRecord], Awaitable[None]],
        *,
        order: Order,
        tabs: Tabs,
        on_no_browser: Callable[[str], None],
    ) -> None:
        super().__init__(lease, client, services, deliver)
        self.result = Result()
        self._order = order
        self._tabs = tabs
        self._on_no_browser = on_no_browser
        self._is_exposed = False  # the page came over unverified TLS, or by HTTP from an HTTPS seed
        self._work: asyncio.Task[None] | None = None

    def hear(self, renewal: Renewal) -> None:
        super().hear(renewal)
        if renewal.give_back:
            self.leave()

    def leave(self) -> None:
        """Cancels the render, which could take a minute: too long for a pause to wait."""
        super().leave()
        if self._work and not self._work.cancelling():
            self._work.cancel()

    async def run(self) -> None:
        order, result = self._order, self.result
        if reason := blocks.refusal(self.lease.blocks, order.url):
            result.state, result.reason = "skipped", reason
            return
        task = Task(order.url_id, order.url, order.seed, order.way.path, None, 0, Extra())
        agent = user_agents(order.seed.settings, self._settings.user_agent)[0]
        crawl_delay = decisions.crawl_delay(self.lease, task, agent)
        if not await self._rest(task, crawl_delay):
            return
        self._work = asyncio.create_task(self._render(self._delay(task, crawl_delay)))
        try:
            await self._work
        except asyncio.CancelledError:
            if not self._leaving:
                raise
        except NoBrowser as error:
            self._on_no_browser(str(error))
        except RenderFailed as failure:
            result.state, result.reason = "queued" if failure.crashed else "failed", failure.reason
        except HirselError as error:
            result.state, result.reason = "queued" if may_pass(error) else "failed", str(error)
            result.held_up = may_pass(error) and order.waited < UNREACHABLE_FOR
            log.info("Cannot render %s: %s", order.url, error)
        except Exception as error:  # a bug must cost only this render
            log.exception("Cannot render %s", order.url)
            result.state, result.reason = "failed", repr(error)
        rested = self.release.answered_at + self._delay(task, crawl_delay)
        self.release.next_at = max(self.release.next_at, rested)

    async def _render(self, delay: float) -> None:
        order, result = self._order, self.result
        opened = await self._ranges_opened_by(order.seed)
        sender = RequestSender(
            self._services, self._client, self._deliver, order, self.lease, self.release, opened
        )
        parsed = await asyncio.to_thread(self._parse)
        parts = Subresources(sender, parsed, SiteGuard(sender, delay))
        async with self._tabs.tab(self.lease.launch.id, sender.agent) as tab:
            began, is_over = time.monotonic(), False
            try:
                tab.proxy.handler = parts.handle
                seen = await self._show(tab, parts)
                is_over = seen.has_put_nothing_off and not order.seed.settings.behavior
                parts.left |= await parts.video.videos_on(seen, tab.proxy.url)
                if seen.was_loading:
                    parts.omissions += await still_growing(tab.page)
                parts.omissions += await socket_omissions(tab.page, seen, sender, parts)
            except RenderFailed as failure:
                raise parts.held_up or failure from None
            finally:
                tab.was_pressed = (parts.guard.has_pressed and not is_over) or parts.guard.has_answered_banner
                await parts.finish(at_once=not tab.is_sound)
                await sender.close()
                result.links, result.replies = _beyond(parsed, parts.left), parts.replies
                result.loaded = [url for url in parts.requested if not parts.is_blocked(url)]
                result.seconds = round(time.monotonic() - began, 3)
            if parts.held_up:  # a request went unanswered, so the page may be incomplete
                raise parts.held_up
            keeping = asyncio.ensure_future(asyncio.to_thread(self._digest, seen))  # while the tab is emptied
        links, records = await keeping
        for delivery in records.values():
            await self._deliver(delivery)
        result.artefacts = {name: delivery.outcome for name, delivery in records.items()}
        forbidden = parts.guard.forbidden_in(seen)
        links = {
            url: hop for url, hop in links.items() if not (url in forbidden or parts.holds_a_secret(url))
        }
        if onward := onward_messages(order, links | parts.requested, self._settings):
            await asyncio.to_thread(publish_all, self._services.broker, onward)
        result.links = _beyond(parsed, parts.left | links)
        result.ruled_out = await asyncio.to_thread(ruled_out_links, seen.dom, result.links)
        result.tiles = await asyncio.to_thread(parts.viewers.inferred_tiles, seen)
        result.controls = seen.exploration.tried
        result.state, result.reason = "rendered", "; ".join(seen.notes) or None
        result.cause = "requests_dropped" if parts.has_dropped else None
        result.steps = masked_steps(seen.exploration.steps, parts.masked, parts.holds_a_secret)
        omissions = [*parts.omissions, *left_undone(seen, parts.guard), *parts.viewers.omissions()]
        result.omissions = [each._replace(detail=parts.masked(each.detail)) for each in omissions]
        result.error_keys = [error_key(error) for error in seen.errors]
        result.title, result.screen = seen.title, screen_in(seen.text)
        result.text_key = hash64(re.sub(r"[\d\s]+|https?:\S+", "", seen.text)) if result.screen else None

    async def _show(self, tab: Tab, parts: Subresources) -> Seen:
        settings, context = self._order.seed.settings, tab.page.context
        asked = request_for_render(self._order)
        # A forged page could read private cookies with a script.
        given = [
            c
            for c in self._jars.for_task(self._order.as_task()).all()
            if not (c.private and self._is_exposed)
        ]
        try:
            async with asyncio.timeout(_COOKIES_WITHIN):
                if tab.has_cookies:
                    await context.clear_cookies()
                await cookies.give(context, given)
                before = await cookies.held_by(context) if given else {}
            seen = await drive(
                tab.page,
                self._order.url + self._order.fragment,
                settings.render_timeout,
                settings.behavior,
                settings.behavior_parameters,
                traffic=parts.traffic,
                plan=ExplorePlan(presses=settings.explore, skipped=self._order.skipped_controls),
                supervisor=parts.guard,
                whole_page=True,
                selectors=asked.selectors if asked else (),
            )
            async with asyncio.timeout(_COOKIES_WITHIN):
                after = await cookies.held_by(context)
        except (Error, TimeoutError) as error:
            raise RenderFailed("the browser crashed", crashed=True) from error
        if self._order.login:
            held = [structs.replace(each, private=True) for each in (*given, *after.values())]
            seen = _without_secrets(seen, self._order.login.scrubber.with_sessions(held))
        self._file_cookies(cookies.changes(before, after), seen, parts)
        tab.has_cookies, tab.is_sound = bool(after), True
        tab.is_inert = seen.is_still and not settings.behavior
        return seen

    def _file_cookies(self, changed: list[Cookie], seen: Seen, parts: Subresources) -> None:
        task = self._order.as_task()
        if task.login and not self._is_exposed:
            https_only = credentials.is_https(task.seed)
            changed = [structs.replace(c, private=True, secure=c.secure or https_only) for c in changed]
        occasion = occasion_of(task)
        occasion.is_way_in |= seen.has_consented or parts.has_reloaded
        occasion.is_choice |= parts.has_switched
        filed = self._jars.file(task, changed, occasion)
        self.result.cookies, self.result.onward = filed.changes, filed.onward

    def _parse(self) -> dict[str, Hop]:
        with open_capture(self._services, self._order.record) as reply:
            notes = reply.fields.get("hirsel-notes", "").split(", ")
            is_unverified = any(note.startswith("tls:") for note in notes)
            self._is_exposed = is_unverified or credentials.is_downgrade(self._order.seed, self._order.url)
            return find_links(self._order.url, reply.status, reply.headers, reply.payload).links

    def _digest(self, seen: Seen) -> tuple[dict[str, Hop], dict[str, PendingRecord]]:
        records = artefacts.records_of(self.lease, self._order, seen, self._settings.dir / "spool")
        links = artefacts.links_in(seen, self._order.url)
        ways_out = _ways_out(seen) if self._order.login else ()
        return {url: hop for url, hop in links.items() if url not in ways_out}, records


def _ways_out(seen: Seen) -> set[str]:
    """Logout links that a script made, and that only their text identifies."""
    pages = [PageView(url=resolve(base) or seen.url, status=200, text=markup) for base, markup in seen.frames]
    for page in pages:
        read_markup(page)
    return {link for page in pages for link in page.logout_links}


def _without_secrets(seen: Seen, scrubber: Scrubber) -> Seen:
    """Masks secrets. A screenshot cannot be masked, so it is dropped if the page holds a secret."""
    clean = scrubber.text
    shows_one = any(map(scrubber.finds, (seen.text, seen.dom, *(markup for _, markup in seen.frames))))
    return structs.replace(
        seen,
        url=clean(seen.url),
        title=clean(seen.title),
        dom=clean(seen.dom),
        text=clean(seen.text),
        screenshot=b"" if shows_one else seen.screenshot,
        pictures={} if shows_one else seen.pictures,
        frames=[(clean(base), clean(markup)) for base, markup in seen.frames],
        moved_to=seen.moved_to and clean(seen.moved_to),
        links=list(map(clean, seen.links)),
        notes=list(map(clean, seen.notes)),
        exploration=structs.replace(
            seen.exploration, steps=masked_steps(seen.exploration.steps, clean, scrubber.finds)
        ),
    )


def _beyond(parsed: dict[str, Hop], links: dict[str, Hop]) -> dict[str, Hop]:
    """The links that parsing missed, or did not know to be subresources or redirects."""
    return {
        url: hop
        for url, hop in links.items()
        if parsed.get(url) not in (hop, Hop.EMBED) or hop is Hop.REDIRECT
    }
