"""Replaying pages, and storing for each what it lacked and how like its capture it was."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import httpx

from shared.browser.chromium import Chromium
from shared.browser.driving import Seen
from shared.browser.rendered import read_artefact, rendered_pages
from shared.errors import HirselError
from shared.qa import likeness, store
from shared.qa.causes import Causes, Findings
from shared.qa.model import PageResult, Run
from shared.qa.replaying import Replayed, replay_page
from shared.qa.sample import Page
from shared.services import Services
from shared.urls import cdx_key

TABS = 2
PAGES_FOR_ONE_BROWSER = 200
_LOOK_EVERY = 0.2

Listener = Callable[[Page, PageResult, Findings], None]


class Inspector:
    def __init__(self, services: Services, launch_id: int, run: Run, collection_url: str) -> None:
        self._services = services
        self._launch_id = launch_id
        self._run = run
        self._collection_url = collection_url
        self._runner = asyncio.Runner()
        self._chromium = Chromium(services.settings)

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._chromium.close())

    def inspect(self, pages: Sequence[Page], hear: Listener, stop: threading.Event) -> None:
        for start in range(0, len(pages), PAGES_FOR_ONE_BROWSER):
            if stop.is_set():
                return
            if start:
                self._runner.run(self._chromium.close())
            self._runner.run(self._inspect(iter(pages[start : start + PAGES_FOR_ONE_BROWSER]), hear, stop))

    async def _inspect(self, pages: Iterator[Page], hear: Listener, stop: threading.Event) -> None:
        chromium, timeout = self._chromium, self._run.options.timeout
        client = httpx.AsyncClient(trust_env=False, timeout=timeout, verify=False)  # it speaks no HTTPS

        async def tab() -> None:
            for page in pages:
                replayed = await replay_page(chromium, client, self._collection_url, page, timeout)
                hear(page, *await asyncio.to_thread(self._judge, page, replayed))

        async with client:
            await chromium.start()
            tabs = {asyncio.create_task(tab()) for _ in range(TABS)}
            try:
                while tabs and not stop.is_set():
                    done, tabs = await asyncio.wait(tabs, timeout=_LOOK_EVERY)
                    for task in done:
                        task.result()
            finally:
                for task in tabs:
                    task.cancel()
                await asyncio.gather(*tabs, return_exceptions=True)

    def _judge(self, page: Page, replayed: Replayed) -> tuple[PageResult, Findings]:
        findings = Causes(self._services, page).explain(replayed.wishes)
        result = PageResult(
            url=page.url,
            title=page.title,
            timestamp=page.timestamp,
            capture_id=page.capture_id,
            requests=len(replayed.wishes),
            gaps=len(findings.gaps),
            missing=findings.missing,
            error=_failure_of(page, replayed),
        )
        picture = replayed.seen.screenshot if replayed.seen else b""
        result.has_screenshot = bool(picture)
        if replayed.seen:
            with suppress(HirselError):  # an unreadable picture leaves the gaps no less true
                self._compare(page, replayed.seen, result)
        with self._services.db.write(durable=False) as tx:
            store.save_page(tx, self._run.id, result, picture)
        return result, findings

    def _compare(self, page: Page, seen: Seen, result: PageResult) -> None:
        with self._services.db.read() as tx:
            renders = rendered_pages(tx, self._launch_id, url=page.url)
        if not (render := next((each for each in reversed(renders) if each.state == "rendered"), None)):
            return
        if render.text_id:
            text = read_artefact(self._services, render.text_id).decode(errors="replace")
            result.text_match = likeness.text_match(text, seen.text)
        if render.screenshot_id and seen.screenshot:
            picture = read_artefact(self._services, render.screenshot_id)
            result.screenshot_match = likeness.screenshot_match(picture, seen.screenshot)
            result.has_capture_screenshot, result.capture_screenshot_id = True, render.screenshot_id


def _failure_of(page: Page, replayed: Replayed) -> str | None:
    if not replayed.seen:
        return replayed.error
    own = next((wish for wish in replayed.wishes if wish.key == cdx_key(page.url)), None)
    return f"replay answered {own.status} for the page itself" if own and not own.is_archived else None
