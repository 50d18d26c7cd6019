"""`hirsel changes`."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from hirsel.cli.commands.common import Dir, JobId, Json, installation, say, say_json, warn
from hirsel.cli.progress_bar import progress_bar
from hirsel.shared.base.errors import InputError, NotFound

if TYPE_CHECKING:
    from hirsel.shared.curation.changes.model import ComparisonSummary, PageFate
    from hirsel.shared.curation.changes.views import ChangeViewer
    from hirsel.shared.runtime.services import Services


_MOST_LISTED: dict["PageFate", int] = {"new": 200, "gone": 200, "changed": 200, "unchecked": 15}
_USUAL_REPLAY = "http://127.0.0.1:8481/archive/"  # where `hirsel serve` puts it


def changes(
    job: JobId,
    url: Annotated[
        str | None, typer.Argument(metavar="[URL]", help="A page, to see its difference.", show_default=False)
    ] = None,
    folder: Dir = None,
    launch: Annotated[int | None, typer.Option(help="A launch's number. Default: the latest.")] = None,
    against: Annotated[
        int | None, typer.Option(help="The launch to compare it with. Default: the one before.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the pages that are new, gone or changed since the launch before, or show how one page differs."""
    from hirsel.shared.curation.changes import runs, text, views
    from hirsel.shared.curation.reports.full_report import numbered_launch
    from hirsel.shared.web.urls import resolve

    if url is not None and not resolve(url):
        raise InputError(f"{url!r} is not an http or https URL. Write it in full, with its scheme.")
    with installation(folder) as services:
        with services.db.read() as tx:
            later = numbered_launch(tx, job, launch)
            pair = views.launch_pair(tx, later, against)
        if pair is None:
            nothing = f"Launch {later.number} is the first of {job}, so there is nothing to compare it with."
            if url:
                raise NotFound(nothing)
            _say_as_json(services, views.summary_of(later, None, None), None) if as_json else say(nothing)
            return
        if pair.is_unfinished:
            warn("one of the launches has not ended, so this is what it has captured so far.")
        with progress_bar("Comparing pages") as progress:
            comparison = runs.compared(services, pair, progress)
        summary = views.summary_of(later, pair, comparison)
        viewer = services.db.query(
            views.ChangeViewer, pair, comparison, views.replay_base(services.settings) or _USUAL_REPLAY
        )
        if url:
            difference = viewer.difference(services, resolve(url) or url)
            say_json(difference) if as_json else say(
                "\n".join(text.difference_lines(difference, summary.against))
            )
        elif as_json:
            _say_as_json(services, summary, viewer)
        else:
            _say_lists(services, summary, viewer)


def _say_as_json(services: "Services", summary: "ComparisonSummary", viewer: "ChangeViewer | None") -> None:
    from hirsel.shared.curation.changes.model import ListedFate

    head = {name: getattr(summary, name) for name in ("job", "launch", "against", "is_unfinished", "counts")}
    fates = [fate for fate in get_args(ListedFate) if fate != "incidental"]
    say_json(head | {fate: list(viewer.every(services.db, fate)) if viewer else [] for fate in fates})


def _say_lists(services: "Services", summary: "ComparisonSummary", viewer: "ChangeViewer") -> None:
    from hirsel.shared.curation.changes import text

    counts = summary.counts or {}
    say(text.headline(summary))
    pages = {fate: list(islice(viewer.every(services.db, fate), most)) for fate, most in _MOST_LISTED.items()}
    for line in text.list_lines(summary, pages, "--json lists"):
        say(line)
    say(
        f"Unchanged: {counts['unchanged'] + counts['incidental']:,}, of which {counts['incidental']:,} differ only in"
        " clocks, tokens or parts that many pages share."
    )
