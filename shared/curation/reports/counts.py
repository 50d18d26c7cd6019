"""What a launch fetched, and which hosts it waited on."""

from collections import Counter, defaultdict
from typing import Any

from msgspec import Struct

from hirsel.shared.frontier import tallies
from hirsel.shared.rules.politeness import LONGEST_WAIT
from hirsel.shared.runtime.db.database import Tx

SLOW_ANSWER = 1.0  # seconds, on average


class Count(Struct):
    name: str
    urls: int
    bytes: int


class Wait(Struct):
    """Seconds spent waiting on a host. Hosts are crawled in parallel, so waits do not sum to the launch's time."""

    host: str
    seconds: float = 0.0
    back_off: float = 0.0
    crawl_delay: float = 0.0  # in all
    slow_answers: float = 0.0  # in all
    causes: list[str] = []


class Counts(Struct):
    """Each URL counts once, by its last answer. Bytes are those received, retries included."""

    by_status: list[Count]
    by_type: list[Count]
    by_host: list[Count]
    bytes_new: int
    bytes_deduplicated: int
    waited_on: list[Wait]


def counts_of(tx: Tx, launch_id: int, *, obeys_crawl_delay: bool) -> Counts:
    groups = tallies.answers_of(tx, launch_id)
    origins = tx.all(
        "SELECT id, host, waited, trouble, crawl_delay FROM origins WHERE launch_id = :id", id=launch_id
    )
    hosts = {origin.id: origin.host for origin in origins}
    content = [group for group in groups if group.is_content]
    return Counts(
        by_status=_tally([(str(group.status), group) for group in content]),
        by_type=_tally([(group.mime or "unknown", group) for group in content]),
        by_host=_tally([(hosts.get(group.origin_id, "other"), group) for group in content]),
        bytes_new=sum(group.bytes - group.revisited_bytes for group in content),
        bytes_deduplicated=sum(group.revisited_bytes for group in content),
        waited_on=_waits(origins, groups, obeys_crawl_delay),
    )


def _tally(named: list[tuple[str, tallies.AnswerGroup]]) -> list[Count]:
    urls: Counter[str] = Counter()
    size: Counter[str] = Counter()
    for name, group in named:
        urls[name] += group.urls
        size[name] += group.bytes
    return [Count(name, count, size[name]) for name, count in urls.most_common()]


def _waits(origins: list[Any], groups: list[tallies.AnswerGroup], obeys_crawl_delay: bool) -> list[Wait]:
    answers: Counter[int] = Counter()
    seconds: dict[int, float] = defaultdict(float)
    for group in groups:
        answers[group.origin_id] += group.answers
        seconds[group.origin_id] += group.milliseconds / 1000
    waits: dict[str, Wait] = {}
    for origin in origins:
        wait, asked = waits.setdefault(origin.host, Wait(origin.host)), answers[origin.id]
        if origin.waited:
            wait.back_off += round(origin.waited, 3)
            wait.causes.append(f"back-off, last because {origin.trouble}")
        if origin.crawl_delay and obeys_crawl_delay and asked > 1:
            wait.crawl_delay += min(origin.crawl_delay, LONGEST_WAIT) * (asked - 1)
            capped = f", of which {LONGEST_WAIT:g} s is obeyed" if origin.crawl_delay > LONGEST_WAIT else ""
            wait.causes.append(f"Crawl-delay of {origin.crawl_delay:g} s{capped}")
        if asked and seconds[origin.id] / asked >= SLOW_ANSWER:
            wait.slow_answers += round(seconds[origin.id], 3)
            wait.causes.append(f"slow answers, {seconds[origin.id] / asked:.1f} s each")
        wait.seconds = round(wait.back_off + wait.crawl_delay + wait.slow_answers, 3)
    return sorted((wait for wait in waits.values() if wait.causes), key=lambda wait: -wait.seconds)
