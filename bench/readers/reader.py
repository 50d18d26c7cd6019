"""A reader in Chromium, who cannot tell the live site from its replay except by what it shows."""

import io
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from PIL import Image
from playwright.sync_api import Error, Frame, Locator, Page, Request

T = TypeVar("T")

IN_SIGHT = (Path(__file__).parent / "in_sight.js").read_text()
LANDMARK = "#exhibit"  # in every page of the sites, and in no page of the replay tool
LEAST_PIXELS = 1000  # of a picture's colour, for it to count as seen
LONGEST_WAIT = 25.0  # seconds, however busy the page is
# Seconds of network silence before a reader gives up. The first miss decides the judgement, so it gets the most.
PATIENCE, PATIENCE_AFTER_A_MISS = 4.0, 0.6


class ReaderStuck(Exception):
    """What the reader needs next is not on the page."""


class SiteReader:
    """Uses a site and fills `seen`. It waits for what ought to appear, so a slow machine sees the same."""

    def __init__(self, page: Page, palette: dict[object, str]) -> None:
        self.seen: set[str] = set()
        self.troubles: list[str] = []
        self._page, self._palette = page, palette
        self._in_flight: dict[Request, float] = {}
        self._last_traffic = 0.0
        page.context.on("request", self._began)
        page.context.on("requestfinished", self._ended)
        page.context.on("requestfailed", self._ended)
        # A script that is given an error seldom reads the body, and then the request never finishes.
        page.context.on("response", lambda reply: None if reply.ok else self._ended(reply.request))

    # Acting. What cannot be done raises ReaderStuck, or Playwright's Error.

    def open(self, url: str) -> None:
        """Types an address, and gives the page's scripts time to take hold."""
        self._page.goto(url, wait_until="commit", timeout=60_000)
        self.frame().wait_for_load_state(timeout=LONGEST_WAIT * 1000)
        self.pause()

    def pause(self, seconds: float = 0.4) -> None:
        """Waits for that much silence on the network."""
        self._wait(lambda: False, seconds)

    def frame(self) -> Frame:
        """The outermost frame with the site's landmark, however many frames a replay tool puts round it."""
        return self._need(self._site_frame, "the page")

    def find(self, selector: str) -> Locator:
        return self._need(lambda: self._visible(selector), selector)

    def click(self, selector: str) -> None:
        self.find(selector).click()

    def choose(self, selector: str, label: str) -> None:
        self.find(selector).select_option(label=label)

    def scroll_to_end(self) -> None:
        self.frame().locator(":root").evaluate("root => root.scrollTo(0, root.scrollHeight)")

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A reader who is stuck in this block keeps what they have seen, and goes on after it."""
        try:
            yield
        except (ReaderStuck, Error) as trouble:
            self.troubles.append(str(trouble).splitlines()[0])

    # Seeing. What does not appear is a miss, and the reader carries on.

    def look(self, new: int = 1) -> None:
        """Takes in the ITEM-... markers on the page, of which so many ought to be new."""
        self._take_in(self._markers, new)

    def look_at_pictures(self, new: int = 1, named: str = "") -> None:
        """Takes in those of the stage's pictures on the screen whose names start with this pattern."""
        self._take_in(lambda: {name for name in self._pictures() if re.match(named, name)}, new)

    def notice(self, thing: str, selector: str) -> None:
        """Counts a thing as seen if an element is visible."""
        self._take_in(lambda: {thing} if self._visible(selector) else set(), 1)

    def _take_in(self, in_sight: Callable[[], set[str]], new: int) -> None:
        before = len(self.seen)

        def enough() -> bool:
            self.seen |= in_sight()
            return len(self.seen) >= before + new

        if not self._wait(enough):
            self.troubles.append(
                f"saw {len(self.seen) - before} of the {new} things due after the first {before}"
            )

    def _markers(self) -> set[str]:
        frames = [frame] if (frame := self._site_frame()) else []
        for frame in frames:
            frames += frame.child_frames
        return {marker for frame in frames for marker in frame.locator(":root").evaluate(IN_SIGHT)}

    def _pictures(self) -> set[str]:
        screen = Image.open(io.BytesIO(self._page.screenshot())).convert("RGB")
        counts = screen.getcolors(screen.width * screen.height) or []
        colours = {colour for count, colour in counts if count >= LEAST_PIXELS}
        return {self._palette[colour] for colour in colours if colour in self._palette}

    def _site_frame(self) -> Frame | None:
        frames = [self._page.main_frame]
        for frame in frames:
            if frame.locator(":root").evaluate("(root, mark) => !!root.querySelector(mark)", LANDMARK):
                return frame
            frames += frame.child_frames
        return None

    def _visible(self, selector: str) -> Locator | None:
        if frame := self._site_frame():
            element = frame.locator(selector).filter(visible=True).first
            return element if element.count() else None
        return None

    def _need(self, search: Callable[[], T | None], what: str) -> T:
        if found := self._wait(search):
            return found
        raise ReaderStuck(f"could not find {what}")

    def _wait(self, search: Callable[[], T], silence: float | None = None) -> T | None:
        silence = silence or (PATIENCE_AFTER_A_MISS if self.troubles else PATIENCE)
        began = time.monotonic()
        while True:
            now = time.monotonic()
            with suppress(Error):  # a frame may be between two documents
                if found := search():
                    return found
            # Media and abandoned requests never end, so an old request is no sign of life.
            busy = any(now - since < 10 for since in self._in_flight.values())
            if now - began > LONGEST_WAIT or (not busy and now - max(began, self._last_traffic) > silence):
                return None
            self._page.wait_for_timeout(min(300, 50 + (now - began) * 200))

    def _began(self, request: Request) -> None:
        self._in_flight[request] = self._last_traffic = time.monotonic()

    def _ended(self, request: Request) -> None:
        self._in_flight.pop(request, None)
        self._last_traffic = time.monotonic()
