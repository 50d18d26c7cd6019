"""One open WebSocket, and the subscriptions on it."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from hirsel.server.live import requests, subscriptions
from hirsel.server.live.requests import RequestRefused
from hirsel.server.live.subscriptions import Sources
from hirsel.server.roles import Caller, Need
from hirsel.shared.base.errors import TransientError

MOST_SUBSCRIPTIONS = 16

_NEEDS: dict[type, Need] = {
    requests.JobStatusRequest: Need("viewer"),
    requests.JobSync: Need("viewer"),
    requests.PipelineRequest: Need("viewer"),
    requests.ResourceMonitor: Need("operator", any_token=True),
    requests.TaskMonitor: Need("operator", any_token=True),
}

log = logging.getLogger(__name__)


class SocketSession:
    def __init__(self, socket: WebSocket, sources: Sources, caller: Caller) -> None:
        self._socket, self._sources, self._caller = socket, sources, caller
        self._running: dict[int, asyncio.Task[None]] = {}
        self._sending = asyncio.Lock()
        self.page_turn = asyncio.Lock()

    async def serve(self) -> None:
        """Handles requests until the client disconnects."""
        try:
            while (message := await self._socket.receive())["type"] == "websocket.receive":
                text = message.get("text") or message.get("bytes") or ""
                try:
                    await self._obey(requests.read_request(text))
                except RequestRefused as error:
                    await self.send(requests.id_in(text), "error", detail=str(error), field=error.field)
        except WebSocketDisconnect:
            pass
        finally:
            for task in self._running.values():
                task.cancel()

    async def send(self, number: int | None, kind: str, /, **fields: object) -> None:
        """Sends a message, and blocks while the client is not reading."""
        async with self._sending:
            try:
                await self._socket.send_text(
                    msgspec.json.encode({"id": number, "type": kind, **fields}).decode()
                )
            except RuntimeError as error:  # raised by a send on a closed socket
                raise WebSocketDisconnect from error

    async def _obey(self, request: requests.Subscribe | requests.Unsubscribe) -> None:
        if isinstance(request, requests.Unsubscribe):
            if not (task := self._running.pop(request.id, None)):
                raise RequestRefused(
                    f"No subscription has the id {request.id}. It may have just closed.", "id"
                )
            task.cancel()
            await self.send(request.id, "closed", reason="unsubscribed", detail=None)
        elif not (need := _NEEDS[type(request)]).is_met_by(self._caller):
            raise RequestRefused(need.refusal_of(self._caller), "type")
        elif request.id in self._running:
            raise RequestRefused(f"A subscription already has the id {request.id}.", "id")
        elif len(self._running) >= MOST_SUBSCRIPTIONS:
            raise RequestRefused(
                f"A socket may have {MOST_SUBSCRIPTIONS} subscriptions. Unsubscribe from one."
            )
        else:
            channel = _Channel(self, request.id, str(request.__struct_config__.tag))
            self._running[request.id] = asyncio.create_task(self._follow(request, channel))
            await channel.answered.wait()  # so that answers come in the order of the requests

    async def _follow(self, request: requests.Subscribe, channel: "_Channel") -> None:
        with suppress(WebSocketDisconnect):
            try:
                kind, fields = await self._last_word(request, channel)
                await self.send(request.id, kind, **fields)
                self._running.pop(request.id, None)
            finally:
                channel.answered.set()

    async def _last_word(
        self, request: requests.Subscribe, channel: "_Channel"
    ) -> tuple[str, dict[str, object]]:
        try:
            return "closed", {
                "reason": await subscriptions.run(request, self._sources, channel),
                "detail": None,
            }
        except RequestRefused as error:
            return "error", {"detail": str(error), "field": error.field}
        except TransientError as error:
            return "closed", {"reason": "interrupted", "detail": str(error)}
        except WebSocketDisconnect:
            raise
        except Exception:
            log.exception("A %s subscription failed.", channel.kind)
            return "closed", {"reason": "failed", "detail": "The server's log says why."}


@dataclass
class _Channel:
    session: SocketSession
    number: int
    kind: str

    def __post_init__(self) -> None:
        self.answered = asyncio.Event()
        self.page_turn = self.session.page_turn

    async def accept(self, **fields: object) -> None:
        await self.session.send(self.number, "subscribed", **fields)
        self.answered.set()

    async def send(self, **fields: object) -> None:
        await self.session.send(self.number, self.kind, **fields)
