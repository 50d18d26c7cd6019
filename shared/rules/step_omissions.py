"""What exploring a page left undone that a reader would miss."""

from collections.abc import Iterator, Sequence

from hirsel.shared.base.words import counted
from hirsel.shared.rules.omissions import Omission
from hirsel.shared.rules.steps import Control, Exploration, Step

_LONGEST_LABEL = 60
_ERROR_MESSAGE = 2  # pieces of text, such as "Loading" and "Something went wrong"
_NOT_FOR_CONTENT = ("close", "hover", "back", "reload", "zoom")
_NOUNS = {"pager": "control", "disclosure": "control", "zoom": "zoom control", "close": "button"}


def name_of(control: Control) -> str:
    """Such as: the tab "Hours"."""
    if control.kind in ("scroll", "back", "reload"):
        return {"scroll": "scrolling", "back": "going back", "reload": "loading it again"}[control.kind]
    noun = "menu" if control.kind == "hover" else _NOUNS.get(control.kind, control.kind)
    label = " ".join(control.label.split())[:_LONGEST_LABEL]
    return f'the {noun} "{label}"' if label else f"an unlabelled {noun}"


def bounds_reached(exploration: Exploration) -> Iterator[Omission]:
    control, after = exploration.unfinished, f"after {counted(len(exploration.steps), 'step')}"
    left = f"{name_of(control)} was still giving more" if control else "controls were left untried"
    if exploration.bound == "time":
        yield Omission("timed_out", f"{left} {after}, when its time ran out")
    elif exploration.bound == "stopped":
        yield Omission("explore_bound", f"{left} {after}, when a limit of the job was reached")
    elif exploration.bound:
        yield Omission("explore_bound", f"{left} {after}, which is the most")


def refused_content(steps: Sequence[Step], refused: Sequence[tuple[Control, str]]) -> Iterator[Omission]:
    """`refused` has each POST that could not be shown to be a query, with the control that was in use.

    An address that is also posted to by a control that showed its content anyway only counts presses.
    """
    urls = {url for _, url in refused}
    fruitful = {step.control for step in steps if _showed_content(step, urls)}
    counters = {url.partition("?")[0] for control, url in refused if control in fruitful}
    for control, url in refused:
        # A button with only an icon or a number is a heart, a star or the like.
        is_wordless = control.kind == "button" and not any(map(str.isalpha, control.label))
        if not (
            is_wordless or control.kind in _NOT_FOR_CONTENT or (address := url.partition("?")[0]) in counters
        ):
            yield Omission(
                "post_refused", f"{name_of(control)} needs a POST to {address}, which was not sent"
            )


def posting_pagers(steps: Sequence[Step], submits: Sequence[Control]) -> Iterator[Omission]:
    """`submits` are the controls that were left alone because they send a form by POST.

    Only a page's number counts, since "Next" may as well lead through a survey or a checkout.
    """
    if not any(step.control.kind == "pager" and step.has_paid for step in steps):
        for control in submits:
            if control.kind == "pager" and control.label.isdigit():
                yield Omission("post_refused", f"{name_of(control)} sends a form by POST, and was left alone")


def _showed_content(step: Step, refused: set[str]) -> bool:
    gain = step.gain
    return bool(len(gain.texts) > _ERROR_MESSAGE or gain.links or set(gain.requests) - refused)
