"""The pages that are new, gone or changed between two launches."""

from typing import Annotated

from fastapi import Query

from hirsel.server.api.cursors import ListPage, Paged, Search, page_to
from hirsel.server.api.lookups import ReplayBase, TheLaunch, url_in
from hirsel.server.api.router import api_router, blaming
from hirsel.server.auth import Context, Here
from hirsel.server.roles import needs
from hirsel.shared.base.errors import Conflict, NotFound
from hirsel.shared.curation.changes import views
from hirsel.shared.curation.changes.background import comparison_soon
from hirsel.shared.curation.changes.model import ComparisonSummary, ListedFate, PageChange, PageDifference
from hirsel.shared.curation.changes.store import LaunchPair
from hirsel.shared.frontier.launch.launches import Launch

PATIENCE = 2.0  # seconds that a request waits for a comparison that it has started

router = api_router("changes")

Against = Annotated[int | None, Query(ge=1, le=2**31, description="A launch. Default: the one before.")]


@router.get("/jobs/{job}/comparison")
@needs("viewer")
def get_comparison(launch: TheLaunch, context: Here, against: Against = None) -> ComparisonSummary:
    """Starts comparing the pages, if that is still to do. Ask again until it has `counts`."""
    if not (pair := _pair(context, launch, against)):
        return views.summary_of(launch, None, None)
    state = comparison_soon(context.services, pair, PATIENCE)
    return views.summary_of(launch, pair, state.ready, state.under_way)


@router.get("/jobs/{job}/comparison/pages")
@needs("viewer")
def list_compared_pages(
    launch: TheLaunch,
    context: Here,
    paging: Paged,
    replay: ReplayBase,
    fate: ListedFate = "changed",
    against: Against = None,
    q: Search = "",
) -> ListPage[PageChange]:
    """In the order of capture. 409 while the pages are being compared."""
    if not (viewer := _viewer(context, launch, against, replay)):
        return ListPage([], None)
    return page_to(*context.services.db.query(viewer.page_of, fate, q, paging.after(int), paging.limit))


@router.get("/jobs/{job}/comparison/page")
@needs("viewer")
def get_page_difference(
    launch: TheLaunch, context: Here, replay: ReplayBase, url: str, against: Against = None
) -> PageDifference:
    """The lines that differ, word by word. 409 while the pages are being compared."""
    address = url_in("url", url)
    if not (viewer := _viewer(context, launch, against, replay)):
        raise NotFound(f"Run {launch.number} is the first, so there is nothing to compare it with.")
    return viewer.difference(context.services, address)


def _pair(context: Context, launch: Launch, against: int | None) -> LaunchPair | None:
    with blaming("against"):
        return context.services.db.query(views.launch_pair, launch, against)


def _viewer(
    context: Context, launch: Launch, against: int | None, replay: str | None
) -> views.ChangeViewer | None:
    if not (pair := _pair(context, launch, against)):
        return None
    if not (ready := comparison_soon(context.services, pair, PATIENCE).ready):
        raise Conflict("The pages are still being compared. Try again shortly.")
    return context.services.db.query(views.ChangeViewer, pair, ready, replay, context.rules)
