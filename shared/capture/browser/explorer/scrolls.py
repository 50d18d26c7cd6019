"""Scrolls a page, its frames and their boxes for as long as that brings more."""

from collections.abc import Awaitable, Callable

import msgspec
from msgspec import structs

from hirsel.shared.capture.browser.explorer.stepper import StepEffect, Stepper
from hirsel.shared.rules.progress import StepWorth, Streak, is_content
from hirsel.shared.rules.steps import Control

MOST_ROUNDS = 5  # of boxes that the scrolling of others brings
HURRY_AFTER = 30  # stops that bring no URL, as in a list that is already loaded; the strides then lengthen
MOST_DOUBTFUL = 8  # the same, before a box is left, after a press that brought no URL either
MOST_JUMPS = 200  # to make a list as long as it was before a reload
_BOXES = Control(kind="scroll")

Listener = Callable[[StepEffect], Awaitable[None]]


async def scroll_all(
    stepper: Stepper,
    on_change: Listener,
    on_start: Callable[[], Awaitable[None]] | None = None,
    after: StepEffect | None = None,
) -> bool:
    """Scrolls what has not been seen, or what a press has changed. Returns whether there was anything to do."""
    has_acted, ended = False, set[tuple[str, str]]()
    has_added = bool(after and after.worth >= StepWorth.TEXT)
    has_revealed = bool(after and after.step.control.kind in ("tab", "disclosure"))
    is_doubtful = bool(after and not after.has_led_on)
    if not after:  # an earlier call may have left these
        stepper.cuts.pop(_BOXES, None)
    has_paid = False  # in the last round
    for turn in range(MOST_ROUNDS + 1):
        found = await stepper.call_all("unscrolled", has_added and not turn, has_revealed and not turn)
        has_acted |= any(each["hasLoaded"] for each in found.values())
        boxes = [
            msgspec.convert(box | {"frame": place}, Control)
            for place, each in found.items()
            for box in each["boxes"]
            if (place, box["identity"]) not in ended
        ]
        if is_doubtful:
            boxes = [box for box in boxes if box.key not in stepper.barren_boxes]
        if boxes and turn == MOST_ROUNDS and has_paid:
            stepper.cuts[_BOXES] = "boxes"
        if not boxes or turn == MOST_ROUNDS:
            break
        if on_start and not turn:
            await on_start()
        has_acted, done = True, len(stepper.steps)
        for box in boxes:
            if not await _scroll(stepper, box, on_change, is_doubtful=is_doubtful):
                ended.add((box.frame, box.identity))
        has_paid = any(step.has_paid for step in stepper.steps[done:])
    return has_acted


async def _scroll(stepper: Stepper, box: Control, on_change: Listener, *, is_doubtful: bool) -> bool:
    """False if the box was left before its end, because it brings nothing or has reached a bound."""
    if stepper.cuts.get(box) == "numbers":  # it may come to its end this time
        del stepper.cuts[box]
    streak, idle, has_paid = Streak(box), 0, False
    while has_paid or not is_doubtful or idle < MOST_DOUBTFUL:
        await stepper.begin(box)
        if not (moved := await stepper.call(box.frame, "scroll", box.identity, idle >= HURRY_AFTER)):
            break
        effect = await stepper.end(
            structs.replace(box, option=moved["at"]), is_settled=not moved["hasReacted"]
        )
        await on_change(effect)
        if has_paid and effect.has_timed_out:
            stepper.unanswered = box
        if is_content(effect.worth, effect.evidence):
            stepper.cuts.pop(box, None)
        elif has_paid and effect.evidence.was_turned_away:
            stepper.cuts[box] = "busy"
        has_paid |= effect.step.has_paid
        idle = 0 if effect.step.has_paid else idle + 1
        # Only growth can be endless. A box of a fixed length is scrolled to its end.
        has_grown = moved["length"] < (await stepper.call(box.frame, "lengthOf", box.identity) or 0)
        if has_grown and not streak.goes_on(max(effect.worth, StepWorth.TEXT), effect.evidence):
            if streak.cut:
                stepper.cuts[box] = streak.cut
            return False
    if is_doubtful and not has_paid:
        stepper.barren_boxes.add(box.key)
    return has_paid or not is_doubtful


async def scroll_to(stepper: Stepper, place: Control) -> StepEffect:
    """Returns to where an earlier step had scrolled, letting the list grow on the way."""
    await stepper.begin(place)
    for _ in range(MOST_JUMPS):
        length = await stepper.call(place.frame, "lengthOf", place.identity)
        is_there = await stepper.call(place.frame, "jump", place.identity, place.option)
        await stepper.settle(has_scrolled=True)
        if is_there or length == await stepper.call(place.frame, "lengthOf", place.identity):
            break
    return await stepper.end(place, is_settled=True)
