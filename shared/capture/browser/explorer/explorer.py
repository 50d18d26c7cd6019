"""Chooses which control to use next, and uses it for as long as it brings more."""

from collections import Counter, deque

from msgspec import Struct

from hirsel.shared.capture.browser.explorer.navigator import Navigator, Path
from hirsel.shared.capture.browser.explorer.scrolls import scroll_all
from hirsel.shared.capture.browser.explorer.stepper import Effect, Located, Stepper
from hirsel.shared.capture.browser.quiet import CALM
from hirsel.shared.rules.progress import Families, Streak, Worth
from hirsel.shared.rules.steps import Control, ExplorePlan

DEEPEST = 8  # kinds of control, each revealed by the one before
MOST_WAITING = 20_000
_FEW = 3
# A list is paged before anything sorts or filters it, and a map's markers are opened before it is zoomed.
_ORDER = (
    "pager forward",
    "tab",
    "disclosure",
    "picture",
    "button",
    "hover",
    "pager",
    "option",
    "zoom",
    "link",
)


class _Errand(Struct):
    control: Control
    path: Path
    family: str
    is_rare: bool = True  # few others are like it, so it may be an unmarked "next"


def _rank(control: Control) -> int:
    return next((n for n, start in enumerate(_ORDER) if control.key.startswith(start)), len(_ORDER))


def _may_repeat(control: Control) -> bool:
    is_number = control.kind == "pager" and control.label.isdigit()
    return control.kind in ("pager", "button", "picture", "zoom") and not is_number


class Explorer:
    """Goes depth first, so that what a step reveals is used while it is still there."""

    def __init__(self, stepper: Stepper, plan: ExplorePlan) -> None:
        self._stepper, self._plan = stepper, plan
        self._navigator = Navigator(stepper)
        self._waiting: deque[_Errand] = deque()
        self._known: set[tuple[str, str]] = set()
        self._permanent: set[tuple[str, str]] = set()  # those that the page has as it loads
        self._handled_links: set[str] = set()
        self._families = Families()
        self._views: list[
            Path
        ] = []  # each leads to another list in the same place, as a tab or a filter does
        self._pagers: dict[str, Control] = {}  # those that have brought content time after time
        self.tried: dict[str, bool] = {}

    async def scroll(self) -> bool:
        """Scrolls the page as it loaded. Returns whether there was anything to do."""

        async def look(effect: Effect) -> None:
            if self._plan.presses and effect.worth >= Worth.TEXT:
                self._navigator.note(effect, ())
                self._waiting += await self._revealed((effect.step.control,))

        return await scroll_all(self._stepper, look)

    async def has_controls(self) -> bool:
        if self._plan.presses:
            self._navigator.begin()
            self._waiting.extendleft(reversed(await self._revealed(())))
        return bool(self._waiting)

    async def use_controls(self) -> None:
        while self._waiting:
            errand = self._waiting.popleft()
            control = errand.control
            if self._families.is_spent(errand.family, control):
                continue
            found = await self._navigator.reach(control, errand.path)
            worth = await self._exhaust(found, errand) if found else Worth.NOTHING
            self._families.note(errand.family, control, worth)
            for key in {each.key for each in errand.path}:  # what led here shares the credit
                self.tried[key] = self.tried.get(key, False) or self.tried.get(control.key, False)
                if worth >= Worth.LITTLE:
                    self._families.forgive(key)
            if control.href and worth > Worth.NOTHING and control.key not in self._handled_links:
                # Surveys have left out the links like this one, which a script has now turned out to handle.
                self._handled_links.add(control.key)
                if await self._navigator.reach(control, errand.path):
                    self._waiting += await self._revealed(errand.path)

    async def _exhaust(self, first: Located, errand: _Errand) -> Worth:
        stepper, control, path = self._stepper, errand.control, errand.path
        streak, paid = Streak(control), 0
        revealed: list[_Errand] = []

        async def look(effect: Effect) -> None:
            if effect.worth >= Worth.TEXT:
                revealed.extend(await self._revealed((*path, effect.step.control)))

        found: Located | None = first
        while found:
            effect = await stepper.use(found)
            if effect.worth is Worth.NOTHING and paid:
                effect = await self._try_again(found.control) or effect
            self._known.add((found.control.frame, found.control.identity))
            self._navigator.note(effect, errand.path)
            self.tried[control.key] = self.tried.get(control.key, False) or effect.step.has_paid
            goes_on = streak.goes_on(effect.worth, effect.evidence) and _may_repeat(control)
            if effect.worth is Worth.NOTHING or (control.kind == "link" and self._navigator.has_left):
                break  # the frontier gets that page, and it is explored in its turn
            path = (*path, found.control)
            paid += effect.worth >= Worth.LITTLE
            shown = await self._revealed(
                path, is_new_view=effect.worth >= Worth.LITTLE and streak.length == 1
            )
            revealed += shown
            await scroll_all(stepper, look, after=control)
            if streak.length == 1 and control.kind in ("tab", "option", "button"):
                is_view = control.kind == "tab" or (effect.has_replaced and effect.worth is Worth.CONTENT)
                revealed += self._add_view(path) if is_view else []
            # A plain button that has only opened something would close it again.
            has_opened = any(each.control.key != control.key for each in shown)
            is_idle = effect.worth is Worth.CHANGE and not errand.is_rare
            if not goes_on or (control.kind != "pager" and (is_idle or (has_opened and not paid))):
                break
            found = await stepper.locate(found.control, exact=False)
            found = None if found and found.is_covered else found
        if control.kind in ("pager", "button") and paid > (control.kind == "button") and _may_repeat(control):
            revealed += self._add_pager(control, errand.path)
        used = {(each.key, each.identity) for each in path[len(errand.path) :]}
        self._waiting.extendleft(
            each for each in reversed(revealed) if (each.family, each.control.identity) not in used
        )
        return streak.best

    async def _try_again(self, control: Control) -> Effect | None:
        """A control that has been paying may ignore a press that comes too soon after the last."""
        await self._stepper.page.wait_for_timeout(CALM * 1000)
        found = await self._stepper.locate(control, exact=False)
        return await self._stepper.use(found) if found else None

    async def _revealed(self, path: Path, *, is_new_view: bool = False) -> list[_Errand]:
        """In a new view, such as another item's dialog, controls that were used before are used again."""
        found = await self._stepper.survey()
        if len({each.key for each in path}) > DEEPEST or len(self._waiting) > MOST_WAITING:
            return []
        errands, alike = [], Counter(control.key for control in found)
        for control in sorted(found, key=_rank):
            name = control.frame, control.identity
            is_again = is_new_view and control.kind != "link" and " backward " not in control.key
            if name in self._known and (name in self._permanent or not is_again):
                continue
            self._known.add(name)
            if not path:
                self._permanent.add(name)
            if control.key not in self._plan.skipped:
                errands.append(_Errand(control, path, control.key, alike[control.key] <= _FEW))
        return errands

    def _add_view(self, view: Path) -> list[_Errand]:
        self._views.append(view)
        return [_paging(view, pager) for pager in self._pagers.values() if pager.key != view[-1].key]

    def _add_pager(self, pager: Control, path: Path) -> list[_Errand]:
        if pager.key in self._pagers or " backward " in pager.key:
            return []
        self._pagers[pager.key] = pager
        return [_paging(view, pager) for view in self._views if view != path and view[-1].key != pager.key]


def _paging(view: Path, pager: Control) -> _Errand:
    return _Errand(pager, view, f"{pager.key} under {view[-1].key}")
