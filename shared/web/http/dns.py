"""Cached name look-ups, through the system's resolver and off the event loop."""

import asyncio
import socket
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from itertools import chain, zip_longest
from weakref import WeakValueDictionary

from cachetools import TLRUCache

from hirsel.shared.base.errors import TransientError
from hirsel.shared.web import urls
from hirsel.shared.web.http.failure import DNS_FAILED, FetchError, raise_if_our_own
from hirsel.shared.web.http.guard import fixed_address

KEEP_ANSWERS = 300.0
KEEP_FAILURES = 2.0
LOOKUP_TIMEOUT = 30.0
MAX_LOOKUPS = 512
MAX_LOOKUPS_PER_DOMAIN = 16

Answer = list[str] | OSError


def known_addresses(host: str, resolve: Mapping[str, str]) -> list[str] | None:
    """The addresses of a host that needs no look-up."""
    address = fixed_address(host, resolve)
    if address is None:
        return None
    is_localhost = "localhost" in host and host.removesuffix(".") not in resolve
    return [address, "::1"] if is_localhost else [address]


def _expiry(host: str, answer: Answer, now: float) -> float:
    return now + (KEEP_ANSWERS if isinstance(answer, list) else KEEP_FAILURES)


class Resolver:
    def __init__(self) -> None:
        self._answers: TLRUCache[str, Answer] = TLRUCache(maxsize=20_000, ttu=_expiry)
        self._pending: dict[str, asyncio.Task[Answer]] = {}
        self._slots = asyncio.Semaphore(MAX_LOOKUPS)
        # One dead name server with countless subdomains must not take every slot.
        self._domain_slots: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def addresses(self, host: str, resolve: Mapping[str, str]) -> list[str]:
        answer = known_addresses(host, resolve) or self._answers.get(host) or await self._ask(host)
        if isinstance(answer, list):
            return answer
        raise_if_our_own(answer)
        unknown = answer.errno in (socket.EAI_NONAME, socket.EAI_NODATA)
        cause = "no such host" if unknown else (answer.strerror or "timed out").lower()
        raise FetchError(DNS_FAILED, f"cannot look up {host}: {cause}", retry=not unknown)

    def cached(self, host: str) -> list[str] | None:
        answer = self._answers.get(host)
        return answer if isinstance(answer, list) else None

    def close(self) -> None:
        for task in self._pending.values():
            task.cancel()

    async def _ask(self, host: str) -> Answer:
        if host not in self._pending:
            self._pending[host] = asyncio.create_task(self._look_up(host))
        try:
            # Other requests may be waiting for the same name, so our timeout must not cancel the look-up.
            return await asyncio.wait_for(asyncio.shield(self._pending[host]), LOOKUP_TIMEOUT)
        except TimeoutError as error:
            return error

    async def _look_up(self, host: str) -> Answer:
        domain = urls.registered_domain(host) or host
        domain_slots = self._domain_slots.setdefault(domain, asyncio.Semaphore(MAX_LOOKUPS_PER_DOMAIN))
        try:
            async with domain_slots, self._slots:
                answer = await asyncio.wrap_future(_in_own_thread(host))
        finally:
            del self._pending[host]
        self._answers[host] = answer
        return answer


def _in_own_thread(host: str) -> Future[Answer]:
    # The loop's pool has four threads, and an executor's threads would hold up the process's exit.
    future: Future[Answer] = Future()
    future.set_running_or_notify_cancel()
    try:
        threading.Thread(target=lambda: future.set_result(_system_answer(host)), daemon=True).start()
    except RuntimeError as error:
        raise TransientError(
            f"cannot start a thread to look up {host}. Raise the limit (ulimit -u)."
        ) from error
    return future


def _system_answer(host: str) -> Answer:
    try:
        found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    except OSError as error:
        return error
    families: dict[int, dict[str, None]] = {}
    for family, _, _, _, address in found:
        families.setdefault(family, {})[str(address[0])] = None
    # Alternate IPv4 and IPv6, so that a broken IPv6 route costs one attempt and not all of them.
    return [address for address in chain(*zip_longest(*families.values())) if address]
