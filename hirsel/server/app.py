"""The whole FastAPI application."""

from fastapi import FastAPI

from hirsel.server import console
from hirsel.server.api import add_api
from hirsel.server.archive_app import create_archive_app
from hirsel.server.auth import Context, ServerKeys
from hirsel.server.live import endpoint, routes
from hirsel.server.live.pipeline import PipelineReader
from hirsel.server.live.subscriptions import Sources
from hirsel.shared.runtime.services import Services


def create_app(
    services: Services, keyring: ServerKeys, replay_url: str | None = None, room_url: str | None = None
) -> FastAPI:
    """Every route states its role with `@needs`. An `api_router` enforces it, or else `Depends(one_of(...))`."""
    app = create_archive_app(Context(services, keyring, replay_url, room_url))
    app.include_router(console.router)
    add_api(app)
    app.state.sources = Sources(services, PipelineReader(services))
    for router in (endpoint.router, routes.monitors, routes.scraping, routes.health):
        app.include_router(router)
    return app
