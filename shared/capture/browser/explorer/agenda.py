"""The controls that are waiting to be used, in order, and which of them are no longer worth it."""

from collections import Counter, deque
from collections.abc import Sequence

from msgspec import Struct

from hirsel.shared.rules.progress import Families, StepWorth
from hirsel.shared.rules.steps import Control, CutReason

Path = tuple[Control, ...]  # the steps that lead from the page as it loads to a control

DEEPEST = 8  # kinds of control, each revealed by the one before
DEEPEST_BARREN = 3  # the same, when none of them has brought anything: a menu, its submenu, and a dialog
MOST_WAITING = 20_000
_FEW = 3
# A list is paged before anything sorts or filters it, and a map's markers are opened before it is zoomed.
_ORDER = (
    *("pager forward", "pager other", "pager number", "tab", "disclosure", "picture", "pager backward"),
    *("button", "hover", "option", "zoom", "link"),
)


class Errand(Struct):
    control: Control
    path: Path
    family: str
    barren_depth: int = 0  # how many controls at the end of its path brought nothing
    is_rare: bool = True  # few others are like it, so it may be an unmarked "next"
    is_in_view: bool = False  # it is there without its path, but does something else after it


def _rank(control: Control) -> int:
    return next((n for n, start in enumerate(_ORDER) if control.key.startswith(start)), len(_ORDER))


class Agenda:
    """Goes depth first, so that what a step reveals is used while it is still there."""

    def __init__(self, skipped: frozenset[str]) -> None:
        self._skipped = skipped
        self._waiting: deque[Errand] = deque()
        self._known: set[tuple[str, str]] = set()
        self._permanent: set[tuple[str, str]] = set()  # those that the page has as it loads
        self._families = Families()
        self._views: list[Path] = []  # each leads to another list in the same place, as a tab does
        self._pagers: dict[str, Control] = {}  # those that have brought content
        self._cuts: dict[Control, CutReason] = {}
        self._last_listed: dict[str, Control] = {}  # by family, if more of it found no room here

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def pop(self) -> Errand | None:
        while self._waiting:
            errand = self._waiting.popleft()
            if not self._families.is_spent(errand.family, errand.control, is_nested=errand.barren_depth > 0):
                return errand
        return None

    @property
    def has_promise(self) -> bool:
        """Whether content may be expected of a control that is still waiting."""
        families = self._families
        return any(
            (each.control.kind in ("tab", "pager") or families.is_giving(each.family))
            and not families.is_spent(each.family, each.control, is_nested=each.barren_depth > 0)
            for each in self._waiting
        )

    def cuts(self) -> dict[Control, CutReason]:
        """Where controls were left out for lack of room, although those before them gave content."""
        giving = [each for family, each in self._last_listed.items() if self._families.is_giving(family)]
        return self._cuts | dict.fromkeys(giving, "unlisted")

    def is_worth_a_reload(self, errand: Errand) -> bool:
        return self._families.is_worth_a_reload(errand.family, errand.control)

    def add(self, errands: Sequence[Errand], *, first: bool = False) -> None:
        if first:
            self._waiting.extendleft(reversed(errands))
        else:
            self._waiting += errands

    def close(self, errand: Errand, worth: StepWorth, steps: int, reloads: int) -> None:
        self._families.note(
            errand.family, errand.control, worth, steps, reloads, is_nested=errand.barren_depth > 0
        )
        for earlier in errand.path if worth >= StepWorth.LITTLE else ():  # what led here shares the credit
            self._families.credit(earlier.key)
        if errand.control.is_last_listed and self._families.is_giving(errand.family):
            self._cuts[errand.control] = "unlisted"

    def errands_for(
        self, found: Sequence[Control], path: Path, barren_depth: int = 0, *, is_new_view: bool = False
    ) -> list[Errand]:
        """In a new view, such as another item's dialog, controls that were used before are used again."""
        unknown = [each for each in found if (each.frame, each.identity) not in self._known]
        if barren_depth > DEEPEST_BARREN:
            return []
        if len({each.key for each in path}) > DEEPEST:
            if unknown and not barren_depth:
                self._cuts[path[-1]] = "depth"
            return []
        if len(self._waiting) > MOST_WAITING:
            self._last_listed = {each.key: each for each in unknown} | self._last_listed
            return []
        errands, alike = [], Counter(control.key for control in found)
        has_paged = any(each.kind == "pager" for each in path[-1:])
        for control in sorted(found, key=_rank):
            name = control.frame, control.identity
            is_again = is_new_view and control.kind != "link" and not (has_paged and control.kind == "pager")
            if name in self._known and (name in self._permanent or not is_again):
                continue
            self._known.add(name)
            if not path:
                self._permanent.add(name)
            # What "previous" would show has just been seen.
            if control.key not in self._skipped and not (has_paged and control.is_backward):
                errands.append(Errand(control, path, control.key, barren_depth, alike[control.key] <= _FEW))
        return errands

    def with_view(self, view: Path) -> list[Errand]:
        """Notes a view. Each pager has a list of its own to go through there."""
        self._views.append(view)
        return [_paging(view, pager) for pager in self._pagers.values() if pager.key != view[-1].key]

    def with_pager(self, pager: Control, path: Path) -> list[Errand]:
        if pager.key in self._pagers or pager.is_backward:
            return []
        self._pagers[pager.key] = pager
        return [_paging(view, pager) for view in self._views if view != path and view[-1].key != pager.key]


def _paging(view: Path, pager: Control) -> Errand:
    return Errand(pager, view, f"{pager.key} under {view[-1].key}", is_in_view=True)
