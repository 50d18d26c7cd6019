"""Uses each of a page's controls for as long as it brings more."""

from hirsel.shared.capture.browser.explorer.agenda import Agenda, Errand
from hirsel.shared.capture.browser.explorer.navigator import Navigator
from hirsel.shared.capture.browser.explorer.scrolls import scroll_all
from hirsel.shared.capture.browser.explorer.stepper import LocatedControl, StepEffect, Stepper
from hirsel.shared.rules.progress import ALLOWANCES, StepWorth, Streak
from hirsel.shared.rules.steps import Control, CutReason, ExplorePlan


def _may_repeat(control: Control) -> bool:
    return control.kind in ("pager", "button", "picture", "zoom") and not control.key.startswith(
        "pager number"
    )


class Explorer:
    def __init__(self, stepper: Stepper, plan: ExplorePlan) -> None:
        self._stepper = stepper
        self._presses = plan.presses
        self._skips_some = bool(plan.skipped)
        self._agenda = Agenda(plan.skipped)
        self._navigator = Navigator(stepper)
        self._handled_links: set[str] = set()
        self.tried: dict[str, bool] = {}

    async def scroll(self) -> bool:
        """Scrolls the page as it loaded. Returns whether there was anything to do."""
        agenda, on_the_way = self._agenda, list[tuple[list[Control], Control]]()

        async def look(effect: StepEffect) -> None:
            if self._presses and effect.worth >= StepWorth.TEXT:
                self._navigator.note(effect, ())
                on_the_way.append((await self._stepper.survey(), effect.step.control))

        async def look_first() -> None:
            if self._presses and not on_the_way:
                agenda.add(agenda.errands_for(await self._stepper.survey(), ()))

        try:
            return await scroll_all(self._stepper, look, look_first)
        finally:
            for found, place in on_the_way:
                agenda.add(agenda.errands_for(found, (place,)))

    async def has_controls(self) -> bool:
        if self._presses:
            self._navigator.begin()
            self._agenda.add(self._agenda.errands_for(await self._stepper.survey(), ()))
        return bool(self._agenda)

    @property
    def has_run_dry(self) -> bool:
        """Whether the controls have long given nothing, and none that is left is likely to."""
        return self._stepper.without_content >= ALLOWANCES[-1].after and not self._agenda.has_promise

    async def use_controls(self) -> None:
        stepper = self._stepper
        try:
            await self._run_errands()
        finally:
            stepper.cuts |= self._agenda.cuts()
            framed = next((each for each in stepper.steps if each.control.frame and each.has_paid), None)
            if framed and stepper.has_more_frames:
                stepper.cuts[framed.control] = "frames"

    async def _run_errands(self) -> None:
        stepper, agenda = self._stepper, self._agenda
        urls = {place: frame.url for place, frame in stepper.frames().items()}
        # This document may be another page's frame, and both may be in the browser at once.
        while not stepper.supervisor.has_explored(urls[""]) and (errand := agenda.pop()):
            control, count, reloads = errand.control, stepper.count, stepper.reloads
            # One link of each family is pressed in any case, to learn whether a script handles them.
            is_followed = control.kind == "link" and not stepper.supervisor.is_first_to_follow(control.href)
            if is_followed and control.key in self._handled_links:
                continue
            if not self._skips_some and (url := urls.get(control.frame, urls[""])) != urls[""]:
                stepper.supervisor.note_explored(url)
            had_paid = self.tried.get(control.key, False)
            found = await self._navigator.reach(
                control,
                errand.path,
                is_in_view=errand.is_in_view,
                may_reload=agenda.is_worth_a_reload(errand),
            )
            worth = await self._exhaust(found, errand) if found else StepWorth.NOTHING
            agenda.close(errand, worth, stepper.count - count, stepper.reloads - reloads)
            if is_followed:
                self.tried[control.key] = had_paid
            if self.tried.get(control.key):
                self.tried |= {each.key: True for each in errand.path if each.kind != "scroll"}
            if control.href and worth > StepWorth.NOTHING and control.key not in self._handled_links:
                # Surveys have left out the links like this one, which a script has now turned out to handle.
                self._handled_links.add(control.key)
                if await self._navigator.reach(control, errand.path):
                    agenda.add(agenda.errands_for(await stepper.survey(), errand.path))

    async def _exhaust(self, first: LocatedControl, errand: Errand) -> StepWorth:
        stepper, agenda, control, path = self._stepper, self._agenda, errand.control, errand.path
        streak = Streak(control)
        revealed: list[Errand] = []

        async def look(effect: StepEffect) -> None:
            if effect.worth >= StepWorth.TEXT:
                revealed.extend(agenda.errands_for(await stepper.survey(), (*path, effect.step.control)))

        found: LocatedControl | None = first
        while found:
            effect = await self._use(found, streak)
            self._navigator.note(effect, errand.path)
            self.tried[control.key] = self.tried.get(control.key, False) or effect.step.has_paid
            goes_on = streak.goes_on(effect.worth, effect.evidence) and _may_repeat(control)
            if effect.worth is StepWorth.NOTHING or (control.href and self._navigator.has_left):
                break  # the frontier gets that page, and it is explored in its turn
            path, is_first = (*path, found.control), streak.length == 1
            depth = 0 if streak.paid else errand.barren_depth + 1
            shown = agenda.errands_for(
                await stepper.survey(), path, depth, is_new_view=is_first and streak.paid > 0
            )
            revealed += shown
            done = len(stepper.steps)
            await scroll_all(stepper, look, after=effect)
            self.tried[control.key] |= any(step.has_paid for step in stepper.steps[done:])
            is_filter = control.kind in ("option", "button") and effect.has_replaced
            if is_first and (control.kind == "tab" or (is_filter and effect.worth is StepWorth.CONTENT)):
                revealed += agenda.with_view(path)
            # A plain button that has only opened something would close it again.
            has_opened = any(each.control.key != control.key for each in shown) and not streak.paid
            is_idle = effect.worth is StepWorth.CHANGE and not errand.is_rare
            if not goes_on or (control.kind != "pager" and (is_idle or has_opened)):
                break
            found = await stepper.locate(found.control, exact=False)
            # What lies over a list that is being paged is a pop-up, and no dialog that the control opened.
            found = None if found and found.is_covered and streak.paid < 2 else found
        if cut := await self._cut_of(streak, found):
            stepper.cuts[control] = cut
        if _may_repeat(control) and streak.paid >= (1 if control.kind == "pager" else 3):
            revealed += agenda.with_pager(control, errand.path)
        used = {(each.key, each.identity) for each in path[len(errand.path) :]}
        agenda.add(
            [each for each in revealed if (each.family, each.control.identity) not in used], first=True
        )
        return streak.best

    async def _cut_of(self, streak: Streak, last: LocatedControl | None) -> CutReason | None:
        """A control that has gone had reached its list's end, unless it went while waiting for an answer."""
        if streak.is_held_up:
            return "busy"
        return (
            streak.cut
            if streak.cut and last and await self._stepper.locate(last.control, exact=False)
            else None
        )

    async def _use(self, found: LocatedControl, streak: Streak) -> StepEffect:
        """A pager that has been paying may ignore a press that comes too soon after the last, and gets another."""
        stepper = self._stepper
        effect = await stepper.use(found)
        is_list = streak.paid > (0 if found.control.kind == "pager" else 1)
        if is_list and effect.has_timed_out:
            stepper.unanswered = found.control
        elif is_list and effect.worth is StepWorth.NOTHING:
            await stepper.pause()
            if again := await stepper.locate(found.control, exact=False):
                second = await stepper.use(again)
                second.evidence.was_turned_away |= effect.evidence.was_turned_away
                return second
        return effect
