"""Repeats a capture's steps on another page, such as its replay."""

from collections.abc import Sequence
from itertools import zip_longest

from msgspec import structs

from hirsel.shared.capture.browser.explorer.scrolls import scroll_to
from hirsel.shared.capture.browser.explorer.stepper import ESCAPE, StepEffect, Stepper
from hirsel.shared.rules.steps import Control, Gain, Step


async def repeat(stepper: Stepper, recorded: Sequence[Step], repeated: list[Step]) -> None:
    """Appends one step for each recorded. Its texts are those of the recorded step that have been shown by then."""
    for step, following in zip_longest(recorded, recorded[1:]):
        if _is_on_the_way(step, following) and await _shown_of(stepper, step) == step.gain.texts:
            repeated.append(Step(control=step.control, gain=Gain(texts=step.gain.texts)))
        elif effect := await _take(stepper, step.control):
            gain = structs.replace(effect.step.gain, texts=await _shown_of(stepper, step))
            repeated.append(Step(control=step.control, gain=gain))
        else:
            repeated.append(Step(control=step.control, is_done=False))


def _is_on_the_way(step: Step, following: Step | None) -> bool:
    """Whether it is a stop in scrolling that loaded nothing, and that the next step moves on from."""
    if step.control.kind != "scroll" or step.gain.requests or not following:
        return False
    return structs.replace(following.control, option=step.control.option) == step.control


async def _shown_of(stepper: Stepper, step: Step) -> list[int]:
    if missing := [text for text in step.gain.texts if text not in stepper.texts]:
        for shown in (await stepper.call_all("shownOf", missing)).values():
            stepper.texts.update(shown)
    return [text for text in step.gain.texts if text in stepper.texts]


async def _take(stepper: Stepper, control: Control) -> StepEffect | None:
    if control.kind == "scroll":
        return await scroll_to(stepper, control)
    if control.kind in ("back", "reload") or control == ESCAPE:
        return await stepper.perform(control)
    if not (found := await stepper.locate(control, exact=False)):
        await stepper.pause()
        found = await stepper.locate(control, exact=False)
    return await stepper.use(found) if found else None
