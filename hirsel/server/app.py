"""The application: its routes, and what all of their answers share."""

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hirsel.server import index, records
from hirsel.server.auth import Context, Keyring
from shared.errors import HirselError, InputError, TransientError
from shared.remote_records import NodeFault
from shared.services import Services
from shared.version import VERSION
from shared.warc_ranges import BadRange

# A route that serves a page of our own sets its own policy.
_DEFAULT_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(services: Services, keyring: Keyring) -> FastAPI:
    """Every route names who may call it, with `Depends(one_of(...))`."""
    # FastAPI's documentation pages would load scripts from the web.
    app = FastAPI(title="Hirsel", version=VERSION, openapi_url=None, redirect_slashes=False)
    app.state.context = Context(services, keyring)
    for router in (index.router, records.router):
        app.include_router(router)
        # Most Waybacks cannot be told to send a header.
        app.include_router(router, prefix="/wayback/{read_key}", include_in_schema=False)
    app.add_exception_handler(HirselError, _explain)
    app.add_exception_handler(OSError, _explain)
    app.add_middleware(_DefaultHeaders)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    detail = f"Cannot read a file: {error.strerror}." if isinstance(error, OSError) else str(error)
    return JSONResponse({"detail": detail}, _status_of(error))


def _status_of(error: Exception) -> int:
    if isinstance(error, InputError):
        return 416 if isinstance(error, BadRange) else 400
    if isinstance(error, NodeFault) and error.gone:
        return 410
    return 503 if isinstance(error, TransientError | OSError) else 500


class _DefaultHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_defaults(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, send_with_defaults)
