"""Runs the checks, and sends the alerts that are due, to a webhook or by email."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing

import httpx

from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.alerts import events, notices, outbox
from hirsel.shared.curation.alerts.mail import send_mail
from hirsel.shared.curation.alerts.outbox import ClaimedAlert
from hirsel.shared.runtime.secrets import WrongKey
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.http import FetchError, refusal
from hirsel.shared.web.http.dns import Resolver

TIMEOUT = 4.0  # seconds for a whole call
PARTING_TIME = 2.0  # seconds that an exiting command spends on sending

log = logging.getLogger(__name__)
logging.getLogger("httpx").setLevel(logging.WARNING)  # it would log the URL


def look(services: Services) -> None:
    """Runs each check separately, so that a broker outage cannot hide a stalled launch."""
    checks: list[Callable[[Services], None]] = [notices.notice_schedules]
    if services.settings.webhook_url:
        checks += [events.notice_disk, events.notice_verdicts, events.notice_launches, events.notice_parked]
    for notice in checks:
        try:
            notice(services)
        except TransientError as error:
            log.debug("Cannot look for trouble: %s", error)  # the other agents report outages
        except Exception:  # a watchdog that kept dying would end the crawl that it watches
            log.exception("Cannot look for trouble.")


def send_due(services: Services, stop: threading.Event, until: float = float("inf")) -> str | None:
    """Sends alerts until `until`, a monotonic time. Stops at the first failure, and returns its reason."""
    channels = _channels(services.settings)
    while not stop.is_set() and time.monotonic() < until:
        with services.db.read() as tx:
            if not outbox.any_due(tx, channels):
                break
        with services.db.write() as tx:
            alert = outbox.claim(tx, channels)
        if alert is None:
            break
        failure = _deliver(services, alert)
        with services.db.write() as tx:
            outbox.settle(tx, alert, failure)
        if failure:
            return failure
    return None


def before_leaving(services: Services, stop: threading.Event, seconds: float = 0.0) -> str | None:
    """A last check and send for a command that is exiting. Returns a warning if alerts remain unsent.

    It first spends up to `seconds` on sending, for as long as nothing fails.
    """
    look(services)
    failure = send_due(services, stop, time.monotonic() + seconds)
    until = time.monotonic() + PARTING_TIME
    while True:
        failure = send_due(services, stop, until) or failure
        with services.db.read() as tx:
            if not outbox.waiting(tx, _channels(services.settings)):
                return None
        if time.monotonic() >= until or stop.wait(0.1):
            return f"{failure or 'some events have yet to be sent'}. They go with the next crawl or watchdog."


def _channels(settings: Settings) -> list[str]:
    return ["webhook", "email", *(["operator"] if settings.webhook_url else [])]


def _deliver(services: Services, alert: ClaimedAlert) -> str | None:
    """Returns the reason for any failure."""
    settings = services.settings
    if alert.channel == "email":
        return send_mail(settings, alert.address or "", alert.body)
    try:
        url = services.db.keyring.decrypt(alert.address) if alert.address else settings.webhook_url or ""
    except WrongKey:
        return "this machine lacks the key that the webhook's address was stored with"
    ranges = None if alert.ranges is None else alert.ranges.split()
    return asyncio.run(_post(url, alert.body, settings.user_agent, ranges))


async def _post(url: str, body: str, user_agent: str, ranges: Sequence[str] | None) -> str | None:
    """Returns the reason for any failure. It never quotes the URL, which is often a secret."""
    try:
        async with asyncio.timeout(TIMEOUT), httpx.AsyncClient(trust_env=False, timeout=None) as client:
            named = httpx.URL(url)
            host = named.raw_host.decode()
            addresses = [host] if ranges is None else await _permitted(host, ranges)
            headers = {
                "Content-Type": "application/json",
                "User-Agent": user_agent,
                "Host": named.netloc.decode(),
            }
            # The request goes to the very address that was checked, or the name could lead elsewhere by then.
            for address in addresses:
                target, name = named.copy_with(host=address), {"sni_hostname": host}
                try:
                    async with client.stream(
                        "POST", target, content=body, headers=headers, extensions=name
                    ) as reply:
                        return None if reply.is_success else f"the webhook answered {reply.status_code}"
                except httpx.ConnectError:
                    if address == addresses[-1]:
                        raise
            return "the webhook is at a private address, which the operator has not allowed"
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, UnicodeError, FetchError) as error:
        return f"the webhook could not be called ({type(error).__name__})"


async def _permitted(host: str, ranges: Sequence[str]) -> list[str]:
    with closing(Resolver()) as resolver:
        return [each for each in await resolver.addresses(host, {}) if not refusal(each, ranges)]
