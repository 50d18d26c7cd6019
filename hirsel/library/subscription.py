"""A WebSocket subscription that reconnects after an outage."""

import random
import time
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from websockets import CloseCode, ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import connect

from hirsel.library.errors import ServerError
from hirsel.shared.base.errors import TransientError

_LONGEST_PAUSE = 5.0
_FINAL = (CloseCode.POLICY_VIOLATION, CloseCode.MESSAGE_TOO_BIG)
_MAX_MESSAGE = 64 * 2**20


class Subscriber:
    def __init__(self, url: str, headers: Mapping[str, str], patience: float) -> None:
        self._url, self._headers, self._patience = url, headers, patience

    def events(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Yields the events. After a reconnect it resumes from the last sync token received."""
        request, has_connected = {**request, "id": 1}, False
        failing_since, pause = None, 0.0
        while True:
            heard_at = None
            try:
                for message in self._messages(request):
                    has_connected = True
                    if "token" in message:
                        request["token"] = message["token"]
                    if message["type"] != "subscribed":
                        failing_since, pause = None, 0.0
                        yield message
                    heard_at = time.monotonic()
                return
            except (OSError, WebSocketException, TransientError) as error:
                _raise_if_refused(error)
                if heard_at and time.monotonic() - heard_at > _LONGEST_PAUSE:  # it was idle, not down
                    failing_since, pause = None, 0.0
                failing_since = failing_since or time.monotonic()
                # If we have never connected, a wrong URL is likelier than an outage, so give up sooner.
                patience = self._patience if has_connected else min(self._patience, _LONGEST_PAUSE)
                if time.monotonic() - failing_since >= patience:
                    raise TransientError(f"Cannot subscribe at {self._url}: {error}") from error
            pause = min(2 * pause or 0.05, _LONGEST_PAUSE)
            time.sleep(pause * random.uniform(0.5, 1))

    def _messages(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        with connect(
            self._url,
            additional_headers=self._headers,
            compression=None,
            proxy=None,
            max_size=_MAX_MESSAGE,
            max_queue=2,
            ping_timeout=60,
            close_timeout=0.5,
        ) as socket:
            socket.send(msgspec.json.encode(request).decode())
            while (message := msgspec.json.decode(socket.recv(decode=False)))["type"] != "closed":
                if message["type"] == "error":
                    raise ServerError(message["detail"], field=message["field"])
                yield message
        if message["reason"] == "interrupted":
            raise TransientError(message["detail"])
        if message["reason"] != "complete":
            raise ServerError(message["detail"] or "The job has been deleted.")


def _raise_if_refused(error: Exception) -> None:
    if isinstance(error, InvalidStatus) and (status := error.response.status_code) < 500:
        raise ServerError(f"The server refused the socket ({status}). Check the URL and the token.", status)
    if isinstance(error, ConnectionClosed) and error.rcvd and error.rcvd.code in _FINAL:
        raise ServerError(error.rcvd.reason)
