"""Calls the operator's webhook when something needs a person, and sends what schedules ask for. Any number may run."""

import logging
import threading
import time
from contextlib import suppress

from hirsel.shared.base.errors import TransientError
from hirsel.shared.runtime.services import Services

LOOK_EVERY = 5.0
SEND_EVERY = 0.5

log = logging.getLogger(__name__)


def run(services: Services, stop: threading.Event) -> None:
    while not (services.settings.webhook_url or _has_schedules_to_serve(services)):
        if stop.wait(LOOK_EVERY):
            return
    from hirsel.shared.curation.alerts import webhook  # slow to import

    look_at, last_failure = 0.0, None
    while not stop.is_set():
        if time.monotonic() >= look_at:
            webhook.look(services)
            look_at = time.monotonic() + LOOK_EVERY
        with suppress(TransientError):
            if (failure := webhook.send_due(services, stop, look_at)) and failure != last_failure:
                log.warning("Events are kept for later, because %s.", failure)
                last_failure = failure
        stop.wait(SEND_EVERY)


def _has_schedules_to_serve(services: Services) -> bool:
    with suppress(TransientError), services.db.read() as tx:
        return bool(tx.value("SELECT 1 FROM owed_notices LIMIT 1"))
    return False
