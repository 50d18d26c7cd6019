"""Replays pages, and stores for each what it lacked and how closely it matched its capture."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import httpx

from hirsel.qa import likeness, store
from hirsel.qa.causes import Causes, PageGaps
from hirsel.qa.controls import KnownControls
from hirsel.qa.examination import Examination
from hirsel.qa.faults import ReplayFault, unserved
from hirsel.qa.model import PageResult, Run
from hirsel.qa.originals import RenderedCapture, fragment_of, has_login, rendered_capture
from hirsel.qa.replayer import MOST_REQUESTS, Replayed
from hirsel.qa.sample import SampledPage
from hirsel.qa.step_requests import not_asked
from hirsel.shared.capture.browser.driver import Seen
from hirsel.shared.capture.browser.tabs import Tabs
from hirsel.shared.runtime.services import Services

TABS = 4  # a page spends most of its time waiting
_LOOK_EVERY = 0.2

Listener = Callable[[SampledPage, PageResult, PageGaps], None]


class Inspector:
    def __init__(self, services: Services, launch_id: int, run: Run, collection_url: str) -> None:
        self._services = services
        self._launch_id = launch_id
        self._run = run
        self._collection_url = collection_url
        self._runner = asyncio.Runner()
        self._tabs = Tabs(services.settings, TABS)
        self._controls = KnownControls(is_thorough=bool(run.options.urls))

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._tabs.close())

    def inspect(self, pages: Sequence[SampledPage], hear: Listener, stop: threading.Event) -> None:
        self._runner.run(self._inspect(iter(pages), hear, stop))

    async def _inspect(self, pages: Iterator[SampledPage], hear: Listener, stop: threading.Event) -> None:
        timeout = self._run.options.timeout
        client = httpx.AsyncClient(trust_env=False, timeout=timeout, verify=False)  # only HTTP is used

        async def tab() -> None:
            for page in pages:
                capture = await asyncio.to_thread(rendered_capture, self._services, self._launch_id, page)
                fragment = await asyncio.to_thread(fragment_of, self._services, page)
                is_logged_in = await asyncio.to_thread(has_login, self._services, page)
                usage = self._controls.usage_for(
                    page.url_id, capture.steps if capture else (), is_logged_in=is_logged_in
                )
                replayed, fault = await Examination(
                    self._tabs, client, self._collection_url, timeout, page, fragment, capture, usage
                ).run()
                if replayed.seen:
                    self._controls.learn(replayed.seen.exploration, replayed.requests)
                hear(page, *await asyncio.to_thread(self._judge, page, capture, replayed, fault))

        async with client:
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

    def _judge(
        self,
        page: SampledPage,
        capture: RenderedCapture | None,
        replayed: Replayed,
        fault: ReplayFault | None,
    ) -> tuple[PageResult, PageGaps]:
        causes = Causes(self._services, page)
        unasked = islice(
            not_asked(capture.steps if capture else (), replayed.requests, page.url), MOST_REQUESTS
        )
        findings = causes.explain([*replayed.requests, *filter(causes.was_a_get, unasked)])
        fault = fault or unserved(findings.missing)
        result = PageResult(
            url=page.url,
            title=page.title,
            timestamp=page.timestamp,
            capture_id=page.capture_id,
            requests=len(replayed.requests),
            steps=len(replayed.seen.exploration.steps) if replayed.seen else 0,
            gaps=len(findings.gaps),
            missing=findings.missing,
            cause=fault.cause if fault else None,
            error=fault.detail if fault else None,
        )
        picture = replayed.seen.screenshot if replayed.seen else b""
        result.has_screenshot = bool(picture)
        if replayed.seen and capture:
            _compare(capture, replayed.seen, result)
        with self._services.db.write(durable=False) as tx:
            store.save_page(tx, self._run.id, result, picture)
        return result, findings


def _compare(capture: RenderedCapture, seen: Seen, result: PageResult) -> None:
    result.text_match = likeness.text_match(capture.text, seen.text)
    if capture.screenshot and seen.screenshot:
        result.screenshot_match = likeness.screenshot_match(capture.screenshot, seen.screenshot)
        result.has_capture_screenshot, result.capture_screenshot_id = True, capture.screenshot_id
