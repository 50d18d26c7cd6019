"""Brings the page to where a control can be used: closes dialogs, goes back, reloads, and repeats earlier steps."""

from collections import Counter
from collections.abc import Sequence

from hirsel.shared.capture.browser.explorer.agenda import Path
from hirsel.shared.capture.browser.explorer.scrolls import scroll_to
from hirsel.shared.capture.browser.explorer.stepper import (
    BACK,
    ESCAPE,
    RELOAD,
    LocatedControl,
    StepEffect,
    Stepper,
)
from hirsel.shared.rules.progress import StepWorth
from hirsel.shared.rules.steps import Control

MOST_MISSES = 2  # reloads in a row after which one path did not lead to its control


class Navigator:
    def __init__(self, stepper: Stepper) -> None:
        self._stepper = stepper
        self._start = stepper.page.url
        self._trail: list[Control] = []  # the steps since the page was loaded
        # The keys of controls that have replaced the page's data, each with the keys of its path.
        self._switches: set[tuple[str, frozenset[str]]] = set()
        self._is_cover_permanent = False
        self._misses: Counter[Path] = Counter()

    def begin(self) -> None:
        """Takes the page's URL, which its scripts may have changed as it loaded, for the start."""
        self._start = self._stepper.page.url

    @property
    def has_left(self) -> bool:
        """Whether a script has taken the page to another page's URL. A query or a fragment is the same page's state."""
        here, start = (
            url.partition("#")[0].partition("?")[0] for url in (self._stepper.page.url, self._start)
        )
        return here != start

    def note(self, effect: StepEffect, path: Path) -> None:
        control = effect.step.control
        if effect.worth > StepWorth.NOTHING:
            self._trail.append(control)
        evidence = effect.evidence
        has_moved_a_view = evidence.has_tiles and not (evidence.texts or evidence.links)
        has_switched = (effect.has_replaced and evidence.has_data) or has_moved_a_view
        if has_switched and control.kind != "scroll":
            self._switches.add((control.key, frozenset(each.key for each in path)))

    async def reach(
        self, control: Control, path: Path, *, is_in_view: bool = False, may_reload: bool = True
    ) -> LocatedControl | None:
        """Tries the cheapest ways first. With `is_in_view`, the path must be followed even if the control is there."""
        last = [each for each in self._trail if each.kind != "scroll"][-1:]
        if not is_in_view or last == [path[-1]]:
            is_pristine = not (self._trail or self._switches) and self._stepper.page.url == self._start
            if found := await self._reach_without_reload(control, path):
                return found
            if is_pristine:
                return None
        # What was found under another setting, such as of language, is not there after a reload.
        if not may_reload or (path and self._misses[path] >= MOST_MISSES):
            return None
        found = await self._reach_by_reload(control, path)
        self._misses[path] = 0 if found else self._misses[path] + 1
        return found

    async def _reach_by_reload(self, control: Control, path: Path) -> LocatedControl | None:
        await self._stepper.perform(RELOAD)
        self._trail, self._switches, self._start = [], set(), self._stepper.page.url
        if not await self._follow(path):
            return None
        found = await self._uncover(control, exact=True, is_fresh=True)
        if not found:  # the page may be waiting for something that we cannot see, such as a worker
            await self._stepper.pause()
        return found or await self._uncover(control, exact=True, is_fresh=True)

    async def _reach_without_reload(self, control: Control, path: Path) -> LocatedControl | None:
        has_moved = self._stepper.page.url != self._start and not any(each in self._trail for each in path)
        if has_moved and (self.has_left or control.kind == "link"):
            await self._stepper.perform(BACK)
            found = await self._uncover(control) if self._stepper.page.url == self._start else None
            if found:
                self._trail.clear()
            return found
        if self._is_switched(control, path):
            return None
        if found := await self._uncover(control):
            return found
        # A menu that has closed is opened again.
        rest = _beyond(self._trail, path) or [each for each in path[-1:] if each.kind != "pager"]
        return await self._uncover(control) if rest and await self._follow(rest) else None

    def _is_switched(self, control: Control, path: Path) -> bool:
        """Whether another control has changed what this one would fetch, as sorting does for a pager.

        A reader uses one control at a time, so that is what is captured, and not their combinations.
        """
        if control.kind in ("link", "hover"):
            return False
        keys = {each.key for each in path}
        own = set() if control.role == "checkbox" else {control.key}
        return any(key not in keys | own and way <= keys for key, way in self._switches)

    async def _follow(self, path: Sequence[Control]) -> bool:
        for control in path:
            if control.kind == "scroll":
                await scroll_to(self._stepper, control)
            elif found := await self._uncover(control, exact=False, is_fresh=not self._trail):
                await self._stepper.use(found)
            else:
                return False
            self._trail.append(control)
        return True

    async def _uncover(
        self, control: Control, *, exact: bool = True, is_fresh: bool = False
    ) -> LocatedControl | None:
        """Finds the control, and closes any dialog that lies over it."""
        stepper = self._stepper
        found = await stepper.locate(control, exact=exact)
        if not (found and found.is_covered) or self._is_cover_permanent:
            return found
        if button := await stepper.locate_close_button(control.frame):
            await stepper.use(button)
        if (found := await stepper.locate(control, exact=exact)) and found.is_covered:
            await stepper.perform(ESCAPE)
            found = await stepper.locate(control, exact=exact)
        if found and found.is_covered and self._trail and not is_fresh:
            return None
        self._is_cover_permanent = bool(found and found.is_covered and not self._trail)
        return found


def _beyond(trail: Sequence[Control], path: Path) -> list[Control]:
    """The part of the path that the trail has not yet passed through."""
    done = 0
    for control in trail:
        done += done < len(path) and (control.key, control.label) == (path[done].key, path[done].label)
    return list(path[done:])
