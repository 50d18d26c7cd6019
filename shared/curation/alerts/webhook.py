"""Runs the checks, and posts the alerts that are due to the webhook."""

import asyncio
import logging
import threading
import time

import httpx

from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.alerts import events, outbox
from hirsel.shared.runtime.services import Services

TIMEOUT = 4.0  # seconds for a whole call
PARTING_TIME = 2.0  # seconds that an exiting command spends on sending

log = logging.getLogger(__name__)


def look(services: Services) -> None:
    """Runs each check separately, so that a broker outage cannot hide a stalled launch."""
    for notice in (events.notice_disk, events.notice_verdicts, events.notice_launches, events.notice_parked):
        try:
            notice(services)
        except TransientError as error:
            log.debug("Cannot look for trouble: %s", error)  # the other agents report outages
        except Exception:  # a watchdog that kept dying would end the crawl that it watches
            log.exception("Cannot look for trouble.")


def send_due(services: Services, stop: threading.Event, until: float = float("inf")) -> str | None:
    """Sends alerts until `until`, a monotonic time. Stops at the first failure, and returns its reason."""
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
    """A last check and send for a command that is exiting. Returns a warning if alerts remain unsent."""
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
    """Returns the reason for any failure. It never quotes the URL, which is often a secret."""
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
