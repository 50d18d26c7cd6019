"""TLS for an archive: a flawed handshake is noted, and does not lose the page."""

import asyncio
import re
import ssl
import warnings
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import cast

from shared.fetch.connection import Connection
from shared.fetch.memo import Memo

REMEMBER_FLAWS = 600.0

_LEGACY_SERVER_CONNECT = 0x4  # the ssl module names this option only from Python 3.12
_OLD_VERSIONS = ("SSLv3", "TLSv1", "TLSv1.1")
_MISMATCH_CODES = (62, 64)  # of a name and of an address; their messages quote the host


class Tls:
    def __init__(self) -> None:
        self._flaws: Memo[str] = Memo()

    @cached_property
    def strict(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        context.set_alpn_protocols(["http/1.1"])
        return context

    @cached_property
    def _lenient(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        context.options |= _LEGACY_SERVER_CONNECT
        context.set_ciphers("ALL:!aNULL:@SECLEVEL=0")
        context.set_alpn_protocols(["http/1.1"])
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        return context

    async def connect(
        self, dial: Callable[[], Awaitable[Connection]], host: str, port: int, timeout: float
    ) -> Connection:
        """Verifies first. Python cannot go on after a failed check, so a flawed host is dialled again."""
        flaw = self._flaws.get((host, port))
        if flaw is None:
            connection = await dial()
            try:
                return await start_tls(connection, self.strict, host, timeout)
            except (ssl.SSLError, ConnectionResetError) as error:
                flaw = _name_flaw(error)
        connection = await start_tls(await dial(), self._lenient, host, timeout)
        if self._flaws.get((host, port)) is None:
            self._flaws.put((host, port), flaw, REMEMBER_FLAWS)
        connection.notes.append(f"tls:{flaw}")
        session = connection.transport.get_extra_info("ssl_object")
        if session is not None and session.version() in _OLD_VERSIONS:
            connection.notes.append(f"tls:{session.version()}")
        return connection


async def start_tls(connection: Connection, context: ssl.SSLContext, host: str, timeout: float) -> Connection:
    try:
        if not connection.is_open or connection.transport.is_closing():
            raise ConnectionResetError
        async with asyncio.timeout(timeout):
            transport = await asyncio.get_running_loop().start_tls(
                connection.transport,
                connection,
                context,
                server_hostname=host.strip("[]").removesuffix("."),
                ssl_handshake_timeout=timeout + 1,
            )
    except BaseException:
        connection.close()
        raise
    connection.transport = cast(asyncio.Transport, transport)
    return connection


def _name_flaw(error: OSError) -> str:
    if not isinstance(error, ssl.SSLCertVerificationError):
        return "unverified"
    if error.verify_code in _MISMATCH_CODES:
        return "hostname-mismatch"
    return re.sub(r"[^a-z0-9]+", "-", error.verify_message.lower()).strip("-")
