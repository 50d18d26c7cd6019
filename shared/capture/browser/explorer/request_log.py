"""The requests that a page makes while it is explored.

They are taken from the browser, which reports a request before it answers our next question. The proxy hears later.
"""

import re
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Self

from msgspec import Struct
from playwright.async_api import Page, Request, Response

from hirsel.shared.capture.browser.quiet import LONGEST_SILENCE, LONGEST_STREAM, MOST_REPEATS
from hirsel.shared.rules.roles import is_tracker
from hirsel.shared.web.urls import resolve, split

_LONGEST_REPEAT = 2.0  # seconds to wait for a request that may be a poll
_SMALLEST_PICTURE = 100  # bytes; a smaller one only counts visitors
_BUSY = (408, 429, 502, 503, 504)
_ENDLESS = ("eventsource", "websocket", "ping")
_NUMBER = re.compile(r"0\.\d{8,}|\b\d{10}(?:\d{3})?\b")


class NewRequests(Struct):
    urls: list[str] = []
    pictures: list[str] = []
    styling: int = 0  # how many of the URLs are style sheets, fonts and icons
    has_data: bool = False  # a script got an answer
    has_embed: bool = False  # a frame, film or sound was loaded
    has_timed_out: bool = False  # a script got no answer
    was_turned_away: bool = False  # a script's request found the site too busy


def is_third_party_tracker(url: str, page_url: str) -> bool:
    host, own = (split(found).host if (found := resolve(each)) else "" for each in (url, page_url))
    return host != own and is_tracker(host)


def _without_stamps(text: str) -> str:
    """Drops random numbers and the present time, which defeat caches. An earlier time may be a list's cursor."""
    now = time.time()
    return _NUMBER.sub(lambda n: "" if "." in n[0] or abs(int(n[0][:10]) - now) < 600 else n[0], text)


class RequestLog:
    """Listens from `listen` to the end of a `with` block. Each event costs time, so most pages are spared."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._times: Counter[tuple[str, int]] = Counter()
        self._open: dict[Request, float] = {}  # until when each is waited for
        self._firsts: set[Request] = set()
        self._hanging: set[str] = set()  # paths of long polls
        self._new = NewRequests()
        self.count = 0  # of those that were waited for
        self._listeners: dict[Any, Any] = {
            "request": self._on_request,
            "response": self._on_response,
            "requestfinished": self._on_end,
            "requestfailed": self._on_end,
        }

    def __enter__(self) -> Self:
        return self

    def listen(self, earlier: Iterable[str]) -> None:
        """`earlier` are the URLs that the page requested as it loaded."""
        self._times.update({(_without_stamps(url), hash("")) for url in earlier})
        for event, listener in self._listeners.items():
            self._page.on(event, listener)

    def __exit__(self, *_: object) -> None:
        for event, listener in self._listeners.items():
            with suppress(KeyError):
                self._page.remove_listener(event, listener)

    @property
    def is_busy(self) -> bool:
        now = time.monotonic()
        for request in [request for request, until in self._open.items() if until < now]:
            self._hanging.add(request.url.partition("?")[0])
            self._new.has_timed_out |= request in self._firsts and request.resource_type in ("fetch", "xhr")
            del self._open[request]
        return bool(self._open)

    def take(self) -> NewRequests:
        """The requests since the last call that the page had not made before."""
        new, self._new = self._new, NewRequests()
        return new

    def forget_open(self) -> None:
        """For when the page is left, since the browser may never report its requests as ended."""
        self._open.clear()

    def _on_request(self, request: Request) -> None:
        url = request.url
        if request.resource_type in _ENDLESS or not url.startswith("http"):
            return
        if is_third_party_tracker(url, self._page.url):
            return
        body = (request.post_data_buffer or b"").decode("latin-1")
        name = _without_stamps(url), hash(_without_stamps(body))
        self._times[name] += 1
        if self._times[name] == 1:
            self._firsts.add(request)
        is_repeat = self._times[name] > MOST_REPEATS
        if not (is_repeat and url.partition("?")[0] in self._hanging):
            self._open[request] = time.monotonic() + (_LONGEST_REPEAT if is_repeat else LONGEST_SILENCE)
            self.count += 1

    def _on_response(self, response: Response) -> None:
        request, kind = response.request, response.request.resource_type
        if response.status >= 400 or kind == "media":  # the browser may never read these to their end
            self._open.pop(request, None)
        elif request in self._open:
            self._open[request] = time.monotonic() + LONGEST_STREAM
        self._new.was_turned_away |= response.status in _BUSY and kind in ("fetch", "xhr")
        if request not in self._firsts or response.status >= 400:
            return
        self._firsts.discard(request)
        length = response.headers.get("content-length", "")
        is_picture = kind == "image" or response.headers.get("content-type", "").startswith("image/")
        if response.status == 204 or (is_picture and length.isdigit() and int(length) < _SMALLEST_PICTURE):
            return
        self._new.urls.append(request.url)
        is_icon = request.headers.get("referer", "").partition("?")[0].endswith(".css")
        self._new.pictures += [request.url] if is_picture and response.ok and not is_icon else []
        self._new.styling += is_icon or kind in ("stylesheet", "font")
        self._new.has_data |= kind in ("fetch", "xhr") and not is_picture
        self._new.has_embed |= kind in ("document", "media")

    def _on_end(self, request: Request) -> None:
        self._open.pop(request, None)
        self._firsts.discard(request)
