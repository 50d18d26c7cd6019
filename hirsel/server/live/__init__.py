"""Live data: WebSocket subscriptions, monitors and metrics."""

from fastapi import FastAPI

from hirsel.server.live import endpoint, routes
from hirsel.server.live.pipeline import PipelineReader
from hirsel.server.live.subscriptions import Sources
from hirsel.shared.runtime.services import Services


def add_live(app: FastAPI, services: Services) -> None:
    app.state.sources = Sources(services, PipelineReader(services))
    for router in (endpoint.router, routes.monitors, routes.scraping, routes.health):
        app.include_router(router)
