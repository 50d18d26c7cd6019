"""Looking for trouble, and posting what is due."""

import asyncio
import logging
import threading
import time

import httpx

from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.alerts import events, outbox
from hirsel.shared.runtime.services import Services

TIMEOUT = 4.0  # seconds for a whole call
PARTING_TIME = 2.0  # after which a command that is ending begins no further call

log = logging.getLogger(__name__)


def look(services: Services) -> None:
    """A broker that is down must not keep a stalled launch from being reported."""
    for notice in (events.notice_disk, events.notice_verdicts, events.notice_launches, events.notice_parked):
        try:
            notice(services)
        except TransientError as error:
            log.debug("Cannot look for trouble: %s", error)  # the other agents report outages
        except Exception:  # a watchdog that kept dying would end the crawl that it watches
            log.exception("Cannot look for trouble.")


def send_due(services: Services, stop: threading.Event, until: float = float("inf")) -> str | None:
    """Stops at the first failure, and says what it was. `until` is a monotonic time."""
    while not stop.is_set() and time.monotonic() < until:
        with services.db.read() as tx:
            if not outbox.any_due(tx):
                break
        with services.db.write() as tx:
            alert = outbox.claim(tx)
        if alert is None:
            break
        failure = asyncio.run(
            _post(services.settings.webhook_url or "", alert.body, services.settings.user_agent)
        )
        with services.db.write() as tx:
            outbox.settle(tx, alert, delivered=failure is None)
        if failure:
            return failure
    return None


def before_leaving(services: Services, stop: threading.Event) -> str | None:
    """For a command that leaves no watchdog behind. Gives a warning if events have to wait for the next."""
    look(services)
    until, failure = time.monotonic() + PARTING_TIME, None
    while True:
        failure = send_due(services, stop, until) or failure
        with services.db.read() as tx:
            if not outbox.waiting(tx):
                return None
        if time.monotonic() >= until or stop.wait(0.1):
            return f"{failure or 'the webhook has yet to take some events'}. They go with the next crawl or watchdog."


async def _post(url: str, body: str, user_agent: str) -> str | None:
    """The URL is often itself the secret, so no message holds it."""
    headers = {"Content-Type": "application/json", "User-Agent": user_agent}
    try:
        async with (
            asyncio.timeout(TIMEOUT),
            httpx.AsyncClient(trust_env=False, timeout=None) as client,
            client.stream("POST", url, content=body, headers=headers) as reply,
        ):
            return None if reply.is_success else f"the webhook answered {reply.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, UnicodeError) as error:
        return f"the webhook could not be called ({type(error).__name__})"
