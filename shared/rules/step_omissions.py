"""What exploring a page left undone that a reader would miss."""

import re
from collections.abc import Iterator, Sequence

from hirsel.shared.base.words import counted
from hirsel.shared.rules.omissions import Omission
from hirsel.shared.rules.page_requests import CONSENT
from hirsel.shared.rules.progress import MOST_MONTHS, MOST_ZOOMS, PATIENCE, StepWorth
from hirsel.shared.rules.screens import screen_in
from hirsel.shared.rules.steps import BANNER_KEY, Control, CutReason, Exploration, Gain, Step

_LONGEST_LABEL = 60
_ERROR_MESSAGE = 2  # pieces of text, such as "Loading" and "Something went wrong"
_READS = re.compile(
    r"\b(show|view\b|see\b|more|load|read\b|detail|result|list|get|fetch|search|query|filter|sort|content|info"
    r"|next|older|weiter|suivant|siguiente"
    r"|(an)?zeig|ansehen|mehr|laden|such|voir|affich|plus\b|ver\b|mostr|más|mais|vedi|toon|bekijk|meer|visa?\b"
    r"|näytä|pokaż|więcej|zobra|показ|ещё|подроб)|表示|見る|更多|查看|보기",
    re.IGNORECASE,
)
_SAVES_A_CHOICE = re.compile(
    r"/(?:save|set|update)?[-_]?(?:user[-_]?)?pref(?:erence)?s?(?:[/.]\w*)?$", re.IGNORECASE
)
_NOUNS = {"pager": "control", "disclosure": "control", "zoom": "zoom control", "close": "button"}
_CUTS: dict[CutReason, str] = {
    "months": f"{{}} was still giving new events after {MOST_MONTHS} months, which is the most",
    "numbers": f"{{}} was still giving a new numbered line after {PATIENCE[StepWorth.LITTLE]} steps, which is the most",
    "zoom": f"{{}} was still giving new pictures after {MOST_ZOOMS} steps, which is the most",
    "busy": "{} was still giving more when the site answered that it was too busy",
    "unlisted": "{} is the last of its kind that is tried, and they were still giving more",
    "depth": "{} revealed controls that lie deeper than any that are tried",
    "boxes": "{} was still giving more, in more boxes than are scrolled",
    "frames": "{} gave content in a frame, and the page has more frames than are explored",
    "links": "{} showed more links at once than are taken",
}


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
    elif exploration.bound == "reload":
        yield Omission("explore_bound", f"controls were left untried {after}, when it would not load again")
    elif exploration.bound:
        yield Omission("explore_bound", f"{left} {after}, which is the most")
    for control, reason in exploration.cuts.items():
        if reason == "routes":
            route = control.label[:_LONGEST_LABEL]
            yield Omission("timed_out", f"there was no time to visit {route} and the routes after it")
        else:
            yield Omission("explore_bound", _CUTS[reason].format(name_of(control)))


def refused_content(steps: Sequence[Step], refused: Sequence[tuple[Control, str]]) -> Iterator[Omission]:
    """`refused` has each POST that could not be shown to be a query, with the control that was in use."""
    gains = {step.control: step.gain for step in reversed(steps)}
    by_address: dict[str, set[Control]] = {}
    for control, url in refused:
        by_address.setdefault(url.partition("?")[0], set()).add(control)
    for address, controls in by_address.items():
        if not _only_counts([gains[each] for each in controls if each in gains]):
            for name in sorted(name_of(each) for each in controls if promises_content(each, address)):
                yield Omission("post_refused", f"{name} needs a POST to {address}, which was not sent")


def _only_counts(gains: Sequence[Gain]) -> bool:
    """Whether the controls that posted to one address showed their content anyway. An apology is new only once."""
    return sum(bool(gain.texts) for gain in gains) > 1 or any(
        len(gain.texts) > _ERROR_MESSAGE or gain.links or gain.requests for gain in gains
    )


def promises_content(control: Control, address: str) -> bool:
    if control.key == BANNER_KEY:  # its label promises nothing, and consent sets trackers going
        return bool(_READS.match(address.rpartition("/")[2])) and not CONSENT.search(address)
    if _SAVES_A_CHOICE.search(address):  # the page has shown it already, and only wants it remembered
        return False
    if control.kind in ("button", "option"):  # most that post are votes and the like, in any language
        return bool(_READS.search(f"{control.label} {address.rpartition('/')[2]}".replace("_", " ")))
    return control.kind in ("pager", "tab", "disclosure", "picture", "link", "scroll")


def posting_pagers(steps: Sequence[Step], submits: Sequence[Control]) -> Iterator[Omission]:
    """`submits` are the controls that were left alone because they send a form by POST.

    Only a page's number counts, since "Next" may as well lead through a survey or a checkout.
    """
    if not any(step.control.kind == "pager" and step.has_paid for step in steps):
        for control in submits:
            if control.kind == "pager" and control.label.isdigit():
                yield Omission("post_refused", f"{name_of(control)} sends a form by POST, and was left alone")


def unanswered_wall(refused: Sequence[tuple[Control, str]], text: str) -> Iterator[Omission]:
    """`text` is what the page showed after its cookie banner was answered."""
    addresses = [url.partition("?")[0] for control, url in refused if control.key == BANNER_KEY]
    if addresses and screen_in(text) == "consent":
        yield Omission(
            "post_refused", f"its cookie banner needs a POST to {addresses[0]}, which was not sent"
        )
