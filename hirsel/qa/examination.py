"""Replays one page, and loads it again where that is needed to confirm a fault."""

import asyncio
from functools import cached_property, partial

import httpx
from msgspec import structs

from hirsel.qa import steps
from hirsel.qa.controls import Usage
from hirsel.qa.faults import (
    FEW_WORDS,
    ReplayFault,
    View,
    fault_of,
    is_all_there,
    new_errors,
    shortfall,
    view_of,
)
from hirsel.qa.originals import RenderedCapture, markup_of
from hirsel.qa.replay_requests import ReplayRequest
from hirsel.qa.replayer import Replayed, replay_page, show_unrewritten
from hirsel.qa.sample import SampledPage
from hirsel.qa.step_requests import identities_in, is_doubtful, is_for_content
from hirsel.qa.steps import Lack
from hirsel.shared.capture.browser.driver import Seen
from hirsel.shared.capture.browser.script_errors import error_key
from hirsel.shared.capture.browser.tabs import Tabs
from hirsel.shared.rules.steps import Exploration, Step
from hirsel.shared.web.urls import cdx_key


class Examination:
    def __init__(
        self,
        tabs: Tabs,
        client: httpx.AsyncClient,
        collection_url: str,
        timeout: float,
        page: SampledPage,
        fragment: str,
        capture: RenderedCapture | None,
        usage: Usage,
    ) -> None:
        self._showing = tabs, client, collection_url, page, fragment, timeout
        self._usage, self._steps = usage, usage.steps
        self._numbers = list(range(len(usage.steps)))  # of the steps that the next load repeats
        self._recorded = identities_in(capture.steps if capture else ())
        self._page = page
        self._markup = partial(markup_of, client, collection_url, page)
        self._capture = capture if capture and not capture.had_behaviour else None
        self._has_tried_unrewritten = False
        self._unrewritten: Seen | None = None
        self._unrewritten_numbers: list[int] = []

    async def run(self) -> tuple[Replayed, ReplayFault | None]:
        first = await replay_page(*self._showing, self._usage)
        fault, lacks = await self._fault_in(first), self._lacks_in(first)
        first.requests = [each for each in first.requests if is_for_content(each, self._page.url)]
        doubts = {each.identity for each in first.requests if is_doubtful(each, self._recorded)}
        if fault.cause == "not_replayed" if fault else not (lacks or doubts):
            return first, fault
        # A fault counts only if it comes again, as a race or a busy machine may have caused it.
        if not fault:
            self._narrow_to(lacks, [each for each in first.requests if each.identity in doubts])
        second = await replay_page(*self._showing, self._next_usage())
        repeated = self._numbers[: len(_finished(second.seen))] if second.seen else []
        if len(self._numbers) < len(self._steps):
            self._fill_in(second, first, doubts)
        if first.seen and second.seen:
            thrown = set(map(error_key, first.seen.errors))
            second.seen.errors = [error for error in second.seen.errors if error_key(error) in thrown]
        numbers = {lack.number for lack in lacks}.intersection(repeated)
        lacks = await self._confirmed([lack for lack in self._lacks_in(second) if lack.number in numbers])
        fault = await self._fault_in(second) if fault or not second.seen else None
        wanted = identities_in([self._steps[lack.number] for lack in lacks])
        second.requests = [
            each
            for each in second.requests
            if is_for_content(each, self._page.url, wanted)
            and (each.identity in doubts or not is_doubtful(each, self._recorded))
        ]
        if lacks and second.seen:
            less = steps.in_words(lacks, self._steps, second.seen.exploration.steps)
            fault = (
                fault._replace(detail=f"{fault.detail}; {less}")
                if fault
                else ReplayFault("step_gives_less", less)
            )
        return second, fault

    def _narrow_to(self, lacks: list[Lack], doubtful: list[ReplayRequest]) -> None:
        """Only the steps in question are repeated again, as all of a viewer's take a minute."""
        keys = {each.control.key for each in doubtful if each.control}
        if keys <= {step.control.key for step in self._steps}:
            asking = [number for number, step in enumerate(self._steps) if step.control.key in keys]
            self._numbers = steps.needed_for(self._steps, [*asking, *(lack.number for lack in lacks)])

    def _next_usage(self) -> Usage:
        return structs.replace(self._usage, steps=[self._steps[number] for number in self._numbers])

    def _fill_in(self, second: Replayed, first: Replayed, doubts: set[str]) -> None:
        """Gives the second replay the first's results for the steps that it did not repeat."""
        asked = {each.identity for each in second.requests} | doubts
        second.requests += [each for each in first.requests if each.identity not in asked]
        if first.seen and second.seen:
            again = dict(zip(self._numbers, _finished(second.seen), strict=False))
            done = [again.get(number, step) for number, step in enumerate(_finished(first.seen))]
            second.seen.exploration = Exploration(steps=done)

    def _lacks_in(self, replayed: Replayed) -> list[Lack]:
        if not replayed.seen or replayed.seen.moved_to:
            return []
        return steps.lacks(self._steps, _finished(replayed.seen), replayed.requests)

    async def _confirmed(self, lacks: list[Lack]) -> list[Lack]:
        """Where no request is to blame, a step counts only if it gives everything once the page is unrewritten."""
        if all(lack.is_the_archives for lack in lacks):
            return lacks
        plain = await self._as_archived()
        done = _finished(plain) if plain else []
        pictures = [
            ReplayRequest(url=url, key=cdx_key(url), type="image", is_archived=True)
            for step in done
            for url in step.gain.pictures
        ]
        numbers = self._unrewritten_numbers[: len(done)]
        varying = steps.lacks([self._steps[number] for number in numbers], done, pictures)
        whole = set(numbers) - {numbers[lack.number] for lack in varying}
        return [lack for lack in lacks if lack.is_the_archives or lack.number in whole]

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
        if (
            not expected
            and (errors or await self._may_be_a_shell(view))
            and (plain := await self._as_archived())
        ):
            expected = await asyncio.to_thread(_view_in, plain)
        return fault_of(errors, shortfall(expected, view) if expected else None)

    async def _may_be_a_shell(self, view: View) -> bool:
        if len(view.words) >= FEW_WORDS:
            return False
        markup = await self._markup()
        return markup is None or not await asyncio.to_thread(is_all_there, markup, view)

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
            self._has_tried_unrewritten, self._unrewritten_numbers = True, self._numbers
            self._unrewritten = await show_unrewritten(*self._showing, self._next_usage())
        return self._unrewritten

    @cached_property
    def _captured_view(self) -> View | None:
        return _view_in(self._capture) if self._capture else None


def _finished(seen: Seen) -> list[Step]:
    """The repeated steps, without those that a busy machine left no time for."""
    done = seen.exploration.steps
    if seen.exploration.bound:
        return done[: max((number for number, step in enumerate(done) if step.is_done), default=0)]
    return done


def _view_in(shown: Seen | RenderedCapture) -> View:
    return view_of(shown.text, shown.dom, shown.screenshot)
