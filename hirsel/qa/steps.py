"""Which of a capture's steps to repeat in replay, and whether they gave less there."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from hirsel.qa.replay_requests import ReplayRequest, without_stamps
from hirsel.shared.base.words import counted
from hirsel.shared.rules.step_omissions import name_of
from hirsel.shared.rules.steps import Step
from hirsel.shared.web.urls import cdx_key, resolve

MOST_STEPS = 100  # for one page, after its first scroll
FEW_STEPS = 6  # for a page whose controls are all known from other pages
PAGES_IN_FULL = 2  # for each kind of control
_TEXT_ONLY = 3  # uses of one kind of control that only show text which came with the page
_MANY_TEXTS = 3


class Lack(NamedTuple):
    """What one step gave at capture, and did not give in replay."""

    number: int
    texts: int
    pictures: int
    is_the_archives: bool  # a request explains it; else the page may only vary from load to load


def worth_repeating(
    steps: Sequence[Step], most: int, counts: Callable[[Step], bool] = lambda _: True
) -> list[Step]:
    """The steps that gave something and `counts`, and those that they may need."""
    scrolls = next((n for n, step in enumerate(steps) if step.control.kind != "scroll"), len(steps))
    wanted, uses = list(range(scrolls)), Counter[str]()  # replay scrolls that far in any case
    for number, step in enumerate(steps[scrolls : scrolls + most], scrolls):
        uses[step.control.key] += bool(step.gain.texts)
        if counts(step) and (
            step.gain.requests or (step.gain.texts and uses[step.control.key] <= _TEXT_ONLY)
        ):
            wanted.append(number)
    return [steps[number] for number in needed_for(steps, wanted)]


def needed_for(steps: Sequence[Step], wanted: Collection[int]) -> list[int]:
    """The numbers of the wanted steps, and of all that lie between each and the page's last load before it."""
    needed: list[int] = []
    is_needed, goals = False, set(wanted)
    for number in reversed(range(len(steps))):
        if is_needed := is_needed or number in goals:
            needed.append(number)
        is_needed &= steps[number].control.kind != "reload"
    return needed[::-1]


def identity_of(url: str) -> str:
    return without_stamps(cdx_key(resolve(url) or url))


def lacks(
    recorded: Sequence[Step], repeated: Sequence[Step], requests: Collection[ReplayRequest]
) -> list[Lack]:
    """The steps that lost at least half of their text or pictures. When either came does not matter."""
    shown = {text for step in repeated for text in step.gain.texts}
    served = {identity_of(each.url) for each in requests if each.was_served}
    failed = {identity_of(each.url) for each in requests if not each.was_served}
    found = []
    for number, (step, again) in enumerate(zip(recorded, repeated, strict=False)):
        gain, pictures = step.gain, set(map(identity_of, step.gain.pictures))
        asked = set(map(identity_of, gain.requests))
        texts = _much(len(set(gain.texts) - shown), len(set(gain.texts)))
        # Pictures that replay showed in their place make up for them, as when a page picks at random.
        unseen = _much(len(pictures - served), len(pictures))
        if pictures.isdisjoint(failed) and again.gain.pictures:
            unseen = 0
        # Replay may answer a request with the record of another, which only the text shows.
        is_misanswered = texts >= _MANY_TEXTS and bool((asked - pictures) & served) and again.is_done
        if texts or unseen:
            found.append(Lack(number, texts, unseen, is_misanswered or not asked.isdisjoint(failed)))
    return found


def _much(lost: int, total: int) -> int:
    return lost if lost * 2 >= total else 0


def in_words(found: Sequence[Lack], recorded: Sequence[Step], repeated: Sequence[Step]) -> str:
    first = found[0]
    step = recorded[first.number]
    amounts = [(first.texts, "piece", " of text"), (first.pictures, "picture", "")]
    what = " and ".join(counted(count, noun) + rest for count, noun, rest in amounts if count)
    how = "does not give" if repeated[first.number].is_done else "is not there to give"
    more = f"; {counted(len(found) - 1, 'more step')} gave less too" if found[1:] else ""
    return f"{name_of(step.control)} (step {first.number + 1}) {how} {what} that it gave at capture{more}"
