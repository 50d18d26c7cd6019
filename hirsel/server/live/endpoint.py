"""The WebSocket endpoint and its authentication. `guard.py` has already checked Host and Origin."""

import asyncio
import base64
from contextlib import suppress
from functools import partial

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from hirsel.server.auth import Context, caller_of, caller_with, is_still_valid
from hirsel.server.live.session import SocketSession
from hirsel.server.live.shared_reads import next_tick
from hirsel.server.live.subscriptions import Sources
from hirsel.server.roles import Caller, need_of, needs
from hirsel.shared.base.errors import TransientError

SUBPROTOCOL = "hirsel"
_BEARER = "bearer."

router = APIRouter()


@router.websocket("/api/ws")
@needs("viewer")
async def subscribe(client: WebSocket) -> None:
    context: Context = client.app.state.context
    sources: Sources = client.app.state.sources
    subprotocol = SUBPROTOCOL if SUBPROTOCOL in client.scope["subprotocols"] else None
    try:
        caller = await asyncio.to_thread(_caller, client, context)
    except TransientError:
        await client.accept(subprotocol)
        await _close(client, status.WS_1013_TRY_AGAIN_LATER, "The database cannot be reached.")
        return
    if caller is None or not need_of(subscribe).is_met_by(caller):
        await client.close(status.WS_1008_POLICY_VIOLATION)
        return
    await client.accept(subprotocol)
    if sources.sockets >= context.services.settings.monitoring.max_sockets:
        await _close(client, status.WS_1013_TRY_AGAIN_LATER, "Too many sockets. See HIRSEL_MAX_SOCKETS.")
        return
    sources.sockets += 1
    serving = asyncio.create_task(SocketSession(client, sources, caller).serve())
    revoked = asyncio.create_task(_until_revoked(caller, context, sources))
    try:
        done, _ = await asyncio.wait((serving, revoked), return_when=asyncio.FIRST_COMPLETED)
    finally:
        serving.cancel()
        revoked.cancel()
        sources.sockets -= 1
    done.pop().result()
    if not serving.done():
        reason = "The session has ended." if caller.has_session else "The token has been revoked."
        await _close(client, status.WS_1008_POLICY_VIOLATION, reason)


def _caller(client: WebSocket, context: Context) -> Caller | None:
    """A browser cannot set a header, but it can offer the token as a subprotocol."""
    for offered in client.scope["subprotocols"]:
        if offered.startswith(_BEARER):
            try:
                secret = base64.urlsafe_b64decode(offered.removeprefix(_BEARER) + "==").decode()
            except ValueError:
                return None
            return caller_with(secret, context)
    return caller_of(client)


async def _until_revoked(caller: Caller, context: Context, sources: Sources) -> None:
    while await sources.patiently(caller, partial(is_still_valid, context, caller), 1.0):
        await next_tick(1.0)


async def _close(client: WebSocket, code: int, reason: str) -> None:
    with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):  # client gone, or not reading
        await asyncio.wait_for(client.close(code, reason), 1)
