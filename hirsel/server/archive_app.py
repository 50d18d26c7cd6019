"""The part of the application that replay needs: the index and records, with every route's middleware."""

from fastapi import FastAPI

from hirsel.server import index, records
from hirsel.server.auth import Context
from hirsel.server.default_headers import with_default_headers
from hirsel.server.errors import explain_errors
from hirsel.server.guard import Guard
from hirsel.shared.base.version import VERSION

# A route that serves one of our own pages overrides the Content-Security-Policy.
_DEFAULT_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_archive_app(context: Context) -> FastAPI:
    # FastAPI's documentation pages would load scripts from the web.
    app = FastAPI(title="Hirsel", version=VERSION, openapi_url=None, redirect_slashes=False)
    app.state.context = context
    for router in (index.router, records.router):
        app.include_router(router)
        # Most Waybacks cannot send a header, so their key goes in the path.
        app.include_router(router, prefix="/wayback/{read_key}", include_in_schema=False)
    explain_errors(app)
    app.add_middleware(Guard, settings=context.services.settings)
    app.add_middleware(with_default_headers, _DEFAULT_HEADERS)
    return app
