"""TLS for archiving: a certificate that fails verification is noted, and the page is still fetched."""

import asyncio
import re
import ssl
import warnings
from collections.abc import Awaitable, Callable
from functools import cached_property, lru_cache
from typing import cast

from cachetools import TTLCache

from hirsel.shared.web.http.certificates import (
    CertificateProblem,
    authorities_in,
    fingerprint,
    fingerprints_in,
)
from hirsel.shared.web.http.connection import HttpConnection

REMEMBER_FLAWS = 600.0

_LEGACY_SERVER_CONNECT = 0x4  # the ssl module names this option only from Python 3.12
_BROKE_OFF = "unverified"
_OLD_VERSIONS = ("SSLv3", "TLSv1", "TLSv1.1")
_MISMATCH_CODES = (62, 64)  # host name and IP address mismatch; their messages quote the host


class Tls:
    def __init__(self) -> None:
        self._flaws: TTLCache[tuple[object, ...], str] = TTLCache(maxsize=20_000, ttl=REMEMBER_FLAWS)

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
        self,
        dial: Callable[[], Awaitable[HttpConnection]],
        host: str,
        port: int,
        timeout: float,
        trusted: tuple[str, ...] = (),
    ) -> HttpConnection:
        """Tries a verified handshake. If that fails, reconnects without verification and notes the flaw."""
        key, authorities = (host, port, trusted), authorities_in(trusted)
        flaw = self._flaws.get(key)
        if flaw is None:
            strict = _trusting(authorities) if authorities else self.strict
            # Retry an interrupted handshake, or one reset would mark a good host unverified and block its login.
            for _ in range(2):
                connection = await dial()
                try:
                    return await start_tls(connection, strict, host, timeout)
                except (ssl.SSLError, ConnectionResetError) as error:
                    flaw = _name_flaw(error)
                if flaw != _BROKE_OFF:
                    break
        assert flaw
        connection = await start_tls(await dial(), self._lenient, host, timeout)
        if key not in self._flaws:
            self._flaws[key] = flaw
        session = connection.transport.get_extra_info("ssl_object")
        shown = fingerprint((session and session.getpeercert(binary_form=True)) or b"")
        if shown in fingerprints_in(trusted):
            return connection
        connection.cert_problem = CertificateProblem(flaw, shown)
        connection.notes.append(f"tls:{flaw}")
        if session is not None and session.version() in _OLD_VERSIONS:
            connection.notes.append(f"tls:{session.version()}")
        return connection


@lru_cache(16)
def _trusting(authorities: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(cadata=authorities)
    # Accept an intermediate CA as the root, and a home-made CA that lacks some extension.
    context.verify_flags = (context.verify_flags | ssl.VERIFY_X509_PARTIAL_CHAIN) & ~ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(["http/1.1"])
    return context


async def start_tls(
    connection: HttpConnection, context: ssl.SSLContext, host: str, timeout: float
) -> HttpConnection:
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
        return _BROKE_OFF
    if error.verify_code in _MISMATCH_CODES:
        return "hostname-mismatch"
    return re.sub(r"[^a-z0-9]+", "-", error.verify_message.lower()).strip("-")
