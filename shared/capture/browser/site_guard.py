"""Keeps the exploring of one page from changing the site, or from asking more of it than the crawl may."""

import asyncio
import logging
import time
from functools import lru_cache

from msgspec import Struct, structs

from hirsel.shared.capture.browser.artefacts import links_in
from hirsel.shared.capture.browser.driver import Seen
from hirsel.shared.capture.browser.explorer.supervisor import Supervisor
from hirsel.shared.capture.browser.proxy import Answer, BrowserRequest
from hirsel.shared.capture.browser.request_sender import RequestSender
from hirsel.shared.frontier.lease import render_requests
from hirsel.shared.rules.change_addresses import names_a_change
from hirsel.shared.rules.controls import ControlFacts, Hazard, reason_to_leave
from hirsel.shared.rules.page_requests import (
    Objection,
    PageRequest,
    Precedent,
    may_be_content,
    objection_after_banner,
    objection_to,
    objection_while_scrolling,
    precedents_from,
)
from hirsel.shared.rules.scope import Refusal
from hirsel.shared.rules.steps import BANNER_KEY, Control
from hirsel.shared.web.http import Exchange, Headers
from hirsel.shared.web.links import Hop
from hirsel.shared.web.links.content_codings import decoded_body
from hirsel.shared.web.urls import resolve

LONGEST_REST = 60.0  # seconds, before one step; the tab and the host's lease are held meanwhile
MOST_REST = 1800.0  # in all, for one page
MOST_PRECEDENTS = 100
MOST_NOTED = 1000  # refused requests, and controls left alone
MOST_KEPT = 16 * 2**20  # bytes of the answers to a page's unprompted POSTs
MOST_FOLLOWED = 200_000  # links remembered for one launch
_START_OF_ANSWER = 4096
_ACKNOWLEDGEMENT = (("Content-Type", "application/json"), ("Access-Control-Allow-Credentials", "true"))

log = logging.getLogger(__name__)


class RefusedRequest(Struct, frozen=True):
    method: str
    url: str
    reason: Objection
    may_be_content: bool
    control: Control | None  # the last to be used


@lru_cache(maxsize=16)
def _followed_in(launch_id: int) -> set[int]:
    """Hashes of the links that this process has pressed. Another process may press each once more."""
    return set()


@lru_cache(maxsize=16)
def _explored_in(launch_id: int) -> set[int]:
    """Likewise for the documents that it has explored as frames."""
    return set()


class SiteGuard(Supervisor):
    def __init__(self, sender: RequestSender, delay: float) -> None:
        self._sender = sender
        self._order = sender.order
        self._delay = delay
        self._control: Control | None = None
        self._precedents: list[Precedent] = []
        self._answers: dict[tuple[str, str, bytes], tuple[int, Headers, bytes]] = {}
        self._room = MOST_KEPT
        self._rested = 0.0
        seed = self._order.seed
        self._is_logged_in = bool(self._order.login or seed.userinfo or seed.settings.cookies)
        self._is_scrolling = False
        self._has_budget, self._budget_seen_at = True, -1.0
        # Only reads are passed from the first press on. That is never undone, as a press may act much later.
        self.has_pressed = False
        self.has_answered_banner = False
        # The same holds from a banner's answer until the page is scrolled or loads anew, and the looser rule after it.
        self._banner: Control | None = None
        self._is_wary = False
        self._unsent_answers: set[str] = set()  # the labels of banners' buttons
        self.steps = 0
        self.refused: list[RefusedRequest] = []
        self.left_alone: dict[Control, Hazard] = {}

    def is_first_to_follow(self, url: str) -> bool:
        followed = _followed_in(self._sender.lease.launch.id)
        is_first = hash(url) not in followed
        if len(followed) < MOST_FOLLOWED:
            followed.add(hash(url))
        return is_first

    def note_explored(self, frame_url: str) -> None:
        if len(explored := _explored_in(self._sender.lease.launch.id)) < MOST_FOLLOWED:
            explored.add(hash((self._order.seed.id, frame_url)))

    def has_explored(self, url: str) -> bool:
        return hash((self._order.seed.id, url)) in _explored_in(self._sender.lease.launch.id)

    def allows(self, control: Control, facts: ControlFacts) -> bool:
        order = self._order
        if hazard := reason_to_leave(facts, order.url, is_logged_in=self._is_logged_in):
            self._note(control, hazard)
            return False
        if not (url := resolve(control.href)):
            return True
        # A script may load the other page's content itself, and the proxy would take that for an embed.
        hop = Hop.LINK if control.kind == "link" else Hop.EMBED
        way = order.seed.scope(self._sender.lease.blocks).follow(url, hop, order.way, (order.url,))
        return not isinstance(way, Refusal)

    def note_unsent_form(self, control: Control) -> None:
        self._note(control, "post_form")

    def _note(self, control: Control, hazard: Hazard) -> None:
        if len(self.left_alone) < MOST_NOTED:
            self.left_alone[control] = hazard

    async def before(self, control: Control) -> bool:
        """Waits until the site may be asked for more. False if that takes too long, or the budget is spent."""
        sender, is_press = self._sender, control.kind != "scroll"
        wait = max(sender.ready_at(self._delay) - time.monotonic(), 0.0)
        if wait > LONGEST_REST or self._rested + wait > MOST_REST:
            return False
        self._rested += wait
        await asyncio.sleep(wait)
        if is_press and sender.answered_at != self._budget_seen_at:
            self._budget_seen_at = sender.answered_at
            self._has_budget = await sender.read(render_requests.has_budget, self._order)
        if is_press and not (self._has_budget and sender.lease.seconds_left(self._order.seed) > 0):
            return False
        self._control, self._banner = control, None
        self.has_pressed |= is_press
        self._is_scrolling = not is_press
        self.steps += 1
        return True

    def before_banner(self, button: Control) -> bool:
        if self.has_pressed:
            self._control = button
        elif button.label in self._unsent_answers and not self._banner:  # it would only come back again
            return False
        else:
            self._banner, self._is_wary, self.has_answered_banner = button, True, True
        return True

    def before_behaviour(self) -> None:
        self._banner, self._is_wary = None, False

    def end_scrolling(self) -> None:
        self._is_scrolling = False

    def intercepts(self, asked: BrowserRequest, answer: Answer) -> bool:
        """Whether the request must not reach the site. It has then had whatever answer it will get."""
        if not (self.has_pressed or self._is_scrolling or self._is_wary):
            return False
        # A page that is loaded again repeats its POSTs, and one of them may count visitors.
        if self.has_pressed and (kept := self._answers.get((asked.method, asked.url, asked.body))):
            answer.whole(*kept)
            return True
        request, control = _as_request(asked), self._banner or self._control
        is_banners = control is not None and control.key == BANNER_KEY
        if not (reason := self._objection_to(request, is_banners=is_banners)):
            if request.is_navigation and asked.url == self._order.url:
                self._banner = None  # what the page sends as it loads is unprompted
            return False
        log.debug("Not sent while exploring (%s): %s", reason, asked.method)
        if (self.has_pressed or is_banners) and len(self.refused) < MOST_NOTED:
            self.refused.append(
                RefusedRequest(asked.method, asked.url, reason, may_be_content(reason), control)
            )
        if self._banner and may_be_content(reason):
            self._unsent_answers.add(self._banner.label)
        if request.is_navigation:
            answer.whole(204)  # after an error, the browser would leave the page
        elif is_banners:  # many a banner closes only once its request has an answer
            origin = asked.header("origin") or "*"
            answer.whole(200, [*_ACKNOWLEDGEMENT, ("Access-Control-Allow-Origin", origin)], b"{}")
        return True

    def _objection_to(self, request: PageRequest, *, is_banners: bool) -> Objection | None:
        if is_banners:
            return objection_after_banner(request, self._order.url, self._precedents)
        if self.has_pressed:
            return objection_to(request, self._order.url, self._precedents)
        return objection_while_scrolling(request, self._order.url, is_logged_in=self._is_logged_in)

    def learn(self, asked: BrowserRequest, exchange: Exchange) -> None:
        """Notes a POST that was sent, since later ones are judged by it."""
        if asked.method != "POST" or len(self._precedents) >= MOST_PRECEDENTS:
            return
        start = decoded_body(exchange.headers, exchange.payload(), _START_OF_ANSWER)
        self._precedents += precedents_from(_as_request(asked), exchange.status, start)
        size = len(asked.body) + exchange.payload_size
        if not (self.has_pressed or exchange.truncated) and size <= self._room:
            self._room -= size
            headers = [header for header in exchange.headers if header[0] != "set-cookie"]
            payload = b"".join(exchange.payload())
            self._answers[asked.method, asked.url, asked.body] = exchange.status, headers, payload

    def forbidden_in(self, seen: Seen) -> set[str]:
        """URLs that a press led to, and that a fetcher must not request in the browser's stead."""
        if not (self.has_pressed or self.has_answered_banner):
            return set()
        page = self._order.url
        changes = {url for each in seen.links if (url := resolve(each)) and names_a_change(url, page)}
        if changes:  # a plain link, such as to a manual's page on `delete`, is for the scope to judge
            changes -= links_in(structs.replace(seen, links=[]), page).keys()
        return changes | {each.url for each in self.refused if each.method == "GET"}


def _as_request(asked: BrowserRequest) -> PageRequest:
    headers = [(name.lower(), value) for name, value in asked.headers]
    return PageRequest(asked.method, asked.url, headers, asked.body)
