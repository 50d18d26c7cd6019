"""Telling warcprox from other proxies.

warcprox ignores the headers of a CONNECT and reads Warcprox-Meta from the request inside the tunnel. Any other
proxy would pass that header on to the site.
"""

import asyncio
from collections import defaultdict
from pathlib import Path

import msgspec
from cachetools import TTLCache

from hirsel.shared.web.http.connection import ReplyReader
from hirsel.shared.web.http.dialer import Dialer
from hirsel.shared.web.http.failure import FetchError
from hirsel.shared.web.http.parser import ReplyParser, read_payload
from hirsel.shared.web.http.proxy import Proxy, host_and_port
from hirsel.shared.web.http.request import Request, compose

REMEMBER_ANSWER = 60.0
STATUS_TIMEOUT = 10.0
MAX_STATUS_SIZE = 1024 * 1024


class _Status(msgspec.Struct):
    role: str


class WarcproxDetector:
    def __init__(self, dialer: Dialer, spool_dir: Path) -> None:
        self._dialer = dialer
        self._spool_dir = spool_dir
        self._answers: TTLCache[Proxy, bool] = TTLCache(maxsize=20_000, ttl=REMEMBER_ANSWER)
        self._asking: defaultdict[Proxy, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def recognises(self, proxy: Proxy, timeout: float) -> bool:
        async with self._asking[proxy]:
            answer = self._answers.get(proxy)
            if answer is None:
                answer = await self._ask(proxy, min(timeout, STATUS_TIMEOUT))
                self._answers[proxy] = answer
            return answer

    async def _ask(self, proxy: Proxy, timeout: float) -> bool:
        connection = await self._dialer.to_http_proxy(proxy, timeout)
        limits = Request("/status", max_size=MAX_STATUS_SIZE, idle_timeout=timeout, total_timeout=timeout)
        reception = ReplyReader(connection, limits, str(proxy), self._spool_dir)
        headers = [
            ("Host", host_and_port(proxy.host, proxy.port)),
            ("Connection", "close"),
            *proxy.credentials,
        ]
        try:
            await reception.run(
                compose("GET", "/status", headers), asyncio.get_running_loop().time() + timeout
            )
            status = b"".join(read_payload(ReplyParser(), [reception.parser.head, *reception.body]))
            return msgspec.json.decode(status, type=_Status).role == "warcprox"
        except (FetchError, msgspec.DecodeError, UnicodeError, RecursionError):
            return False
        finally:
            connection.close()
            reception.body.close()
