"""A connection, and the code that receives one reply on it."""

import asyncio
import hashlib
from collections.abc import Hashable
from math import inf
from pathlib import Path
from typing import cast

from hirsel.shared.web.http.certificates import CertificateProblem
from hirsel.shared.web.http.failure import CONNECTION_LOST, TIMED_OUT, FetchError
from hirsel.shared.web.http.pace import Pace
from hirsel.shared.web.http.parser import ReplyParser, UnreadableReply
from hirsel.shared.web.http.request import Request
from hirsel.shared.web.http.room import LARGE, SpoolSpace, is_lack_of_room, no_room_for
from hirsel.shared.web.http.spool import Spool

# Seconds of silence that end a reply with broken framing, since its server may never close the connection.
BROKEN_FRAMING_WAIT = 5.0
_CHECK_ROOM_EVERY = 2 * 2**20  # bytes


class StaleConnection(Exception):
    """A reused connection was closed, or had leftover bytes. The request can be retried on a new connection."""


class HttpConnection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self) -> None:
        self.key: Hashable = None
        self.address: str | None = None
        self.notes: list[str] = []
        self.cert_problem: CertificateProblem | None = None
        self.is_open = True
        self.was_used = False
        self.reception: ReplyReader | None = None
        self.loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = inf

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self.reception is None:
            self.close()  # bytes that nobody asked for would be read as the start of the next reply
        else:
            self.reception.take(data)

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_open = False
        self._stop_timer()
        if self.reception is not None:
            self.reception.peer_closed(reset=isinstance(exc, ConnectionResetError))

    def close(self) -> None:
        self.is_open = False
        self.reception = None
        self._stop_timer()
        self.transport.abort()  # a polite TLS close would wait for the peer

    def look_by(self, moment: float) -> None:
        """Has the reader check its time limits then, or sooner. One timer thus serves many packets and requests."""
        if moment < self._timer_at:
            self._stop_timer()
            self._timer, self._timer_at = self.loop.call_at(moment, self._on_timer), moment

    def _on_timer(self) -> None:
        self._stop_timer()
        if self.reception is not None:
            self.reception.check_time()

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer, self._timer_at = None, inf


class ReplyReader:
    """Sends a request and gathers its reply, within the request's limits."""

    def __init__(
        self,
        connection: HttpConnection,
        request: Request,
        peer: object,  # as messages name it
        spool_dir: Path,
        room: SpoolSpace | None = None,
    ) -> None:
        self.parser = ReplyParser(request.method, request.max_size, upgrades=request.upgrades)
        self.body = Spool(spool_dir)
        self.digest = hashlib.sha1(usedforsecurity=False)
        self.payload_size = 0
        self.truncated: str | None = None
        self.stalled = False
        self.too_slow = False
        self.unwanted = False
        self._connection = connection
        self._request = request
        self._peer = peer
        self._loop = connection.loop
        self._ended: asyncio.Future[None] = self._loop.create_future()
        self._heard_at = self._loop.time()
        self._patience = request.idle_timeout
        self._room, self._check_room_at = room, 0
        self._pace: Pace | None = None
        if request.last_try is not None:
            self._pace = Pace(self._heard_at, request.idle_timeout, last_try=request.last_try)

    async def run(self, message: bytes, deadline: float) -> None:
        """Leaves the connection open only if the reply ended cleanly."""
        connection = self._connection
        self._deadline = deadline
        self._set_timer()
        try:
            connection.reception = self
            if connection.is_open and not connection.transport.is_closing():
                connection.transport.write(message)
            else:
                self.peer_closed(reset=True)
            await self._ended
        except BaseException:
            connection.close()
            self.body.close()
            raise

    def take(self, data: bytes) -> None:
        self._heard_at = self._loop.time()
        if self._pace:
            self._pace.hear(self._heard_at, len(data))
        parser = self.parser
        had_head = parser.status
        try:
            wire, payload = parser.feed(data)
            self._keep(wire, payload)
            if parser.status and not had_head:
                self._judge_head()
            if self._room and self.body.size >= self._check_room_at and not self.unwanted:
                self._check_room(self._room)
            if (watcher := self._request.watcher) and parser.status and not self.unwanted:
                watcher(self, payload)
        except UnreadableReply as error:
            self._fail(FetchError(CONNECTION_LOST, f"{self._peer} {error}", retry=False))
        except Exception as error:  # if raised here, the event loop would only log it
            is_too_large = self.body.size > LARGE and is_lack_of_room(error)
            self._fail(no_room_for(self.body.size) if is_too_large else error)
        else:
            if parser.done:
                self._end("length" if parser.too_long else None)
            elif self.unwanted:
                self._end("unspecified")
            elif parser.body.fault and self._patience > BROKEN_FRAMING_WAIT:
                self._patience = BROKEN_FRAMING_WAIT
                self._set_timer()

    def cut(self) -> None:
        """Ends the reply now, as if its time limit had passed."""
        self._deadline = 0.0
        self.check_time()

    def peer_closed(self, reset: bool) -> None:
        if not self._flush():
            return
        if self._connection.was_used and not self.parser.head:
            self._fail(StaleConnection())
        elif not self.parser.status:
            reason = f"{self._peer} closed the connection without a reply"
            self._fail(FetchError(CONNECTION_LOST, reason, retry=True))
        elif self.parser.too_long:
            self._end("length")
        else:
            self._end(None if self.parser.whole and not reset else "disconnect")

    def _judge_head(self) -> None:
        parser, wants = self.parser, self._request.wants
        # Leftover bytes from the previous reply, or a 408 that the server sent while the connection was idle.
        if self._connection.was_used and (not parser.head.startswith(b"HTTP/") or parser.status == 408):
            raise StaleConnection
        self.unwanted = wants is not None and not wants(parser.status, parser.headers)

    def _check_room(self, room: SpoolSpace) -> None:
        size = min(self.body.size + (self.parser.body.left or 0), self._request.max_size)
        if size > LARGE:
            self._check_room_at = self.body.size + _CHECK_ROOM_EVERY
            room.check(size, self.body.size)

    def _keep(self, wire: bytes, payload: bytes) -> None:
        if wire:
            self.body.write(wire)
        self.digest.update(payload)
        self.payload_size += len(payload)

    def _flush(self) -> bool:
        try:
            self._keep(*self.parser.finish())
        except UnreadableReply as error:
            self._fail(FetchError(CONNECTION_LOST, f"{self._peer} {error}", retry=False))
        except Exception as error:
            self._fail(error)
        return not self._ended.done()

    def _set_timer(self) -> None:
        due = min(self._heard_at + self._patience, self._deadline)
        self._connection.look_by(min(due, self._pace.look_at) if self._pace else due)

    def check_time(self) -> None:
        now = self._loop.time() + 0.002  # timers are rounded to the millisecond
        if self._ended.done():
            return
        if now < min(self._heard_at + self._patience, self._deadline):
            pace = self._pace
            if not (pace and now >= pace.look_at and pace.look(now, self.parser.body.left)):
                self._set_timer()
            elif self._flush():
                self.too_slow = True
                self._time_out(idle=False)
        elif self._flush():
            self._time_out(idle=now < self._deadline)

    def _time_out(self, idle: bool) -> None:
        if not self.parser.status:
            seconds = self._patience if idle else self._request.total_timeout
            self._fail(FetchError(TIMED_OUT, f"{self._peer} sent no reply in {seconds:g} s", retry=True))
        elif idle and self.parser.body.fault:
            self._end("unspecified")
        else:
            self.stalled = idle
            self._end("time")

    def _end(self, truncated: str | None) -> None:
        self.truncated = truncated
        self._connection.reception = None
        if truncated:
            self._keep(b"", self.parser.body.flush())
            self._connection.close()
        if not self._ended.done():
            self._ended.set_result(None)

    def _fail(self, error: Exception) -> None:
        self._connection.close()
        if not self._ended.done():
            self._ended.set_exception(error)
