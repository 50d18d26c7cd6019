"""The monitors over plain HTTP, CPU profiles, metrics and health."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from msgspec import Struct, structs
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import Field

from hirsel.server.api.cursors import ListPage, Paged
from hirsel.server.api.lookups import TheLaunch
from hirsel.server.api.router import BodySpec, Name, api_router, changes_nothing
from hirsel.server.live.metrics import Metrics
from hirsel.server.live.pipeline import Pipeline
from hirsel.server.live.subscriptions import Sources
from hirsel.server.roles import needs
from hirsel.shared.base.errors import NotFound, TransientError
from hirsel.shared.curation.reports import fetch_counts
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.heartbeats import profiles, registry, resources
from hirsel.shared.runtime.heartbeats.profiles import Profile
from hirsel.shared.runtime.heartbeats.registry import Agent

HEALTH_WITHIN = 5.0
PROFILE_PATIENCE = 30.0  # seconds to wait beyond the profile's length, for the agent to start

monitors = api_router("monitoring")
scraping = api_router("monitoring", prefix="")
health = APIRouter(tags=["monitoring"])


async def _sources(request: Request) -> Sources:
    sources: Sources = request.app.state.sources
    return sources


Live = Annotated[Sources, Depends(_sources)]


class RateHistory(Struct):
    step: int
    points: list[fetch_counts.Point]


class ResourceHistory(Struct):
    samples: list[resources.NodeSample]


class ProfileRequest(BodySpec):
    seconds: float = Field(3.0, ge=0.1, le=profiles.MOST_SECONDS)
    sort_by: Literal["own", "total"] = "own"
    top: int = Field(30, ge=1, le=profiles.MOST_FUNCTIONS)


@monitors.get("/jobs/{job}/rates")
@needs("viewer")
def get_rates(
    launch: TheLaunch, sources: Live, points: Annotated[int, Query(ge=1, le=fetch_counts.MOST_STEPS)] = 120
) -> RateHistory:
    """Fetches, bytes and errors a second, oldest first."""
    fetch_counts.catch_up(sources.services.db)
    return RateHistory(fetch_counts.STEP, sources.services.db.query(fetch_counts.history, launch, points))


@monitors.get("/pipeline")
@needs("viewer")
def get_pipeline(sources: Live) -> Pipeline:
    """Each kind of agent, and the queues between them."""
    return sources.pipeline.read()


@monitors.get("/resources")
@needs("operator", any_token=True)
def get_resources(
    sources: Live, history: Annotated[int, Query(ge=1, le=resources.MOST_SAMPLES)] = 60
) -> ResourceHistory:
    """The latest samples of each node, oldest first."""
    return ResourceHistory(sources.services.db.query(resources.history, history))


@monitors.get("/agents")
@needs("operator", any_token=True)
def list_agents(sources: Live, paging: Paged) -> ListPage[Agent]:
    """The running agents, on every node."""
    return paging.of_all(sources.services.db.query(registry.alive), lambda agent: agent.id)


@monitors.post("/agents/{agent}/profile")
@needs("operator")
@changes_nothing
async def profile_agent(agent: Name, sources: Live, wanted: ProfileRequest | None = None) -> Profile:
    """Where a running agent spends its CPU time. The agent starts within ten seconds."""
    wanted = wanted or ProfileRequest.model_validate({})
    db = sources.services.db

    def look(tx: Tx, request_id: int | None) -> Profile | None:
        profile = profiles.result_of(tx, request_id) if request_id else None
        if not (profile or registry.is_alive(tx, agent)):
            raise NotFound(f"No agent with the id {agent!r} is running.")
        return profile

    await asyncio.to_thread(db.query, look, None)
    request_id = await asyncio.to_thread(db.apply, profiles.ask, agent, wanted.seconds)
    deadline = time.monotonic() + wanted.seconds + PROFILE_PATIENCE
    try:
        while not (profile := await asyncio.to_thread(db.query, look, request_id)):
            if time.monotonic() > deadline:
                raise TransientError(f"{agent} has not answered. It may be taking another profile.")
            await asyncio.sleep(0.25)
    finally:
        await asyncio.to_thread(db.apply, profiles.withdraw, request_id)
    ranked = sorted(profile.functions, key=lambda each: -getattr(each, wanted.sort_by))
    return structs.replace(profile, functions=ranked[: wanted.top])


@scraping.get("/metrics", response_class=PlainTextResponse)
@needs("operator", any_token=True)
def get_metrics(sources: Live) -> Response:
    """Metrics in Prometheus's text format."""
    return Response(
        Metrics(sources.services, sources.pipeline).as_text(), media_type=CONTENT_TYPE_PLAIN_0_0_4
    )


_HEALTH = {
    "content": {
        "application/json": {"schema": {"type": "object", "additionalProperties": {"type": "string"}}}
    }
}


@health.get(
    "/healthz",
    operation_id="get_health",
    responses={200: _HEALTH, 503: _HEALTH | {"description": "The database or the broker is down."}},
    openapi_extra={"x-role": "anyone"},
)
@health.head("/healthz", include_in_schema=False)
@needs("anyone")
async def get_health(sources: Live) -> Response:
    """Whether the database and the broker answer. It needs no token, and so gives no details."""

    async def state_of(service: str, probe: Callable[[], object]) -> tuple[str, str]:
        try:
            await asyncio.wait_for(sources.reads.get(service, probe, 1.0), HEALTH_WITHIN)
        except (TransientError, OSError):
            return service, "down"
        return service, "ok"

    states = dict(
        await asyncio.gather(
            state_of("database", partial(sources.services.db.query, resources.last_id)),
            state_of("broker", sources.services.broker.check),
        )
    )
    is_well = "down" not in states.values()
    return JSONResponse({"status": "ok" if is_well else "down", **states}, 200 if is_well else 503)
