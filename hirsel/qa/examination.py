"""Replays one page, and loads it again where that is needed to confirm a fault."""

import asyncio
from functools import cached_property

import httpx

from hirsel.qa.faults import FEW_WORDS, ReplayFault, View, fault_of, new_errors, shortfall, view_of
from hirsel.qa.originals import RenderedCapture
from hirsel.qa.replayer import Replayed, replay_page, show_unrewritten
from hirsel.qa.sample import SampledPage
from hirsel.shared.capture.browser.chromium import Chromium
from hirsel.shared.capture.browser.driver import Seen
from hirsel.shared.capture.browser.script_errors import error_key
from hirsel.shared.web.urls import cdx_key


class Examination:
    def __init__(
        self,
        chromium: Chromium,
        client: httpx.AsyncClient,
        collection_url: str,
        timeout: float,
        page: SampledPage,
        fragment: str,
        capture: RenderedCapture | None,
    ) -> None:
        self._showing = chromium, client, collection_url, page, fragment, timeout
        self._page = page
        self._capture = capture if capture and not capture.had_behaviour else None
        self._has_tried_unrewritten = False
        self._unrewritten: Seen | None = None

    async def run(self) -> tuple[Replayed, ReplayFault | None]:
        first = await replay_page(*self._showing)
        if not (fault := await self._fault_in(first)) or fault.cause == "not_replayed":
            return first, fault
        # A fault counts only if it comes again, as a race or a busy machine may have caused it.
        second = await replay_page(*self._showing)
        if first.seen and second.seen:
            thrown = set(map(error_key, first.seen.errors))
            second.seen.errors = [error for error in second.seen.errors if error_key(error) in thrown]
        return second, await self._fault_in(second)

    async def _fault_in(self, replayed: Replayed) -> ReplayFault | None:
        if not (seen := replayed.seen):
            return ReplayFault("not_replayed", replayed.error or "the browser failed")
        own = next((request for request in replayed.requests if request.key == cdx_key(self._page.url)), None)
        if own and not own.is_archived:
            return ReplayFault("not_replayed", f"replay answered {own.status} for the page itself")
        if seen.moved_to:  # the page navigated away, so a reader would not see it
            return None
        view = await asyncio.to_thread(_view_in, seen)
        errors = await self._new_among(seen.errors)
        expected = await asyncio.to_thread(lambda: self._captured_view)
        if not expected and (errors or len(view.words) < FEW_WORDS) and (plain := await self._as_archived()):
            expected = await asyncio.to_thread(_view_in, plain)
        return fault_of(errors, shortfall(expected, view) if expected else None)

    async def _new_among(self, thrown: list[str]) -> list[str]:
        known = self._capture.error_keys if self._capture else None
        errors = new_errors(thrown, known or ())
        if not errors or known == set():
            return errors
        # Its errors at capture are unknown, or may be worded differently, so compare with an unrewritten load.
        plain = await self._as_archived()
        return new_errors(errors, set(map(error_key, plain.errors))) if plain else []

    async def _as_archived(self) -> Seen | None:
        if not self._has_tried_unrewritten:
            self._has_tried_unrewritten, self._unrewritten = True, await show_unrewritten(*self._showing)
        return self._unrewritten

    @cached_property
    def _captured_view(self) -> View | None:
        return _view_in(self._capture) if self._capture else None


def _view_in(shown: Seen | RenderedCapture) -> View:
    return view_of(shown.text, shown.dom, shown.screenshot)
