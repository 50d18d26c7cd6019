"""Confirms that each launched seed is in the index. Shepherd calls it checkforuris."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC
from functools import partial

from hirsel.shared.base import clock
from hirsel.shared.base.errors import InputError
from hirsel.shared.frontier import seed_checks
from hirsel.shared.frontier.seed_checks import Checker
from hirsel.shared.runtime import work_orders
from hirsel.shared.runtime.due_rows import take_due
from hirsel.shared.runtime.messages import URIS_TO_CHECK, LaunchedUri, Launches, decode_checks
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import Output, serve

log = logging.getLogger(__name__)


def check(checker: Checker, patience: float, batch: list[Launches | LaunchedUri]) -> Iterator[Output]:
    for message in batch:
        if isinstance(message, LaunchedUri):
            yield from _check_uri(checker, patience, message)
            continue
        for launch_id in message.launches:
            if flagged := checker.check_launch(launch_id):
                log.info("%d seeds of launch %d never reached the index.", flagged, launch_id)


def _check_uri(checker: Checker, patience: float, message: LaunchedUri) -> Iterator[Output]:
    """Checks a URI from Shepherd. It has no database row, so its message is retried, and finally parked."""
    url, launched = message.launch_message.url, message.launch_timestamp
    since = launched.replace(tzinfo=launched.tzinfo or UTC).timestamp()
    if checker.has_arrived(url, since):
        return
    waited = clock.now() - since
    if abs(waited) >= patience:
        raise InputError(f"{url} never arrived: the index has no capture from {launched.isoformat()} on.")
    yield Output(URIS_TO_CHECK, message, delay=seed_checks.pause_after(waited), durable=True)


def _issue_due(services: Services) -> list[Output]:
    return work_orders.for_checker(take_due(services, seed_checks, URIS_TO_CHECK))


def _close_parked(services: Services, message: Launches | LaunchedUri, reason: str) -> None:
    if isinstance(message, Launches):
        with services.db.write() as tx:
            seed_checks.give_up(tx, message.launches)


def run(services: Services, stop: threading.Event) -> None:
    with closing(Checker(services, stop)) as checker:
        serve(
            services.broker,
            URIS_TO_CHECK,
            partial(check, checker, services.settings.check_patience),
            decode=decode_checks,
            stop=stop,
            on_park=partial(_close_parked, services),
            tend=partial(_issue_due, services),
        )
