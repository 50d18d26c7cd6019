"""Waiting until a page has stopped loading things."""

import asyncio
import re
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Frame, Page, Request, Response

CALM = 0.5  # seconds without a request, for a page whose scripts have shown that they load things
LONGEST_FOR_TIMERS = 6.0  # in all, for one page
LONGEST_STREAM = 3.0  # seconds to wait for the end of a response that has begun
LONGEST_SILENCE = 20.0  # seconds to wait for a response to begin
MOST_REPEATS = 3  # of one request, after which it is a poll or a tracker and no sign of loading
MOST_FRAMES = 30
_LOOK_EVERY = 0.02
_FRAME_PATIENCE = 3.0
_STAMP = re.compile(r"[0-9.]{10,}")  # a clock or a random number; a short one may be a list's next page


class Traffic:
    """The requests in flight, as reported by the proxy or by `TabTraffic`."""

    def __init__(self) -> None:
        self._until: dict[object, float] = {}
        self._times: dict[str, int] = {}
        self.last = 0.0

    def began(self, request: object, url: str, body: bytes = b"") -> None:
        path, _, query = url.partition("?")
        name = f"{path}?{_STAMP.sub('', query)} {hash(body)}"
        self._times[name] = self._times.get(name, 0) + 1
        if self._times[name] <= MOST_REPEATS:
            self.last = time.monotonic()
            self._until[request] = self.last + LONGEST_SILENCE

    def answered(self, request: object) -> None:
        if request in self._until:
            self._until[request] = time.monotonic() + LONGEST_STREAM

    def ended(self, request: object) -> None:
        if self._until.pop(request, None):
            self.last = time.monotonic()

    @property
    def is_busy(self) -> bool:
        return max(self._until.values(), default=0.0) > time.monotonic()


class TabTraffic(Traffic):
    """Tracks requests through Playwright's events, for the length of a `with` block."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page = page
        self._listeners: dict[Any, Any] = {
            "request": self._on_request,
            "response": self._on_response,
            "requestfinished": self._on_end,
            "requestfailed": self._on_end,
        }

    def __enter__(self) -> Traffic:
        for event, listener in self._listeners.items():
            self._page.context.on(event, listener)
        return self

    def __exit__(self, *_: object) -> None:
        for event, listener in self._listeners.items():
            self._page.context.remove_listener(event, listener)

    def _on_request(self, request: Request) -> None:
        self.began(request, request.url, request.post_data_buffer or b"")

    def _on_response(self, response: Response) -> None:
        self.answered(response.request)

    def _on_end(self, request: Request) -> None:
        self.ended(request)


async def ask(frame: Frame, call: str) -> Any:
    """Calls watcher.js. None if the frame is between documents."""
    try:
        return await frame.evaluate(f"window[Symbol.for('hirsel')]?.{call}")
    except Error as error:
        if frame.page.is_closed() or "crashed" in error.message or "has been closed" in error.message:
            raise
        return None


async def ask_all(page: Page, call: str, patience: float = _FRAME_PATIENCE) -> list[Any]:
    """Calls watcher.js in the page and then in each frame. A frame that hangs gives None."""

    async def ask_inner(frame: Frame) -> Any:
        with suppress(TimeoutError, Error):
            return await asyncio.wait_for(ask(frame, call), patience)

    inner = [frame for frame in page.frames if frame.parent_frame and frame.url][:MOST_FRAMES]
    return list(await asyncio.gather(ask(page.main_frame, call), *map(ask_inner, inner)))


class Quiet:
    def __init__(self, page: Page, traffic: Traffic) -> None:
        self._page = page
        self._traffic = traffic
        self._for_timers = LONGEST_FOR_TIMERS
        self._settled_on = (0.0, False)  # the last request's time, and whether the page was lively
        self.has_acted = False

    @property
    def last_traffic(self) -> float:
        """When a request last began or ended, polls apart."""
        return self._traffic.last

    async def was_mistaken(self) -> bool:
        """Whether the page has begun loading again since `wait` found it idle, as when a script runs late."""
        last, was_lively = self._settled_on
        return self._traffic.last != last or (not was_lively and any(await ask_all(self._page, "isLively()")))

    async def wait(self, deadline: float, *, after_action: bool = False) -> bool:
        """Waits until the page is idle. False if the deadline, a monotonic time, came first."""
        self.has_acted |= after_action
        traffic, began = self._traffic, time.monotonic()
        while (now := time.monotonic()) < deadline:
            if not traffic.is_busy:
                last, pulses = traffic.last, await ask_all(self._page, "pulse()")
                known = [pulse for pulse in pulses if pulse]
                if any(pulse["loading"] for pulse in known) and now - began < LONGEST_STREAM:
                    await asyncio.sleep(_LOOK_EVERY / 4)  # its load event is still to come
                    continue
                is_lively = any(pulse["lively"] for pulse in known)
                if self._for_timers > 0 and any(pulse["timers"] for pulse in known):
                    await asyncio.sleep(_LOOK_EVERY)
                    self._for_timers -= time.monotonic() - now
                    continue
                since = max(last, began) if after_action else last
                is_calm = time.monotonic() - since >= (CALM if is_lively else 0)
                if (
                    (pulses[0] or now - began > CALM)
                    and is_calm
                    and last == traffic.last
                    and not traffic.is_busy
                ):
                    self._settled_on = last, is_lively
                    return True
            await asyncio.sleep(_LOOK_EVERY / 4 if traffic.is_busy else _LOOK_EVERY)
        return False


async def settle(page: Page, timeout: float) -> bool:
    """Waits until the page is idle after a click or the like. False on timeout."""
    with TabTraffic(page) as traffic:
        deadline = time.monotonic() + timeout
        await asyncio.sleep(min(CALM, timeout))
        with suppress(TimeoutError):
            return await asyncio.wait_for(Quiet(page, traffic).wait(deadline, after_action=True), timeout)
    return False
