"""Loads a page, waits until it is idle, reads what it shows, and explores it. Playwright dismisses any dialogs."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from msgspec import Struct, field
from playwright.async_api import CDPSession, Error, Page, WebSocket
from playwright.async_api import TimeoutError as TimedOut

from hirsel.shared.base.errors import HirselError
from hirsel.shared.capture.browser.banners import Banners
from hirsel.shared.capture.browser.explorer.request_log import RequestLog
from hirsel.shared.capture.browser.explorer.session import ExploreSession
from hirsel.shared.capture.browser.explorer.stepper import Stepper
from hirsel.shared.capture.browser.explorer.supervisor import Supervisor
from hirsel.shared.capture.browser.quiet import Quiet, TabTraffic, Traffic, ask, ask_all
from hirsel.shared.capture.browser.screenshots import pictures_of, screenshot_of
from hirsel.shared.capture.browser.script_errors import ScriptErrors
from hirsel.shared.rules.change_addresses import names_a_change
from hirsel.shared.rules.steps import Control, Exploration, ExplorePlan, Step

MOST_ROUNDS = 10  # of answering banners and scrolling, each of which may lead to the other
MOST_BARREN_ROUTES = 30  # in a row that load nothing and show no new link
_MOST_SOCKETS = 20
_KEPT_FOR_READING = 0.25  # of the time allowed
_MOST_KEPT = 10.0
_ANSWER_WITHIN = 1.0
_ONLY_SCROLL = ExplorePlan(presses=False)

_sessions: WeakKeyDictionary[Page, CDPSession] = WeakKeyDictionary()


class RenderFailed(HirselError):
    """If the browser `crashed`, the page may not be at fault."""

    def __init__(self, reason: str, crashed: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.crashed = crashed


class Seen(Struct, kw_only=True):
    url: str
    title: str
    dom: str
    text: str
    screenshot: bytes  # JPEG; empty if none could be taken
    frames: list[tuple[str, str]]  # the base URL and markup of the page, and then of each frame and route
    moved_to: str | None  # where a script tried to navigate to
    links: list[str]  # that are not in the markup: popups, clicks, and rows that have scrolled away
    routes: list[str]  # URL fragments that lead to other views of the page
    notes: list[str]
    pictures: dict[str, bytes] = {}  # JPEGs of elements, by selector
    errors: list[str] = []  # uncaught script errors
    has_consented: bool = False  # a cookie banner was answered
    was_loading: bool = False  # when its time ran out
    is_still: bool = False  # the page would make no more requests if left open
    has_put_nothing_off: bool = False  # its controls were used, and no request can still come of that
    exploration: Exploration = field(default_factory=Exploration)
    earlier_sockets: list[Any] = field(default_factory=list)  # what sockets.js knew before each reload
    socket_urls: list[str] = field(default_factory=list)  # as Chromium reports them, so with those of workers


async def drive(
    page: Page,
    url: str,
    timeout: float = 60.0,
    behaviour: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    *,
    stay: bool = True,
    traffic: Traffic | None = None,
    plan: ExplorePlan = _ONLY_SCROLL,
    supervisor: Supervisor | None = None,
    steps: Sequence[Step] = (),
    whole_page: bool = False,  # in the screenshot
    selectors: Sequence[str] = (),  # of elements to photograph
) -> Seen:
    """`stay` blocks navigation away; the tab's first call fixes it. Close the tab after a failure: it may be hung.

    The page is explored as the `plan` says, unless recorded `steps` are given to be repeated.
    """
    deadline = time.monotonic() + timeout - min(timeout * _KEPT_FOR_READING, _MOST_KEPT)
    notes: list[str] = []
    supervisor = supervisor or Supervisor()
    banners = Banners(page, supervisor, notes)
    earlier_sockets: list[Any] = []
    left_nothing = True  # of the documents before each reload

    async def reopen() -> None:
        nonlocal left_nothing
        with suppress(Error):
            earlier_sockets.extend(await ask_all(page, "sockets()"))
        left_nothing = left_nothing and await _leaves_nothing(page)
        await _open(page, url, time.monotonic() + timeout)
        await explorer.stepper.settle()
        await banners.answer()

    try:
        async with asyncio.timeout(timeout) as limit:
            session = await _prepare(page, stay)
            photograph = partial(screenshot_of, page, session, whole=whole_page)
            with (
                nullcontext(traffic) if traffic else TabTraffic(page) as heard,
                ScriptErrors(page) as errors,
                RequestLog(page) as requests,
                _socket_urls(page) as socket_urls,
            ):
                await _open(page, url, deadline)
                quiet = Quiet(page, heard)
                stepper = Stepper(page, requests, heard, supervisor, timeout, reopen)
                explorer = ExploreSession(stepper, plan, limit)
                is_quiet = await _load(quiet, explorer, deadline, banners)
                if behaviour:
                    supervisor.before_behaviour()
                    await _behave(page, behaviour, parameters, deadline + explorer.seconds, notes)
                    is_quiet = await quiet.wait(deadline + explorer.seconds, after_action=True)
                seen = await _read(page, photograph, quiet, notes, is_quiet)
                if is_quiet and await quiet.was_mistaken():
                    await quiet.wait(deadline + explorer.seconds, after_action=True)
                    is_quiet = await _load(quiet, explorer, deadline, banners)
                    seen = await _read(page, photograph, quiet, notes, is_quiet)
                seen.pictures = await pictures_of(page, session, selectors)
                if steps:
                    await explorer.repeat(steps)
                elif not seen.moved_to and await explorer.use_controls():
                    is_over = seen.is_still and left_nothing and not explorer.result.bound
                    seen.has_put_nothing_off = (
                        is_over and await _leaves_nothing(page) and not requests.is_busy
                    )
                    seen.is_still = False
                seen.exploration, seen.earlier_sockets = explorer.result, earlier_sockets
                seen.socket_urls = list(socket_urls.values())
                seen.links = list(dict.fromkeys([*seen.links, *stepper.links]))
                seen.frames += stepper.markup
                if seen.routes and not seen.moved_to:
                    await _tour(stepper, quiet, deadline + explorer.seconds, seen)
                seen.has_consented = banners.was_answered
                seen.errors = list(errors.values())
                return seen
    except TimeoutError:
        raise RenderFailed(f"the page did not answer in the browser's time ({timeout:g} s)") from None
    except Error as error:
        cause = error.message.partition("\n")[0]
        if page.is_closed() or "crash" in cause or "closed" in cause:
            raise RenderFailed("the browser crashed", crashed=True) from error
        raise RenderFailed(cause.partition(": ")[2] or cause) from error


async def _leaves_nothing(page: Page) -> bool:
    with suppress(Error, TimeoutError):
        return bool(await asyncio.wait_for(ask(page.main_frame, "leavesNothing()"), _ANSWER_WITHIN))
    return False


@contextmanager
def _socket_urls(page: Page) -> Iterator[dict[str, str]]:
    urls: dict[str, str] = {}  # by address without its query, since a page that is refused tries again

    def note(socket: WebSocket) -> None:
        if len(urls) < _MOST_SOCKETS:
            urls[socket.url.partition("?")[0]] = socket.url

    page.on("websocket", note)
    try:
        yield urls
    finally:
        page.remove_listener("websocket", note)


async def _prepare(page: Page, stay: bool) -> CDPSession:
    if page not in _sessions:
        session = _sessions[page] = await page.context.new_cdp_session(page)
        # Even headless, Chromium draws its toolbar and tabs, which costs a third of a page's time.
        with suppress(Error):
            window = (await session.send("Browser.getWindowForTarget"))["windowId"]
            await session.send(
                "Browser.setWindowBounds", {"windowId": window, "bounds": {"windowState": "fullscreen"}}
            )
        page.on("popup", _close)
        page.on("close", _forget)
        if stay:
            await page.add_init_script("window[Symbol.for('hirsel.stay')] = true")
    return _sessions[page]


def _forget(page: Page) -> None:
    _sessions.pop(page, None)


async def _close(popup: Page) -> None:
    with suppress(Error):
        await popup.close()


async def _open(page: Page, url: str, deadline: float) -> None:
    """The load event is not waited for, since one endless image or frame would hold it back."""
    if page.url.partition("#")[0] == url.partition("#")[0]:  # goto() would only scroll
        await page.goto("about:blank", wait_until="commit", timeout=0)
    await page.goto(url, wait_until="commit", timeout=0)
    with suppress(TimedOut):
        left = max(deadline - time.monotonic(), 0.001)
        await page.wait_for_load_state("domcontentloaded", timeout=left * 1000)


async def _load(quiet: Quiet, explorer: ExploreSession, deadline: float, banners: Banners) -> bool:
    """Answers banners and scrolls for as long as that brings more. False if time ran out."""
    # A page that never becomes idle must still be scrolled.
    is_quiet = await quiet.wait((time.monotonic() + deadline + explorer.seconds) / 2)
    for _ in range(MOST_ROUNDS):
        if time.monotonic() >= deadline + explorer.seconds:
            return False
        if not (await banners.answer() or await explorer.scroll()):
            break
        is_quiet = await quiet.wait(deadline + explorer.seconds, after_action=True)
    return is_quiet or await quiet.wait(deadline + explorer.seconds)


async def _behave(
    page: Page, script: str, parameters: Mapping[str, Any] | None, deadline: float, notes: list[str]
) -> None:
    await ask(page.main_frame, "touch()")
    try:
        running = page.evaluate(f"async (parameters) => {{\n{script}\n}}", dict(parameters or {}))
        await asyncio.wait_for(running, max(deadline - time.monotonic(), 0.1))
    except TimeoutError:
        notes.append("the behaviour script ran out of time")
    except Error as error:
        if page.is_closed():
            raise
        cause = error.message.partition("\n")[0].removeprefix("Page.evaluate: ")
        notes.append(f"the behaviour script failed: {cause[:200]}")


async def _tour(stepper: Stepper, quiet: Quiet, deadline: float, seen: Seen) -> None:
    """Visits the # routes that exploring has not, since the frontier drops fragments from URLs."""
    page, visited, barren = stepper.page, set[str](), 0

    def is_due(route: str) -> bool:
        is_seen = route in visited or route in stepper.routes
        return not (is_seen or names_a_change(seen.url.partition("#")[0] + route))

    with suppress(TimeoutError):
        async with asyncio.timeout(deadline - time.monotonic()):
            for route in filter(is_due, seen.routes):  # which grows
                control, before = _route(route), (quiet.last_traffic, len(seen.links))
                if barren >= MOST_BARREN_ROUTES or not await stepper.supervisor.before(control):
                    break
                await ask(page.main_frame, f"visit({json.dumps(route)})")
                await quiet.wait(deadline, after_action=True)
                if shot := await ask(page.main_frame, "snapshot()"):
                    seen.frames.append((shot["base"], shot["dom"]))
                    seen.routes[:] = dict.fromkeys(seen.routes + shot["routes"])
                    seen.links = list(dict.fromkeys(seen.links + shot["links"]))
                visited.add(route)
                barren = barren + 1 if before == (quiet.last_traffic, len(seen.links)) else 0
    if left := next(filter(is_due, seen.routes), None):
        seen.notes.append("not all of its # routes were visited")
        if not visited or barren < min(len(visited), MOST_BARREN_ROUTES):
            seen.exploration.cuts[_route(left)] = "routes"


def _route(fragment: str) -> Control:
    return Control(kind="link", key="route", label=fragment)


async def _read(
    page: Page, photograph: Callable[[], Awaitable[bytes]], quiet: Quiet, earlier: list[str], is_quiet: bool
) -> Seen:
    notes = [*earlier] if is_quiet else [*earlier, "it was still loading when its time ran out"]
    if quiet.has_acted:
        await ask(page.main_frame, "rewind()")
    shots, screenshot = await asyncio.gather(ask_all(page, "snapshot()"), photograph())
    while not shots[0]:  # the page is navigating
        await asyncio.sleep(0.02)
        shots, screenshot = await asyncio.gather(ask_all(page, "snapshot()"), photograph())
    if page.url.startswith("chrome-error:"):
        raise RenderFailed("it went on to a page that could not be loaded")
    main, frames = shots[0], [shot for shot in shots if shot and not shot["base"].startswith("chrome-error:")]
    if not screenshot:
        notes.append("no screenshot could be taken")
    if any(frame["hasSocket"] for frame in frames):
        notes.append("it uses a WebSocket, which cannot be archived")
    return Seen(
        url=page.url,
        title=main["title"],
        dom=main["dom"],
        text="\n".join(frame["text"] for frame in frames if frame["text"]),
        screenshot=screenshot,
        frames=[(frame["base"], frame["dom"]) for frame in frames],
        moved_to=main["movedTo"],
        links=[link for frame in frames for link in frame["links"]],
        routes=list(dict.fromkeys(main["routes"])),
        notes=notes,
        was_loading=not is_quiet,
        is_still=bool(main.get("isStill")) and not (notes or main["routes"]),
    )
