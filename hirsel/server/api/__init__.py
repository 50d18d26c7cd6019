"""The JSON API. Its routes are thin: the work is done by the functions that the commands use."""

from functools import cache

import msgspec
from fastapi import FastAPI, Response

from hirsel.server.api import (
    access,
    collections,
    comparisons,
    contents,
    deleted_jobs,
    files,
    imports,
    intake,
    job_settings,
    jobs,
    limits,
    logins,
    packages,
    people,
    policies,
    previews,
    quality,
    queues,
    reports,
    schedules,
    search,
    sign_in,
    steer,
    takedowns,
    trials,
)
from hirsel.server.api.description import describe
from hirsel.server.api.router import api_router
from hirsel.server.roles import needs

ROUTERS = tuple(
    each.router
    for each in (
        access,
        sign_in,
        people,
        jobs,
        job_settings,
        deleted_jobs,
        trials,
        previews,
        reports,
        comparisons,
        contents,
        search,
        steer,
        files,
        imports,
        collections,
        takedowns,
        policies,
        schedules,
        limits,
        logins,
        quality,
        packages,
        intake,
        queues,
    )
)


def add_api(app: FastAPI) -> None:
    for router in ROUTERS:
        app.include_router(router)
    document = cache(lambda: msgspec.json.encode(describe(app)))
    described = api_router("description", prefix="")

    @described.get("/openapi.json", include_in_schema=False)
    @needs("viewer")
    def get_description() -> Response:
        return Response(document(), media_type="application/json")

    app.include_router(described)
