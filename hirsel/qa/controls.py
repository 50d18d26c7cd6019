"""Which controls a check uses on each page: the capture's steps again, or a few on a page that has none."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from hirsel.qa.replay_requests import ReplayRequest
from hirsel.qa.steps import FEW_STEPS, MOST_STEPS, PAGES_IN_FULL, identity_of, worth_repeating
from hirsel.shared.capture.browser.explorer.supervisor import Supervisor
from hirsel.shared.rules.controls import ControlFacts, reason_to_leave
from hirsel.shared.rules.steps import Control, Exploration, ExplorePlan, Step

MOST_PROBES = 12  # steps, other than scrolling, on a page that was not explored
PROBES_OF_A_KIND = 2
PAGES_PROBED = 3  # on which a kind of control is tried before it may be passed over
_PAGES_FRUITFUL = 2  # on one alone, it may only have loaded a script that all pages share


class Usage(Struct, frozen=True):
    """How to use one page. With neither `steps` nor a plan that presses, it is only scrolled."""

    steps: Sequence[Step] = ()
    plan: ExplorePlan = ExplorePlan(presses=False)
    is_logged_in: bool = False  # a patch would then send what the controls ask for with the login


class KnownControls:
    """What one check has learnt about kinds of control, so that pages which are alike take little time."""

    def __init__(self, *, is_thorough: bool) -> None:
        self._is_thorough = is_thorough
        self._in_full: dict[str, set[int]] = {}  # the pages on which a kind's steps were all repeated
        self._tried: Counter[str] = Counter()
        self._fruitful: Counter[str] = Counter()  # pages on which a kind led to something new
        self._served: set[int] = set()  # hashes of what replay has served to controls

    def usage_for(self, url_id: int, steps: Sequence[Step], *, is_logged_in: bool) -> Usage:
        if not steps:
            barren = {
                key
                for key, pages in self._tried.items()
                if pages >= PAGES_PROBED and self._fruitful[key] < _PAGES_FRUITFUL
            }
            skipped = frozenset(() if self._is_thorough else barren)
            return Usage((), ExplorePlan(skipped=skipped), is_logged_in)
        chosen = worth_repeating(steps, MOST_STEPS)
        kinds = [self._in_full.setdefault(step.control.key, set()) for step in chosen]
        if not self._is_thorough and all(
            url_id not in pages and len(pages) >= PAGES_IN_FULL for pages in kinds
        ):
            return Usage(worth_repeating(steps, FEW_STEPS, self._asks_anew))
        for pages in kinds:
            pages.add(url_id)
        return Usage(chosen)

    def learn(self, probed: Exploration, requests: Sequence[ReplayRequest]) -> None:
        self._tried.update(list(probed.tried))
        asked = [each for each in requests if each.control]
        if new := [each for each in asked if hash(each.identity) not in self._served]:
            kinds = {key for key, has_paid in probed.tried.items() if has_paid}
            kinds.update(each.control.key for each in new if each.control)
            weight = 1 if all(each.was_served for each in new) else _PAGES_FRUITFUL
            self._fruitful.update(dict.fromkeys(kinds, weight))
        self._served.update(hash(each.identity) for each in asked if each.was_served)

    def _asks_anew(self, step: Step) -> bool:
        return any(hash(identity_of(url)) not in self._served for url in step.gain.requests)


class ReplaySupervisor(Supervisor):
    """Knows which control is in use, and keeps a probe short."""

    def __init__(self, usage: Usage, page_url: str) -> None:
        self._usage, self._page_url = usage, page_url
        self._uses: Counter[str] = Counter()
        self.in_use: Control | None = None  # from the first press on
        self.banner: Control | None = None  # the button of a cookie banner, from its press to the next step

    def allows(self, control: Control, facts: ControlFacts) -> bool:
        if self._usage.steps:
            return True
        # A link leads to a page of its own, which the crawl's scope may have left out.
        if control.kind == "link" or (
            self._uses[control.key] >= PROBES_OF_A_KIND and control.kind != "close"
        ):
            return False
        return not reason_to_leave(facts, self._page_url, is_logged_in=self._usage.is_logged_in)

    def before_banner(self, button: Control) -> bool:
        self.banner = button
        return True

    async def before(self, control: Control) -> bool:
        self.banner = None
        if self.in_use or control.kind != "scroll":
            self.in_use = control
        self._uses[control.key] += control.kind != "scroll"
        return bool(self._usage.steps) or self._uses.total() <= MOST_PROBES
