"""Repeats a capture's steps on another page, such as its replay."""

from collections.abc import Sequence

from msgspec import structs

from hirsel.shared.capture.browser.explorer.scrolls import scroll_to
from hirsel.shared.capture.browser.explorer.stepper import ESCAPE, StepEffect, Stepper
from hirsel.shared.rules.steps import Control, Step


async def repeat(stepper: Stepper, recorded: Sequence[Step], repeated: list[Step]) -> None:
    """Appends one step for each recorded. Its texts are those of the recorded step that have been shown by then."""
    for step in recorded:
        if not (effect := await _take(stepper, step.control)):
            repeated.append(Step(control=step.control, is_done=False))
            continue
        if missing := [text for text in step.gain.texts if text not in stepper.texts]:
            for shown in (await stepper.call_all("shownOf", missing)).values():
                stepper.texts.update(shown)
        texts = [text for text in step.gain.texts if text in stepper.texts]
        repeated.append(Step(control=step.control, gain=structs.replace(effect.step.gain, texts=texts)))


async def _take(stepper: Stepper, control: Control) -> StepEffect | None:
    if control.kind == "scroll":
        return await scroll_to(stepper, control)
    if control.kind in ("back", "reload") or control == ESCAPE:
        return await stepper.perform(control)
    if not (found := await stepper.locate(control, exact=False)):
        await stepper.pause()
        found = await stepper.locate(control, exact=False)
    return await stepper.use(found) if found else None
