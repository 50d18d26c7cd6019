"""A pool of Chromium tabs. Each tab renders one launch's pages, one after another.

Only the HTTP cache is kept between pages, so each page sees the browser of a first-time visitor.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from msgspec import Struct
from playwright.async_api import Error, Page

from hirsel.shared.capture.browser.chromium import START_WITHIN, Chromium
from hirsel.shared.capture.browser.driver import RenderFailed
from hirsel.shared.capture.browser.proxy import BrowserProxy
from hirsel.shared.capture.browser.quiet import ask_all
from hirsel.shared.runtime.settings import Settings

IDLE_FOR = 60.0  # seconds, before Chromium is closed to free its memory
_ANSWER_WITHIN = 15.0  # else Chromium itself is frozen


class Tab(Struct):
    owner: tuple[int, str]  # the launch, and the user agent
    page: Page
    proxy: BrowserProxy
    resources: AsyncExitStack
    is_sound: bool = False  # set after a render if the tab may be reused
    has_cookies: bool = False
    is_inert: bool = False  # its page will make no more requests
    was_pressed: bool = False  # what a press has put off could be sent in the next page's name


class Tabs:
    def __init__(self, settings: Settings, most: int) -> None:
        self._chromium = Chromium(settings)
        self._restart_after = settings.browser.render_restart_after
        self._most = most
        self._idle: list[Tab] = []
        self._in_use = 0
        self._pages = 0  # since Chromium was started
        self._used_at = 0.0
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def tab(self, launch_id: int, agent: str) -> AsyncIterator[Tab]:
        async with self._changed:
            await self._changed.wait_for(lambda: self._pages < self._restart_after or not self._in_use)
            if self._pages >= self._restart_after:
                await self.close()
            self._pages += 1
            self._in_use += 1
        tab = None
        try:
            tab = await self._take((launch_id, agent))
            tab.is_sound = False
            yield tab
        finally:
            try:
                if tab:
                    await self._put_back(tab)
            finally:
                self._in_use -= 1
                self._used_at = time.monotonic()
                async with self._changed:
                    self._changed.notify_all()

    async def close_if_idle(self) -> None:
        async with self._changed:
            if self._pages and not self._in_use and time.monotonic() - self._used_at > IDLE_FOR:
                await self.close()

    async def close(self) -> None:
        idle, self._idle, self._pages = self._idle, [], 0
        await self._chromium.close()
        for tab in idle:
            await tab.resources.aclose()

    async def _take(self, owner: tuple[int, str]) -> Tab:
        while tab := next((each for each in reversed(self._idle) if each.owner == owner), None):
            self._idle.remove(tab)
            if self._chromium.is_running and not tab.page.is_closed():
                return tab
            await self._discard(tab)
        while self._idle and len(self._idle) + self._in_use > self._most:
            await self._discard(self._idle.pop(0))
        async with AsyncExitStack() as resources:
            proxy = await resources.enter_async_context(BrowserProxy())
            try:
                await self._chromium.start()
                async with asyncio.timeout(START_WITHIN):
                    page = await (await self._chromium.new_context(proxy.url, owner[1])).new_page()
            except (Error, TimeoutError) as error:
                await self._chromium.close()
                raise RenderFailed("the browser crashed", crashed=True) from error
            return Tab(owner, page, proxy, resources.pop_all())

    async def _put_back(self, tab: Tab) -> None:
        tab.proxy.handler = None
        tab.is_sound = tab.is_sound and not tab.was_pressed and await _empty_storage(tab.page)
        if tab.is_sound and tab.is_inert:
            self._idle.append(tab)
            return
        if tab.is_sound:
            with suppress(Error):
                # Otherwise the page's scripts would run on, and their requests count as the next page's.
                await tab.page.goto("about:blank", wait_until="commit", timeout=_ANSWER_WITHIN * 1000)
                self._idle.append(tab)
                return
        await self._discard(tab)

    async def _discard(self, tab: Tab) -> None:
        await tab.resources.aclose()
        try:
            await asyncio.wait_for(tab.page.context.close(), _ANSWER_WITHIN)
        except TimeoutError:
            await self._chromium.close()
        except Error:
            pass  # it went with its browser


async def _empty_storage(page: Page) -> bool:
    """False if something stays that only closing the tab removes, such as a service worker or a database."""
    with suppress(Error, TimeoutError):
        answers = await asyncio.wait_for(ask_all(page, "forget()"), _ANSWER_WITHIN)
        return bool(answers[0]) and False not in answers and not page.context.service_workers
    return False
