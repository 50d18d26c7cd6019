"""The kinds of subscription. Each reads only when it is ready to send, so nothing queues for a slow client."""

import asyncio
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

import msgspec
from msgspec import Raw

from hirsel.library import capture_reader
from hirsel.server.live import requests, status
from hirsel.server.live.pipeline import PipelineReader
from hirsel.server.live.requests import RequestRefused
from hirsel.server.live.shared_reads import TICK, SharedReads, next_tick
from hirsel.shared.archive.access_rules import RuleCache
from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.curation.reports.full_report import numbered_launch
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.heartbeats import registry, resources
from hirsel.shared.runtime.services import Services

T = TypeVar("T")

_PAGES_AT_ONCE = 2  # concurrent reads of bodies, so that a sync leaves threads and CPU for others
_SAMPLES_OVERLAP = 60.0  # seconds; a client that is slower than this skips samples


@dataclass
class Sources:
    """What all of a server's subscribers share."""

    services: Services
    pipeline: PipelineReader
    reads: SharedReads = field(default_factory=SharedReads)
    body_readers: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_PAGES_AT_ONCE))
    rules: RuleCache = field(default_factory=RuleCache)
    sockets: int = 0

    async def patiently(self, key: Hashable, read: Callable[[], T], fresh_for: float) -> T:
        """Reads through the cache, and retries during a database outage so that the subscription survives."""
        while True:
            try:
                return await self.reads.get(key, read, fresh_for, sparingly=True)
            except TransientError:
                await next_tick(2 * TICK)

    async def poll(self, fresh_for: float, ask: Callable[..., T], *arguments: Hashable) -> T:
        return await self.patiently(
            (ask, *arguments), partial(self.services.db.query, ask, *arguments), fresh_for
        )


class SubscriptionSink(Protocol):
    """One subscription's end of a socket."""

    @property
    def page_turn(self) -> asyncio.Lock:
        """Held from reading a page until it is sent, so that a socket holds one page at a time."""

    async def accept(self, **fields: object) -> None: ...
    async def send(self, **fields: object) -> None: ...


async def run(request: requests.Subscribe, sources: Sources, channel: SubscriptionSink) -> str:
    """Serves a subscription until it is cancelled. If it ends by itself, returns the reason."""
    if isinstance(request, requests.JobSync):
        return await _job_sync(request, sources, channel)
    await channel.accept()
    if isinstance(request, requests.JobStatusRequest):
        return await _job_status(request, sources, channel)
    if isinstance(request, requests.ResourceMonitor):
        return await _resource_monitor(request, sources, channel)
    while True:
        if isinstance(request, requests.TaskMonitor):
            await channel.send(agents=await sources.poll(1.0, registry.alive))
        else:
            pipeline = await sources.patiently("pipeline", sources.pipeline.read, 1.0)
            await channel.send(**msgspec.structs.asdict(pipeline))
        await next_tick(request.interval)


async def _job_status(request: requests.JobStatusRequest, sources: Sources, channel: SubscriptionSink) -> str:
    db, is_first = sources.services.db, True
    sent: dict[str, status.JobStatus] = {}
    while True:
        now = await sources.patiently(
            ("status", request.job), partial(status.read_statuses, db, request.job), TICK
        )
        gone, older = frozenset(sent.keys() - now.keys()), {}
        if gone:  # deleted, or no longer recent, in which case its final status must still be sent
            older = await sources.patiently(gone, partial(status.still_listed, db, gone), TICK)
        changed = [each for job, each in (now | older).items() if each != sent.get(job)]
        removed = sorted(gone - older.keys())
        if is_first or changed or removed:
            await channel.send(jobs=changed, removed=removed)
        sent, is_first = now, False
        await next_tick(request.interval)


async def _resource_monitor(
    request: requests.ResourceMonitor, sources: Sources, channel: SubscriptionSink
) -> str:
    seen, samples = await sources.poll(TICK, _history, request.history)
    await channel.send(samples=samples)
    while True:
        await next_tick(1.0)
        recent = await sources.poll(1.0, resources.recent, _SAMPLES_OVERLAP)
        if samples := [sample for number, sample in recent.items() if number > seen]:
            seen = max(recent)
            await channel.send(samples=samples)


def _history(tx: Tx, most: int) -> tuple[int, list[resources.NodeSample]]:
    return resources.last_id(tx), resources.history(tx, most)


class _Page(NamedTuple):
    items: Raw
    last_id: int


async def _job_sync(request: requests.JobSync, sources: Sources, channel: SubscriptionSink) -> str:
    launch, after = await asyncio.to_thread(sources.services.db.query, _starting_point, request)
    await channel.accept(launch=launch.number, token=capture_reader.sync_token_for(launch, after))
    max_body = request.max_body if request.bodies else None
    while head := await sources.poll(TICK, capture_reader.head_of, launch.id):
        # Read only up to the cached head, so that subscribers who have caught up share the next page.
        while after < head.last_id:
            async with channel.page_turn:
                items, after = await _page(sources, launch, after, head.last_id, max_body)
                if not items:
                    return "deleted"
                await channel.send(items=items, token=capture_reader.sync_token_for(launch, after))
                del items
        if head.ended:
            return "complete"
        await next_tick()
    return "deleted"


async def _page(sources: Sources, launch: Launch, after: int, upto: int, max_body: int | None) -> _Page:
    def read() -> _Page:
        page = capture_reader.read_page(sources.services, sources.rules, launch, after, upto, max_body)
        return _Page(Raw(msgspec.json.encode(page)), page[-1].id) if page else _Page(Raw(), after)

    key = launch.id, after, upto, max_body
    if max_body is None:
        return await sources.reads.get(key, read, TICK)
    async with sources.body_readers:
        return await sources.reads.get(key, read, TICK)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise RequestRefused(str(error), name) from None


def _starting_point(tx: Tx, request: requests.JobSync) -> tuple[Launch, int]:
    with _blaming("job"):
        launch = launches.latest(tx, request.job)
    with _blaming("launch"):
        launch = numbered_launch(tx, launch.job_id, request.launch)
    if request.token is None:
        return launch, 0
    with _blaming("token"):
        launch_id, after = capture_reader.read_sync_token(request.token)
    its_own = launches.load(tx, [launch_id]).get(launch_id)
    if (
        not its_own
        or its_own.job_id != launch.job_id
        or capture_reader.sync_token_for(its_own, after) != request.token
    ):
        raise RequestRefused(
            "This token is not from a sync of this job. Leave it out to start afresh.", "token"
        )
    if request.launch not in (None, its_own.number):
        raise RequestRefused(f"This token is from launch {its_own.number}.", "token")
    return its_own, after
