"""Routes for single URLs and Scrapy Cluster requests. They bypass the queues, so a refusal can be returned."""

from contextlib import suppress
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import Request
from pydantic import Field

from hirsel.server.api.bodies import OpenBody, check_may_extend, fence_of
from hirsel.server.api.lookups import url_in
from hirsel.server.api.router import BodySpec, Done, Who, api_router
from hirsel.server.auth import Context, Here
from hirsel.server.errors import FieldError
from hirsel.server.roles import needs
from hirsel.shared.base.errors import TransientError
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.outside_urls import STANDING_JOB, receive
from hirsel.shared.frontier.launch import launches
from hirsel.shared.interop.scrapy_cluster import actions, crawls
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.runtime.messages import Ancestry, Uri
from hirsel.shared.runtime.scrapy_messages import ActionRequest, CrawlRequest, decode_request
from hirsel.shared.runtime.work_orders import for_extractor
from hirsel.shared.runtime.worker import publish_all

router = api_router("intake")

T = TypeVar("T", CrawlRequest, ActionRequest)


class Injection(BodySpec):
    urls: Annotated[list[str], Field(min_length=1, max_length=1000)]
    job: Annotated[str | None, Field(description=f"The job to join. Default: {STANDING_JOB}.")] = None
    seed: Annotated[bool, Field(description="Crawl what is under each, and not only the page.")] = False
    force: Annotated[bool, Field(description="Even if the launch has fetched it.")] = False
    source: Annotated[str, Field(max_length=1000, description="A tag for the crawl log.")] = ""


class NewCrawlRequest(OpenBody):
    """Scrapy Cluster's crawl request (schemas/crawl-request.schema.json)."""

    url: str
    appid: str
    crawlid: str


class NewAction(OpenBody):
    """Scrapy Cluster's `info` or `stop` (schemas/action-request.schema.json)."""

    action: str
    uuid: str
    appid: str
    spiderid: str


@router.post("/inject", status_code=202)
@needs("curator")
def inject_urls(body: Injection, context: Here, caller: Who, request: Request) -> Done:
    db, job = context.services.db, body.job or STANDING_JOB
    urls = {f"urls[{place}]": url_in(f"urls[{place}]", each) for place, each in enumerate(body.urls)}
    with db.read() as tx:
        settings = SeedSettings() if job == STANDING_JOB else seeds.defaults(tx, launches.latest(tx, job).id)
    check_may_extend(context, caller, settings)
    opened = fence_of(context).around_urls(urls, settings)
    ancestry, again = Ancestry("", {"source": body.source}), []
    with db.write() as tx:
        for url, opens in zip(urls.values(), opened, strict=True):
            uri = Uri(url, parent_url_metadata=ancestry, is_seed=body.seed, force_fetch=body.force, job=job)
            again += receive(tx, uri, opens)
    _read_again(context, again)
    request.state.job = job
    return Done(f"Added {counted(len(urls), 'URL')} to {job}.")


@router.post("/crawl-requests", status_code=202)
@needs("curator")
def submit_crawl_request(body: NewCrawlRequest, context: Here, request: Request) -> Done:
    """Submits a crawl request. Its crawlid becomes a job id, under which the results can be read."""
    asked = _decoded(body, CrawlRequest)
    (opens,) = fence_of(context).around_urls({"url": url_in("url", asked.url)}, SeedSettings())
    with context.services.db.write() as tx:
        again = crawls.submit(tx, asked, opens)
    _read_again(context, again)
    request.state.job = asked.crawlid
    return Done(f"The request has joined {asked.crawlid}.")


@router.post("/crawl-requests/actions")
@needs("curator")
def act_on_crawl_requests(body: NewAction, context: Here) -> dict[str, Any]:
    """Runs `info` or `stop`. The reply comes in the response, and goes to no queue."""
    reply = actions.answer(context.services.db, _decoded(body, ActionRequest))
    return dict(msgspec.to_builtins(reply))


def _decoded(body: OpenBody, kind: type[T]) -> T:
    try:
        asked = decode_request(msgspec.json.encode(body.document()))
    except msgspec.MsgspecError as error:
        named = str(error).split("`")
        raise FieldError(named[-2].removeprefix("$.") if len(named) > 2 else "attrs", f"{error}.") from None
    if not isinstance(asked, kind):
        raise FieldError("action", "An action goes to /api/crawl-requests/actions.")
    return asked


def _read_again(context: Context, capture_ids: list[int]) -> None:
    with suppress(TransientError):  # the rate-limiter issues them again
        publish_all(context.services.broker, for_extractor(capture_ids))
