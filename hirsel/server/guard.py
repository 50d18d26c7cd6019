"""What is checked before a request reaches a route: its Host and Origin, its size, and its URL."""

import socket
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hirsel.server.errors import error_answer
from hirsel.shared.base.remedies import Action, Remark, Remedy
from hirsel.shared.runtime.settings import Settings

# Waybacks, other nodes and load balancers know the server by names of their own.
_UNDER_ANY_NAME = ("/cdx", "/xmlquery.jsp", "/warcs/", "/wayback/", "/api/collections", "/healthz")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._most_bytes = settings.server.api_max_body
        self._origins = {_plain(each) for each in settings.server.public_url}
        urls = (*settings.server.public_url, settings.records_url or "")
        names = ("localhost", settings.node, socket.gethostname(), *(urlsplit(url).hostname for url in urls))
        self._names = {name.lower() for name in names if name}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"].startswith(_UNDER_ANY_NAME):
            await self._app(scope, receive, send)
        elif not (refusal := self._refusal(scope)):
            await self._app({**scope, "path": _path_in_segments(scope)}, self._limited(receive), send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await error_answer(refusal.status_code, refusal.detail)(scope, receive, send)

    def _refusal(self, scope: Scope) -> HTTPException | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(host):
            return HTTPException(
                421,
                Remark(
                    "This server does not go by that name.",
                    Remedy(Action.SET_SETTING, "HIRSEL_PUBLIC_URL to the URL that you use"),
                ),
            )
        own = (_plain(f"http://{host}"), _plain(f"https://{host}"), *self._origins)
        if origin is not None and _plain(origin.lower()) not in own:
            return HTTPException(
                403,
                Remark(
                    "Requests from other sites are refused.",
                    Remedy(Action.SET_SETTING, "HIRSEL_PUBLIC_URL, if it is behind a proxy"),
                ),
            )
        length = headers.get("content-length", "")
        if length.isdecimal() and (len(length) > 18 or int(length) > self._most_bytes):
            return self._too_large()
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            return HTTPException(422, "The URL holds a NUL character.")
        return None

    def _is_ours(self, host: str) -> bool:
        """Guards against DNS rebinding. That attack needs a host name, so any IP address is accepted."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            ip_address(name)
        except ValueError:
            return name.removesuffix(".") in self._names
        return True

    def _limited(self, receive: Receive) -> Receive:
        """Enforces the size limit while the body is read, since a chunked body has no Content-Length."""
        received = 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            if message["type"] == "http.request":
                received += len(message.get("body", b""))
                if received > self._most_bytes:
                    raise self._too_large()
            return message

        return counting

    def _too_large(self) -> HTTPException:
        return HTTPException(
            413,
            Remark(
                f"A request may have {self._most_bytes:,} bytes, so send it in parts.",
                Remedy(Action.SET_SETTING, "HIRSEL_API_MAX_BODY to allow more"),
            ),
        )


def _plain(origin: str) -> str:
    return origin.removesuffix(_DEFAULT_PORTS.get(origin.partition(":")[0], ""))


def _path_in_segments(scope: Scope) -> str:
    """A job's id may hold a slash, which stays escaped until the path has been routed."""
    if not scope["path"].startswith("/api/") or not scope.get("raw_path"):
        return str(scope["path"])
    segments = scope["raw_path"].decode("latin-1").split("/")
    return "/".join(unquote(each).replace("%", "%25").replace("/", "%2F") for each in segments)
