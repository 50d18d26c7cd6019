"""What exploring has to do with a URL, for `hirsel why`."""

from collections.abc import Sequence

from hirsel.shared.base.words import counted
from hirsel.shared.frontier import omissions, renders
from hirsel.shared.frontier.admit.admission import find
from hirsel.shared.frontier.captures import OF_URL, of_url
from hirsel.shared.frontier.urls import UrlRow
from hirsel.shared.rules.step_omissions import name_of
from hirsel.shared.rules.steps import Step
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import resolve

_MOST_NAMED = 5
_MOST_PAGES_READ = 5


def explain_exploring(tx: Tx, launch_id: int, row: UrlRow) -> list[str]:
    """For a URL's row: the control that led to it, and if it is a page, what its own controls gave."""
    lines = _control_on(tx, launch_id, row.via, row.url) if row.via else []
    if paid := [step for step in renders.steps_of(tx, row.capture_id) if step.has_paid]:
        names = list(dict.fromkeys(name_of(step.control) for step in paid))
        more = f", and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        lines.append(
            f"In the browser, {counted(len(paid), 'step')} on it led to more URLs:"
            f" {', '.join(names[:_MOST_NAMED])}{more}."
        )
    return lines + [f"Not all of it is held: {each.detail}." for each in omissions.of_url(tx, row.id)]


def explain_request(tx: Tx, launch_id: int, url: str) -> list[str]:
    """For a URL that has captures and no row, as the target of a POST has: the control that led to it."""
    pages = tx.column(
        # The sum keeps the planner from going through all of the launch's captures.
        f"""SELECT DISTINCT via FROM captures c WHERE launch_id + 0 = :id AND {OF_URL}
           AND via IS NOT NULL LIMIT :most""",
        id=launch_id,
        **of_url(url),
        most=_MOST_PAGES_READ,
    )
    return [line for page in pages for line in _control_on(tx, launch_id, page, url)]


def _control_on(tx: Tx, launch_id: int, page_url: str, url: str) -> list[str]:
    page = find(tx, launch_id, page_url)
    steps = renders.steps_of(tx, page.capture_id) if page else []
    for number, step in enumerate(steps):
        is_request = url in map(resolve, step.gain.requests)
        if is_request or url in map(resolve, step.gain.links):
            action = name_of(step.control)
            action = action if step.control.kind in ("scroll", "back", "reload") else f"using {action}"
            result = "made the browser request it" if is_request else "revealed the link to it"
            return [f"On {page_url}, {action}{_turn(steps, number)} {result}."]
    return []


def _turn(steps: Sequence[Step], number: int) -> str:
    """Tells apart the uses of a control that was used many times."""
    times = sum(step.control == steps[number].control for step in steps[: number + 1])
    return f" {times:,} times" if times > 1 else ""
