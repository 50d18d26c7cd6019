"""Scrolls a page, its frames and their boxes for as long as that brings more."""

from collections.abc import Awaitable, Callable

import msgspec
from msgspec import structs

from hirsel.shared.capture.browser.explorer.stepper import Effect, Stepper
from hirsel.shared.rules.progress import Streak, Worth
from hirsel.shared.rules.steps import Control

MOST_ROUNDS = 5  # of boxes that the scrolling of others brings
MOST_IDLE = 400  # stops on the way down one box that bring no URL, as in a long list that is already loaded
MOST_JUMPS = 200  # to make a list as long as it was before a reload

Listener = Callable[[Effect], Awaitable[None]]


async def scroll_all(
    stepper: Stepper, on_change: Listener | None = None, after: Control | None = None
) -> bool:
    """Scrolls what has not been seen, or what pressing `after` changed. Returns whether there was anything to do."""
    has_acted, ended = False, set[tuple[str, str]]()
    for round_ in range(MOST_ROUNDS):
        reveals = bool(after and after.kind in ("tab", "disclosure"))
        found = await stepper.call_all("unscrolled", bool(after) and not round_, reveals)
        has_acted |= any(each["hasLoaded"] for each in found.values())
        boxes = [
            msgspec.convert(box | {"frame": place}, Control)
            for place, each in found.items()
            for box in each["boxes"]
            if (place, box["identity"]) not in ended
        ]
        if not boxes:
            break
        has_acted = True
        for box in boxes:
            if not await _scroll(stepper, box, on_change):
                ended.add((box.frame, box.identity))
    return has_acted


async def _scroll(stepper: Stepper, box: Control, on_change: Listener | None) -> bool:
    """False if the box was left before its end, because it goes on without bringing anything."""
    streak, idle = Streak(box), 0
    while idle < MOST_IDLE:
        await stepper.begin(box)
        if not (moved := await stepper.call(box.frame, "scroll", box.identity)):
            return True
        effect = await stepper.end(
            structs.replace(box, option=moved["at"]), is_settled=not moved["hasReacted"]
        )
        if effect.worth > Worth.NOTHING and on_change:
            await on_change(effect)
        idle = 0 if effect.worth >= Worth.LITTLE else idle + 1
        # Only growth can be endless. A box of a fixed length is scrolled to its end.
        has_grown = moved["length"] < (await stepper.call(box.frame, "lengthOf", box.identity) or 0)
        if has_grown and not streak.goes_on(max(effect.worth, Worth.TEXT), effect.evidence):
            break
    return False


async def scroll_to(stepper: Stepper, place: Control) -> Effect:
    """Returns to where an earlier step had scrolled, letting the list grow on the way."""
    await stepper.begin(place)
    for _ in range(MOST_JUMPS):
        length = await stepper.call(place.frame, "lengthOf", place.identity)
        is_there = await stepper.call(place.frame, "jump", place.identity, place.option)
        await stepper.settle(has_scrolled=True)
        if is_there or length == await stepper.call(place.frame, "lengthOf", place.identity):
            break
    return await stepper.end(place, is_settled=True)
