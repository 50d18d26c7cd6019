"""Rendered pages and their pictures, and checks of how a launch replays."""

from typing import Annotated, Literal

import msgspec
from fastapi import Response
from msgspec import structs
from pydantic import Field

from hirsel.qa import store
from hirsel.qa.model import LONGEST_TIMEOUT, MOST_ROUNDS, MOST_URLS, Options, PageResult, Run
from hirsel.server.api.contents import Number
from hirsel.server.api.cursors import ListPage, Paged
from hirsel.server.api.description import file_of
from hirsel.server.api.lookups import Latest, ReplayBase, TheLaunch, path_of, picture_path
from hirsel.server.api.router import BodySpec, Done, api_router
from hirsel.server.auth import Here
from hirsel.server.roles import needs
from hirsel.shared.base.errors import Conflict, InputError, NotFound
from hirsel.shared.curation.reports import capture_list
from hirsel.shared.curation.reports.rendered_pages import RenderedPage, read_artefact, rendered_pages
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Tx

_USUAL = Options()

router = api_router("quality")


class NewCheck(BodySpec):
    patch: bool = Field(False, description="Fetch what is missing, and check again.")
    pages: int = Field(_USUAL.pages, ge=0, le=10**9, description="The size of the sample. 0 is every page.")
    urls: list[str] = Field([], max_length=MOST_URLS, description="In place of a sample.")
    patch_only: list[str] = Field([], max_length=MOST_URLS, description="The other pages are only checked.")
    rounds: Annotated[int, Field(ge=1, le=MOST_ROUNDS)] = _USUAL.rounds
    timeout: Annotated[float, Field(ge=1, le=LONGEST_TIMEOUT)] = _USUAL.timeout


class RenderLine(RenderedPage):
    screenshot: str | None
    thumbnail: str | None


class CheckedPage(PageResult, kw_only=True):
    replay_url: str | None
    screenshot: str | None
    capture_screenshot: str | None


@router.get("/jobs/{job}/renders")
@needs("viewer")
def list_renders(
    launch: TheLaunch, context: Here, paging: Paged, url: str | None = None
) -> ListPage[RenderLine]:
    """The pages that were given to the browser."""
    with context.services.db.read() as tx:
        pages = rendered_pages(tx, launch.id, after=paging.after(int) or 0, limit=paging.limit + 1, url=url)
    lines = [
        RenderLine(
            **structs.asdict(p),
            screenshot=picture_path(launch, p.screenshot_id),
            thumbnail=picture_path(launch, p.thumbnail_id),
        )
        for p in pages
    ]
    return paging.page(lines, lambda line: line.id)


@router.get("/jobs/{job}/pictures/{picture}", response_class=Response, responses=file_of("image/jpeg"))
@needs("viewer")
def get_picture(launch: TheLaunch, picture: Number, context: Here) -> Response:
    """A screenshot or a thumbnail."""
    with context.services.db.read() as tx:
        url = capture_list.open_capture_url(tx, context.rules.current(tx), launch.id, picture) or ""
    if not url.startswith(capture_list.PICTURES):
        raise NotFound(f"Run {launch.number} of {launch.job_id} has no picture {picture}, or it is withheld.")
    return Response(read_artefact(context.services, picture), media_type="image/jpeg")


@router.get("/jobs/{job}/qa")
@needs("viewer")
def list_checks(launch: TheLaunch, context: Here, paging: Paged) -> ListPage[Run]:
    """The launch's replay checks, newest first."""
    with context.services.db.read() as tx:
        return paging.of_all(store.runs_of(tx, launch.id), lambda run: f"{10**19 - run.id:020}")


@router.post("/jobs/{job}/qa", status_code=202)
@needs("curator")
def start_check(launch: Latest, context: Here, body: NewCheck | None = None) -> Run:
    """Starts a check in the background. Poll it until its state is no longer `running`."""
    from hirsel.qa.background import start  # imported late: it loads Playwright

    asked = body or NewCheck.model_validate({})
    try:
        options = msgspec.convert(asked.model_dump(), Options)
        return start(context.services, launch, options)
    except InputError as error:
        raise (error if asked.urls else Conflict(error.remark.text, error.remedy)) from None


@router.get("/jobs/{job}/qa/{run}")
@needs("viewer")
def get_check(launch: Latest, run: Number, context: Here) -> Run:
    with context.services.db.read() as tx:
        return _run(tx, launch, run)


@router.post("/jobs/{job}/qa/{run}/cancel")
@needs("curator")
def cancel_check(launch: Latest, run: Number, context: Here) -> Done:
    with context.services.db.write() as tx:
        if not store.cancel(tx, _run(tx, launch, run).id):
            raise Conflict(f"Check {run} has ended already.")
    return Done(f"Check {run} is cancelled.")


@router.get("/jobs/{job}/qa/{run}/pages")
@needs("viewer")
def list_checked_pages(
    launch: Latest, run: Number, context: Here, paging: Paged, replay: ReplayBase
) -> ListPage[CheckedPage]:
    with context.services.db.read() as tx:
        pages = store.pages_of(tx, _run(tx, launch, run).id, paging.after(int) or 0, paging.limit + 1)
    under = f"{path_of(launch)}/qa/{run}/pages"
    lines = [
        CheckedPage(
            **structs.asdict(page),
            replay_url=replay and f"{replay}{page.timestamp}/{page.url}",
            screenshot=f"{under}/{page.id}/replay" if page.has_screenshot else None,
            capture_screenshot=f"{under}/{page.id}/capture" if page.has_capture_screenshot else None,
        )
        for page in pages
    ]
    return paging.page(lines, lambda line: line.id)


@router.get(
    "/jobs/{job}/qa/{run}/pages/{page}/{side}", response_class=Response, responses=file_of("image/jpeg")
)
@needs("viewer")
def get_checked_picture(
    launch: Latest, run: Number, page: Number, side: Literal["replay", "capture"], context: Here
) -> Response:
    """The page as it replays, or as it looked when it was captured."""
    with context.services.db.read() as tx:
        known = [each.id for each in store.pages_of(tx, _run(tx, launch, run).id, page - 1, 1)] == [page]
        picture = store.screenshot(tx, page) if known and side == "replay" else None
    if known and side == "capture" and (captured := store.capture_screenshot(context.services, page)):
        picture = captured[0]
    if not picture:
        raise NotFound(f"Check {run} has no such picture.")
    return Response(picture, media_type="image/jpeg")


def _run(tx: Tx, launch: Launch, run_id: int) -> Run:
    run = store.get(tx, run_id)
    if run is None or run.job != launch.job_id:
        raise NotFound(f"{launch.job_id} has no check {run_id}.")
    return run
