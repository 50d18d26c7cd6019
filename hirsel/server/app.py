"""The FastAPI application: its routes, middleware and default response headers."""

from fastapi import FastAPI

from hirsel.server import console, index, records
from hirsel.server.api import add_api
from hirsel.server.auth import Context, ServerKeys
from hirsel.server.default_headers import with_default_headers
from hirsel.server.errors import explain_errors
from hirsel.server.guard import Guard
from hirsel.server.live import add_live
from hirsel.shared.base.version import VERSION
from hirsel.shared.runtime.services import Services

# A route that serves one of our own pages overrides the Content-Security-Policy.
_DEFAULT_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(
    services: Services, keyring: ServerKeys, replay_url: str | None = None, room_url: str | None = None
) -> FastAPI:
    """Every route states its role with `@needs`. An `api_router` enforces it, or else `Depends(one_of(...))`."""
    # FastAPI's documentation pages would load scripts from the web.
    app = FastAPI(title="Hirsel", version=VERSION, openapi_url=None, redirect_slashes=False)
    app.state.context = Context(services, keyring, replay_url, room_url)
    for router in (index.router, records.router):
        app.include_router(router)
        # Most Waybacks cannot send a header, so their key goes in the path.
        app.include_router(router, prefix="/wayback/{read_key}", include_in_schema=False)
    app.include_router(console.router)
    add_api(app)
    add_live(app, services)
    explain_errors(app)
    app.add_middleware(Guard, settings=services.settings)
    app.add_middleware(with_default_headers, _DEFAULT_HEADERS)
    return app
