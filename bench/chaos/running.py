"""One crawl under faults."""

import random
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from bench.chaos.clients import JobFollower, send_urls
from bench.chaos.cluster import Cluster
from bench.chaos.evidence import Evidence, gather
from bench.chaos.faults import strike
from bench.chaos.plans import REQUIRED, Fault, Sort, plan, spare
from bench.chaos.sites import Sites

FIRST_FAULT_AT = 0.02  # of the crawl; until then agents are starting, and declaring their queues
LAST_FAULT_AT = 0.8  # which leaves time to replace those that missed
MOST_AHEAD = 3  # faults that may come while the crawl stands still, and so fall into the one that stopped it
AHEAD_AFTER = 2.0  # seconds between those
MOST_TRIES = 20  # at a required sort
STUCK_AFTER = 300.0  # seconds in which nothing moves; on a busy machine the broker can take 140 to come back
_TICK = 0.2


def broken_run(sites: Sites, cluster: Cluster, seed: int, count: int, say: Callable[[str], None]) -> Evidence:
    _launch(sites, cluster)
    followers = [JobFollower(node, job) for node in cluster.nodes for job in sites.jobs()]
    for follower in followers:
        follower.start()
    over = threading.Event()
    with ThreadPoolExecutor(2 * count) as threads:
        sender = threads.submit(send_urls, cluster, sites.to_send, sites.progress, over)
        try:
            landed = _deal(sites, cluster, threads, random.Random(seed), count, say)
            say(f"{len(landed)} faults have landed. Waiting for the crawl and its packages.")
            unfinished = _wait_for(
                sites, cluster, lambda: cluster.unfinished() + ["URLs are being sent"] * (not sender.done())
            )
        finally:
            over.set()
        sender.result()
    for follower in followers:
        follower.finish.set()
    unfinished = unfinished or _wait_for(
        sites, cluster, lambda: [f"{each.name} is waiting" for each in followers if each.is_alive()]
    )
    return gather(sites, cluster, followers, count, landed, unfinished)


def _deal(
    sites: Sites,
    cluster: Cluster,
    threads: ThreadPoolExecutor,
    chance: random.Random,
    count: int,
    say: Callable[[str], None],
) -> list[Sort]:
    """Gives the faults that landed. They keep step with the crawl, so a slow machine is tried as hard as a fast one."""
    waiting, landed, misses = deque(plan(chance, count)), list[Sort](), Counter[Sort]()
    going: dict[Future[bool], Fault] = {}
    last_at = moved_at = time.monotonic()
    progress = 0.0
    while going or (
        (waiting or len(landed) < count)
        and sites.progress() < 1
        and time.monotonic() < moved_at + STUCK_AFTER
    ):
        for future in [each for each in going if each.done()]:
            fault = going.pop(future)
            if future.result():
                landed.append(fault.sort)
                continue
            say(f"{fault} found nothing to hit")
            misses[fault.sort] += 1
            is_owed = fault.sort in REQUIRED and fault.sort not in landed and misses[fault.sort] < MOST_TRIES
            if is_owed or waiting:
                waiting.appendleft(fault if is_owed else spare(chance))
        if progress != (progress := sites.progress()):
            moved_at = time.monotonic()
        ahead = len(landed) + len(going) - count * progress / LAST_FAULT_AT
        is_due = ahead < 0 or (ahead < MOST_AHEAD and time.monotonic() > last_at + AHEAD_AFTER)
        # The last few may yet miss, and by then the crawl may be over.
        if not waiting and len(landed) < count and moved_at > last_at + AHEAD_AFTER:
            waiting.append(spare(chance))
            is_due = True
        if waiting and is_due and progress < 1:
            say(f"at {progress:4.0%}: {waiting[0]}")
            going[threads.submit(strike, cluster, waiting[0])], last_at = waiting[0], time.monotonic()
            waiting.popleft()
        _supervise(cluster)
    return landed


def _launch(sites: Sites, cluster: Cluster) -> None:
    first = cluster.nodes[0]
    for job, text in sites.jobs().items():
        (first.folder / f"{job}.yaml").write_text(text)
        first.run("crawl", "--detach", f"{job}.yaml")
    if _wait_for(sites, cluster, lambda: ["the first pages"] * (sites.progress() < FIRST_FAULT_AT)):
        raise RuntimeError(f"The crawl did not begin. See the logs in {first.folder}.")


def _supervise(cluster: Cluster) -> None:
    for node in cluster.nodes:
        node.supervise()
    time.sleep(_TICK)


def _wait_for(sites: Sites, cluster: Cluster, to_do: Callable[[], list[str]]) -> list[str]:
    """Gives what was left when the run stopped getting anywhere."""
    last, deadline = None, 0.0
    while left := to_do():
        if (state := (sites.progress(), left)) != last:
            last, deadline = state, time.monotonic() + STUCK_AFTER
        if time.monotonic() > deadline:
            break
        for _ in range(5):
            _supervise(cluster)
    return left
