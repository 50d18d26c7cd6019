"""Launching as Shepherd does: a message for each seed, to a crawler that need not be Hirsel."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.runtime.messages import (
    QUEUES,
    URIS_TO_CHECK,
    URIS_TO_CRAWL,
    URIS_TO_RENDER,
    Ancestry,
    LaunchedUri,
    Uri,
)
from hirsel.shared.runtime.settings import THEIRS, Settings
from hirsel.shared.runtime.worker import Output

_SHEPHERDS = {URIS_TO_CHECK: "FC-1-uris-to-check", URIS_TO_CRAWL: "FC-3-uris-to-crawl"}


class OutsideQueues(NamedTuple):
    queue: str  # its name on the broker
    form: Literal["har", "h3"]
    check_queue: str
    crawl_queue: str  # where a renderer sends what it finds

    def outputs(self, job: JobSpec, now: float) -> list[Output]:
        """The messages for a launch. Seeds come first, so that no check is sent for an unsent seed."""
        launched = datetime.fromtimestamp(int(now), UTC).replace(tzinfo=None)
        uris = [self._message(job, position) for position in range(len(job.seeds))]
        return [Output(self.queue, uri, durable=True) for uri in uris] + [
            Output(self.check_queue, LaunchedUri(launched, uri, self.queue), durable=True) for uri in uris
        ]

    def settings_for(self, settings: Settings) -> Settings:
        """Has other crawlers' queues declared without Hirsel's arguments, or their consumers could not declare them."""
        ours = {settings.queue_name(queue) for queue in QUEUES}
        theirs = [
            queue
            for queue in (self.queue, self.check_queue)
            if settings.queue_name(queue) not in ours and not queue.startswith(THEIRS)
        ]
        return replace(settings, shepherd_queues=(*settings.shepherd_queues, *theirs))

    def _message(self, job: JobSpec, position: int) -> Uri:
        seed = job.seeds[position]
        # A target's further URLs are starting points within the scope of its first.
        leader = job.seeds[0] if "w3act_target" in job.metadata else seed
        source = leader.url if seed.settings.watched else ""
        ancestry = Ancestry.tagged(source)
        is_seed = seed is leader
        if self.form == "har":
            return Uri(
                seed.url,
                metadata=ancestry,
                client_id=self.crawl_queue,
                is_seed=is_seed,
                force_fetch=not is_seed,
            )
        return Uri(
            seed.url,
            parent_url=seed.url,
            parent_url_metadata=ancestry,
            hop="",
            is_seed=is_seed,
            force_fetch=not is_seed,
        )


def outside(settings: Settings, queue: str, form: Literal["har", "h3"] | None) -> OutsideQueues:
    """Where to send seeds. A Shepherd queue name implies Shepherd's other queues, unless the settings differ."""
    if queue in (URIS_TO_CRAWL, URIS_TO_RENDER):
        queue = settings.queue_name(queue)
    names = (_SHEPHERDS if re.match(r"FC-\d-", queue) else {}) | dict(settings.queue_names)
    check_queue, crawl_queue = (names.get(each, each) for each in (URIS_TO_CHECK, URIS_TO_CRAWL))
    if check_queue in settings.shepherd_queues:
        check_queue = THEIRS + check_queue
    to_crawl = queue == crawl_queue or queue.endswith(URIS_TO_CRAWL)
    return OutsideQueues(queue, form or ("h3" if to_crawl else "har"), check_queue, crawl_queue)
