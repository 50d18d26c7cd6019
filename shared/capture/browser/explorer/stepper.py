"""Takes one step on a page, waits for its effects, and records what it gave."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct, structs
from playwright.async_api import Error, Frame, Page

from hirsel.shared.capture.browser.explorer.request_log import RequestLog, is_third_party_tracker
from hirsel.shared.capture.browser.explorer.supervisor import Supervisor
from hirsel.shared.capture.browser.quiet import CALM, MOST_FRAMES, Traffic, ask
from hirsel.shared.rules.controls import ControlFacts
from hirsel.shared.rules.progress import StepEvidence, StepMemory, StepWorth, TextKind, is_content
from hirsel.shared.rules.steps import Control, CutReason, ExploreBound, Gain, Step

MOST_STEPS = 2000  # on one page
TIMEOUTS_ALLOWED = 10  # exploring may last this many times render_timeout, rests apart
MOST_MARKUP = 2**24  # characters kept of what steps add to a page
MOST_TEXTS = 200  # hashes recorded for one step
_LONGEST_STEP = 30.0  # seconds, on a page that never stops making requests
_FRAME_PATIENCE = 6.0
_LOOK_EVERY = 0.005

ESCAPE = Control(kind="close", key="close", label="Escape")
BACK = Control(kind="back", key="back")
RELOAD = Control(kind="reload", key="reload")


class BoundReached(Exception):
    def __init__(self, bound: ExploreBound) -> None:
        self.bound = bound


class LocatedControl(Struct, rename="camel"):
    control: Control
    facts: ControlFacts
    is_covered: bool = False  # by a dialog or its backdrop


class _Harvest(Struct, rename="camel"):
    base: str
    texts: list[tuple[int, int, TextKind]]
    links: list[str]
    has_more_links: bool
    markup: str
    state: int
    has_replaced: bool
    is_month: bool
    has_canvas: bool
    has_submitted: bool  # a POST form, which watcher.js kept back


class StepEffect(Struct):
    step: Step
    evidence: StepEvidence
    worth: StepWorth
    has_replaced: bool = False  # text has gone from the page
    has_timed_out: bool = False  # a request for data got no answer

    @property
    def has_led_on(self) -> bool:
        """Whether it led to a URL, other than of the page's styling."""
        return self.evidence.has_request or bool(self.evidence.links)


class Stepper:
    def __init__(
        self,
        page: Page,
        requests: RequestLog,
        traffic: Traffic,
        supervisor: Supervisor,
        timeout: float,
        reopen: Callable[[], Awaitable[None]],
    ) -> None:
        self.page = page
        self.supervisor = supervisor
        self.steps: list[Step] = []
        self.links: dict[str, None] = {}
        self.markup: list[tuple[str, str]] = []  # with its base URL
        self.routes: set[str] = set()  # the URL fragments that steps have led to
        self.texts: set[int] = set()
        self.barren_boxes: set[str] = set()  # keys of those that gave nothing when scrolled after a press
        self.cuts: dict[Control, CutReason] = {}
        self.without_content = 0  # steps in a row
        self.has_more_frames = False  # than MOST_FRAMES
        self.reloads = 0
        self.current: Control | None = None
        self.unanswered: Control | None = None  # a list that ended because the site was too slow
        self.limit: asyncio.Timeout | None = None  # put off before each step, so that it ends only a hung one
        self._requests, self._traffic, self._reopen, self.timeout = requests, traffic, reopen, timeout
        self._novelty = StepMemory()
        self._markup_size = 0
        self._own: set[str] = set()  # the URLs of the page and its frames; a link to one leads nowhere new
        self._stored: Any = None
        self._cookies: Any = None
        self._looks: list[int] = []  # hashes of the page and its frames, whenever they had finished loading
        self.renew_bounds()

    def renew_bounds(self) -> None:
        self.count, self._until = 0, time.monotonic() + self.timeout * TIMEOUTS_ALLOWED

    def frames(self) -> dict[str, Frame]:
        """The page and its frames, by their place in it."""
        found = [("", self.page.main_frame)]
        for place, frame in found:
            inner = [
                each for each in frame.child_frames if not is_third_party_tracker(each.url, self.page.url)
            ]
            found += [(f"{place}.{n}".lstrip("."), each) for n, each in enumerate(inner) if each.url]
        self.has_more_frames |= len(found) > MOST_FRAMES + 1
        return dict(found[: MOST_FRAMES + 1])

    async def call(self, place: str, name: str, *arguments: Any) -> Any:
        """Calls the explorer's script in one frame. None if the frame has gone, or hangs."""
        if not (frame := self.frames().get(place)):
            return None
        # One string crosses from the browser many times faster than the objects in it.
        asking = ask(frame, f"json({json.dumps(name)}, {msgspec.json.encode(arguments).decode()})")
        if not place:
            return json.loads(await asking or "null")
        with suppress(TimeoutError, Error):
            return json.loads(await asyncio.wait_for(asking, _FRAME_PATIENCE) or "null")
        return None

    async def call_all(self, name: str, *arguments: Any) -> dict[str, Any]:
        places = list(self.frames())
        answers = await asyncio.gather(*(self.call(place, name, *arguments) for place in places))
        return {place: answer for place, answer in zip(places, answers, strict=True) if answer is not None}

    async def survey(self) -> list[Control]:
        """The controls that have become usable since the last survey, and that the supervisor allows."""
        found = await self.call_all("survey")
        allowed = (self._located(each, place) for place in found for each in found[place])
        return [each.control for each in allowed if each]

    async def locate(self, control: Control, *, exact: bool) -> LocatedControl | None:
        """Finds a control as it is now, ready for `use`. None also if the supervisor would not allow that one."""
        found = await self.call(control.frame, "locate", control, exact)
        return self._located(found, control.frame)

    async def locate_close_button(self, place: str) -> LocatedControl | None:
        return self._located(await self.call(place, "locateCloser"), place)

    def _located(self, found: Any, place: str) -> LocatedControl | None:
        if not found:
            return None
        located = msgspec.convert(found, LocatedControl)
        located.control = structs.replace(located.control, frame=place)
        return located if self.supervisor.allows(located.control, located.facts) else None

    async def use(self, located: LocatedControl) -> StepEffect:
        control = located.control
        await self.begin(control)
        if await self.call(control.frame, "use") is False:  # an ordinary link, or a control that has gone
            return StepEffect(Step(control=control), StepEvidence(), StepWorth.NOTHING)
        effect = await self.end(control)
        # The page may have ignored the press because of a timer that its reload did not wait for.
        is_ignored = effect.worth is StepWorth.NOTHING and self.reloads > 0
        if is_ignored and any((await self.call_all("finishLoading")).values()):
            again = await self.locate(control, exact=True)
            return await self.use(again) if again else effect
        return effect

    async def perform(self, control: Control) -> StepEffect:
        """Takes a step that needs no element: Escape, Back or a reload."""
        await self.begin(control)
        if control.kind != "reload":
            await self.call(control.frame, "back" if control.kind == "back" else "escape")
            return await self.end(control)
        self.reloads += 1
        await self.restore_cookies()
        if self._stored:
            await self.call("", "restore", self._stored)
        idle_timers = await self.call_all("idleTimers")
        self._requests.forget_open()
        try:
            await self._reopen()
        except Error as error:  # what has been found so far must not be lost with it
            if self.page.is_closed() or "net::" not in error.message:
                raise
            raise BoundReached("reload") from error
        await self.settle()
        await self._note_looks()
        await asyncio.gather(
            *(self.call(place, "resume", idle_timers.get(place, [])) for place in self.frames())
        )
        self._requests.take()
        self.steps.append(step := Step(control=control))
        return StepEffect(step, StepEvidence(), StepWorth.NOTHING)

    async def save_state(self) -> None:
        self._stored, self._cookies = await self.call("", "stored"), await self.page.context.cookies()
        await self._note_looks()

    async def _note_looks(self) -> None:
        self._looks = list({*self._looks, *(await self.call_all("look")).values()})

    async def restore_cookies(self) -> None:
        """Undoes a choice that a press made, such as of language."""
        context = self.page.context
        if self._cookies is not None and await context.cookies() != self._cookies:
            await context.clear_cookies()
            await context.add_cookies(self._cookies)

    async def begin(self, control: Control) -> None:
        if not self.current:
            self._own = {frame.url.partition("#")[0] for frame in self.page.frames}
            self._requests.listen(url for each in (await self.call_all("requested")).values() for url in each)
        self.current = control
        self.count += 1
        self.without_content += 1
        if self.count > MOST_STEPS or time.monotonic() > self._until:
            raise BoundReached("steps" if self.count > MOST_STEPS else "time")
        self._put_off(None)
        began = time.monotonic()
        if not await self.supervisor.before(control):
            raise BoundReached("stopped")
        self._until += time.monotonic() - began
        self._put_off(self.timeout + _LONGEST_STEP)
        if len(self.page.frames) > 1:
            await self.call_all("begin")

    def _put_off(self, seconds: float | None) -> None:
        if self.limit:
            self.limit.reschedule(seconds and asyncio.get_running_loop().time() + seconds)

    async def settle(self, *, is_settled: bool = False, has_scrolled: bool = False) -> None:
        """Waits in turn for requests, and for what the page does with their answers, until neither starts more."""
        give_up = time.monotonic() + _LONGEST_STEP
        while time.monotonic() < give_up:
            if self._requests.is_busy or self._traffic.is_busy:
                is_settled = False
                await asyncio.sleep(_LOOK_EVERY)
                continue
            if is_settled:
                return
            count = self._requests.count
            scrolled = self.current.frame if has_scrolled and self.current else None
            await asyncio.gather(
                *(self.call(place, "settle", place == scrolled, self._looks) for place in self.frames())
            )
            is_settled = count == self._requests.count

    async def pause(self) -> None:
        """Gives time to whatever the page may be waiting for unseen, such as a worker or the clock."""
        await asyncio.sleep(CALM)
        await self.settle()

    async def end(self, control: Control, *, is_settled: bool = False) -> StepEffect:
        """Waits for the step's effects and takes them in."""
        await self.settle(is_settled=is_settled, has_scrolled=control.kind == "scroll")
        harvests = [msgspec.convert(each, _Harvest) for each in (await self.call_all("harvest")).values()]
        new = self._requests.take()
        if any(each.has_submitted for each in harvests):
            self.supervisor.note_unsent_form(control)
        if any(each.has_more_links for each in harvests):
            self.cuts[control] = "links"
        self.routes.add("#" + self.page.url.partition("#")[2])
        texts = [text for each in harvests for text in each.texts if text[0] not in self.texts]
        found = (link.partition("#")[0] for each in harvests for link in each.links)
        links = [link for link in dict.fromkeys(found) if link not in self.links and link not in self._own]
        self.texts.update(text[0] for text in texts)
        self.links |= dict.fromkeys(links)
        for each in harvests:
            if each.markup and (texts or links or new.urls) and self._markup_size < MOST_MARKUP:
                self.markup.append((each.base, each.markup))
                self._markup_size += len(each.markup)
        evidence = StepEvidence(
            texts=texts,
            links=links,
            pictures=new.pictures,
            has_request=len(new.urls) > new.styling,
            has_styling=new.styling > 0,
            has_data=new.has_data,
            has_embed=new.has_embed,
            was_turned_away=new.was_turned_away,
            has_canvas=any(each.has_canvas for each in harvests),
            is_month=any(each.is_month for each in harvests),
            state=sum(each.state for each in harvests),
        )
        undated = [text for text, _, kind in texts if kind in ("plain", "position")][:MOST_TEXTS]
        step = Step(
            control=control, gain=Gain(requests=new.urls, links=links, texts=undated, pictures=new.pictures)
        )
        worth = self._novelty.worth_of(evidence)
        if is_content(worth, evidence):
            self.without_content = 0
        if worth > StepWorth.NOTHING:
            self.steps.append(step)
        return StepEffect(
            step, evidence, worth, any(each.has_replaced for each in harvests), new.has_timed_out
        )
