"""Answers the browser's requests for one page and its subresources, from the archive or from the web.

A URL that is not captured here goes to the frontier, which fetches it later or records why not.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from msgspec import structs

from hirsel.shared.archive.records import may_pass
from hirsel.shared.base import clock
from hirsel.shared.base.errors import HirselError
from hirsel.shared.capture.browser.cookies import merged, without_sessions
from hirsel.shared.capture.browser.findings import cut_stream
from hirsel.shared.capture.browser.proxy import Answer, BrowserRequest
from hirsel.shared.capture.browser.quiet import Traffic
from hirsel.shared.capture.browser.relay import Relay, from_archive, length_in
from hirsel.shared.capture.browser.request_sender import RequestSender
from hirsel.shared.capture.browser.site_guard import SiteGuard
from hirsel.shared.capture.browser.video import PageVideo
from hirsel.shared.capture.browser.viewers import PageViewers
from hirsel.shared.capture.fetcher import decisions
from hirsel.shared.capture.visitor.jars import Jars, occasion_of
from hirsel.shared.capture.visitor.variants import is_switch
from hirsel.shared.frontier import blocks, login_sessions
from hirsel.shared.frontier.lease import credentials, render_requests
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.lease.login_plans import cookies_only, scrubber_for_scripts
from hirsel.shared.frontier.lease.render_requests import Copy, Reserved, Site
from hirsel.shared.frontier.renders import PART_NOTE
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.omissions import Omission
from hirsel.shared.rules.roles import is_tracker, role_of
from hirsel.shared.web.http import Exchange, FetchError, Jar
from hirsel.shared.web.http.connection import ReplyReader
from hirsel.shared.web.http.cookies import cookie_key
from hirsel.shared.web.http.failure import TIMED_OUT, UnverifiedServer
from hirsel.shared.web.http.request import is_secret_header
from hirsel.shared.web.links import Hop, media_type
from hirsel.shared.web.urls import resolve, split

MOST_FETCHED = 1000  # for one page: as many images, and as many other things
MORE_FOR_A_STEP = 5  # of exploring
_WAIT_FOR_FETCHER = 3.0  # seconds, if a fetcher is already requesting the same URL
_LOOK_EVERY = 0.03
_LAST_CALL = 1.0  # seconds, for requests that are still unanswered when the page is done
# Without these headers the response is complete and in an encoding that replays. We set Host and Cookie.
_NOT_PASSED_ON = (
    "range",
    "if-range",
    "if-none-match",
    "if-modified-since",
    "accept-encoding",
    "host",
    "cookie",
)
_NEEDED_WHOLE = ("script", "css", "json", "html", "wasm", "font")

log = logging.getLogger(__name__)


class Subresources:
    def __init__(self, sender: RequestSender, parsed: dict[str, Hop], guard: SiteGuard) -> None:
        self.guard = guard
        self._sender = sender
        self._order = sender.order
        self._parsed = parsed
        self._scripted = scrubber_for_scripts(self._order.seed)
        self._has_document = False
        self.has_reloaded = False  # as after a script sets a cookie that the site requires
        self._fetched: Counter[bool] = Counter()  # by whether they are images
        self._in_hand: dict[asyncio.Task[None], Relay] = {}
        self._is_over = False
        self.has_switched = False  # a script has asked the server to change a language or the like
        self.traffic = Traffic()
        self.video = PageVideo(sender)
        self.viewers = PageViewers(parsed, self.is_blocked)
        self.requested: dict[str, Hop] = {}  # by GET, up to MOST_FETCHED
        self.left: dict[str, Hop] = {}
        self.has_dropped = False  # a request past MOST_FETCHED was dropped for good
        self.omissions: list[Omission] = []
        self.held_up: HirselError | None = None  # an error on our side that left a request unanswered
        self.replies: dict[int, str] = {}  # responses that only a browser would have asked for

    async def handle(self, asked: BrowserRequest, answer: Answer) -> None:
        if not (url := resolve(asked.url)) or self._is_over:
            return
        if self.holds_a_secret(url):  # the URL would be stored in the frontier
            return
        # Chromium asks for this of its own accord.
        if split(url).target == "/favicon.ico" and url not in self._parsed and url != self._order.url:
            return
        asked.url = url
        if self.guard.intercepts(asked, answer):
            return
        if asked.method == "GET" and len(self.requested) < MOST_FETCHED:
            self.requested[url] = Hop.EMBED
        answer = self.video.answer_for(asked, self.viewers.answer_for(asked, answer))
        relay = Relay(asked, answer)
        task = asyncio.create_task(self._answer(asked, answer, relay))
        self._in_hand[task] = relay
        self.traffic.began(relay, url, asked.body)
        task.add_done_callback(lambda done: self.traffic.ended(self._in_hand.pop(done)))
        await asyncio.wait([task])  # the fetch goes on even if the browser disconnects
        await answer.release()

    def holds_a_secret(self, url: str) -> bool:
        if self._order.login and self._order.login.scrubber.finds(url):
            return True
        return url not in self._parsed and url != self._order.url and self._scripted.finds(url)

    def masked(self, text: str) -> str:
        return self._scripted.text(self._order.login.scrubber.text(text) if self._order.login else text)

    async def finish(self, *, at_once: bool) -> None:
        """Ends the open requests. Streams are archived as far as they have come."""
        self._is_over = True
        if self._in_hand and not at_once:
            await asyncio.wait(self._in_hand, timeout=_LAST_CALL)
        for task, relay in self._in_hand.items():
            if relay.reception:
                relay.reception.cut()
            else:
                task.cancel()
        if self._in_hand:
            await asyncio.wait(self._in_hand)

    async def _answer(self, asked: BrowserRequest, answer: Answer, relay: Relay) -> None:
        url, is_get = asked.url, asked.method == "GET"
        is_page = url == self._order.url
        self.has_reloaded |= self._has_document and is_page and not self.guard.has_pressed
        is_reopened = is_page and self.guard.has_pressed and not self.has_reloaded and _is_top(asked)
        try:
            if is_get and (is_reopened or (not self._has_document and (is_page or _is_top(asked)))):
                self._has_document = True
                await from_archive(
                    self._sender.services, Copy(self._order.record, None), asked, answer, anyhow=True
                )
            elif "prefetch" in (asked.header("sec-purpose") or ""):
                self.left.setdefault(url, self._parsed.get(url, Hop.LINK))
            elif self.is_blocked(url) or not await self._supply(asked, answer, relay):
                self._leave(asked)
        except asyncio.CancelledError:
            self._leave(asked)
            raise
        except HirselError as error:
            log.warning("Cannot give the browser %s: %s", url, error)
            self.held_up = error if may_pass(error) else self.held_up
            self._leave(asked)
        except Exception:  # a bug must cost only this subresource
            log.exception("Cannot give the browser %s", url)
            self._leave(asked)

    def _leave(self, asked: BrowserRequest) -> None:
        if asked.method != "GET":
            return
        if asked.url in self._parsed or len(self.left) < MOST_FETCHED + len(self._parsed):
            self.left[asked.url] = Hop.EMBED
        elif asked.url not in self.left and not self.is_blocked(asked.url):
            self._drop(asked.url)

    def _drop(self, url: str) -> None:
        host = split(url).host
        is_tracking = host != self._sender.lease.origin.host and is_tracker(host)
        self.has_dropped |= not is_tracking and role_of(url) != "unseen"

    def is_blocked(self, url: str) -> bool:
        added, parents = self._sender.lease.blocks, [self._order.url]
        if (login := self._order.login) and url != self._order.url and login.logs_out(url):
            return True
        if url == self._order.url:
            return bool(blocks.refusal(added, url))
        return bool(self._order.seed.scope(added).blocked(url, parents))

    async def _supply(self, asked: BrowserRequest, answer: Answer, relay: Relay) -> bool:
        """Whether the request has been dealt with."""
        sender, order, url = self._sender, self._order, asked.url
        site = await sender.site_of(url)
        jar = Jars(site.cookies).for_task(self._as_part(url))
        # The browser was given the cookies of the page's own host. Other hosts' are added here.
        is_own = site.origin.host == sender.lease.origin.host
        cookie = merged(asked.header("cookie"), None if is_own else jar.header(url, clock.now()))
        if is_switch(url):  # the server may keep the setting in the session, which other pages share
            cookie, self.has_switched = without_sessions(cookie), True
        is_get = asked.method == "GET"
        may_be_copy = is_get and not asked.header("authorization")
        give_up = time.monotonic() + _WAIT_FOR_FETCHER
        if may_be_copy and await self._give_copy(asked, answer, cookie, give_up):
            return True
        is_image = (asked.header("accept") or "").startswith("image/")
        self._fetched[is_image] += 1
        is_too_many = self._fetched[is_image] > MOST_FETCHED + MORE_FOR_A_STEP * self.guard.steps
        # An image can be fetched later. A script that gets no response never makes its next request.
        if is_too_many and not is_image:
            self._drop(url)
        if is_too_many or not await sender.learn_robots(site, url):
            return False
        for may_look_again in (may_be_copy, False):
            async with sender.connection_to(site) as may_ask:
                if not may_ask:
                    return False
                reserved = await sender.write(
                    render_requests.reserve, sender.lease.id, order, url, is_get=is_get
                )
                if reserved is None:
                    return False
                if reserved.task.id or not may_look_again:
                    await self._fetch(site, reserved, _for_the_site(asked, cookie), relay, jar)
                    break
            # Another page may have reserved the URL since we looked.
            if await self._give_copy(asked, answer, cookie, give_up):
                break
        return True

    async def _give_copy(
        self, asked: BrowserRequest, answer: Answer, cookie: str | None, give_up: float
    ) -> bool:
        copy = await self._copy_of(asked.url, cookie_key(cookie), give_up)
        with suppress(HirselError):  # its WARC is out of reach, but the site is not
            if copy and await from_archive(self._sender.services, copy, asked, answer, anyhow=False):
                return True
        return answer.has_begun

    async def _copy_of(self, url: str, cookies: int | None, give_up: float) -> Copy | None:
        """The URL's archived copy, if any. Waits for a fetch that is in progress."""
        sender = self._sender
        while True:
            holder, copy = await sender.read(render_requests.progress_of, self._order, url, cookies)
            is_ours = holder == sender.lease.id and url not in self.left
            if copy or holder is None or (time.monotonic() > give_up and not is_ours):
                return copy
            await asyncio.sleep(_LOOK_EVERY)

    async def _fetch(
        self, site: Site, reserved: Reserved, asked: BrowserRequest, relay: Relay, jar: Jar
    ) -> None:
        sender, task = self._sender, reserved.task
        seed, before = self._order.seed, jar.all()
        login = task.login = self._order.login or (
            cookies_only(seed) if any(c.private for c in before) else None
        )
        holds_password = self._sends_a_password(asked)
        if holds_password and credentials.is_downgrade(seed, asked.url):
            await sender.write(login_sessions.withhold, seed, "browser", credentials.NOT_HTTPS)
            return
        lease = structs.replace(sender.lease, origin=site.origin)
        if refused := decisions.without_request(lease, task, sender.agent):
            await sender.deliver(refused)
            return
        exchange = None
        try:
            exchange = await sender.fetch(
                site, task, asked, self._watcher(relay), jar=jar, holds_password=holds_password
            )
        except FetchError as error:
            if isinstance(error, UnverifiedServer):
                await sender.write(login_sessions.withhold, seed, "browser", error.reason)
            # A long poll would only time out again.
            error.retry &= not (reserved.is_new and error.code == TIMED_OUT)
            outcome = decisions.after_failure(lease, task, error)
        else:
            self.guard.learn(asked, exchange)
            relay.finish(exchange)
            if self._is_over and exchange.truncated == "time" and task.id and _has_an_end(exchange):
                exchange.close()  # a fetcher will get the whole of it, however long that takes
                return
            spool = sender.services.settings.dir / "spool"
            if login:
                cookies = credentials.take_cookies(jar, seed, exchange)
                exchange = await asyncio.to_thread(login.scrubbed, exchange, spool, [*before, *cookies])
            else:
                cookies = jar.store(task.url, exchange.headers, clock.now())
            if self._scripted.secrets and self._scripted.data(exchange.request) != exchange.request:
                exchange = await asyncio.to_thread(self._scripted.exchange, exchange, spool)
            outcome = decisions.after_reply(lease, task, exchange, sender.agent)
            # A press may choose a language or the like, but a login's session must stay current.
            if cookies and not is_switch(asked.url) and (login or not self.guard.has_pressed):
                part = structs.replace(self._as_part(asked.url), login=login)
                occasion = occasion_of(part, exchange)
                occasion.is_choice |= self.has_switched
                outcome.cookies = Jars(site.cookies).file(part, cookies, occasion).changes
            await sender.back_off_if_asked(site, outcome, exchange)
            self._weigh(reserved, asked, exchange)
            self.omissions += filter(None, [cut_stream(exchange)])
        outcome.notes.append(PART_NOTE)
        await sender.deliver(outcome, exchange)

    def _as_part(self, url: str) -> Task:
        """A task for a subresource, with this page's cookies even if another page queued the URL first."""
        page = self._order.as_task()
        return structs.replace(page, url=url, path=f"{page.path}E")

    def _sends_a_password(self, asked: BrowserRequest) -> bool:
        """Checks only the body and credential headers, since a URL may match a password by chance."""
        added = [value for name, value in asked.headers if is_secret_header(name)]
        return any(map(self._scripted.finds, [asked.body.decode(errors="replace"), *added]))

    def _watcher(self, relay: Relay) -> Callable[[ReplyReader, bytes], None]:
        def watch(reception: ReplyReader, payload: bytes) -> None:
            if relay.reception is None:
                kind = media_type(reception.parser.headers) or ""
                if "ndjson" in kind or not any(word in kind for word in _NEEDED_WHOLE):
                    self.traffic.answered(relay)
            relay.hear(reception, payload)

        return watch

    def _weigh(self, reserved: Reserved, asked: BrowserRequest, exchange: Exchange) -> None:
        """Notes a response that the launch would not have had without a browser."""
        is_styles = (asked.header("referer") or "").partition("?")[0].endswith(".css")
        is_news = (
            asked.url not in self._parsed and not is_styles if reserved.is_new else asked.method == "POST"
        )
        if is_news and exchange.status < 400 and exchange.payload_size:
            self.replies[hash64(f"{asked.url.partition('?')[0]} {exchange.payload_digest}")] = asked.url


def _is_top(asked: BrowserRequest) -> bool:
    """Whether this asks for the page itself. Chromium may spell its URL differently, or have it cached."""
    return asked.header("upgrade-insecure-requests") is not None and not asked.header("referer")


def _for_the_site(asked: BrowserRequest, cookie: str | None) -> BrowserRequest:
    headers = {name: value for name, value in asked.headers if name.lower() not in _NOT_PASSED_ON}
    headers |= {"Cookie": cookie} if cookie else {}
    headers |= {"Accept-Encoding": "identity"} if asked.header("range") else {}
    return structs.replace(asked, headers=[*headers.items()])


def _has_an_end(exchange: Exchange) -> bool:
    return length_in(exchange.headers) is not None or exchange.header("accept-ranges") == "bytes"
