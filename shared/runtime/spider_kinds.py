"""Which spiders are installed, and which pages they see."""

import re
from functools import cache

from hirsel.shared.base.problems import Mistake, shown
from hirsel.shared.rules.job_model import JobSettings
from hirsel.shared.runtime.messages import CRAWL_REPLIES, CRAWLED_ITEMS, QUEUES

GROUP = "hirsel.spiders"
LINK = "link"

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}")


@cache
def installed() -> tuple[str, ...]:
    from importlib.metadata import entry_points  # slow, and most crawls name no spider

    names = {name for name in entry_points(group=GROUP).names if _NAME.fullmatch(name)}
    return (LINK, *sorted(names - {LINK}))


def known(name: str) -> str:
    if name != LINK and name not in installed():
        raise Mistake(
            f"no spider called {shown(name)} is installed",
            f"Install its package in Hirsel's environment, or use one of: {', '.join(installed())}.",
        )
    return name


def queue_of(spider: str) -> str:
    return f"spider-{spider}"


def all_queues() -> tuple[str, ...]:
    """The fixed queues, and one for each spider that is installed here."""
    return tuple(dict.fromkeys((*QUEUES, *map(queue_of, installed()))))


def is_for_agents(queue: str) -> bool:
    return queue not in (CRAWLED_ITEMS, CRAWL_REPLIES) and queue in all_queues()


def outbound(queue: str) -> str:
    if is_for_agents(queue):
        raise Mistake(
            f"{shown(queue)} holds the agents' work", f"Name another queue, such as {CRAWLED_ITEMS}."
        )
    return queue


def has_items(settings: JobSettings) -> bool:
    """Whether a launch's pages go through a spider. The default spider needs to run only with a results queue."""
    return settings.spider != LINK or settings.results_queue is not None


def is_page(path: str) -> bool:
    """Whether a hop path is that of a seed, a link or their redirects, and not an embed, sitemap or robots.txt."""
    return path.rstrip("R")[-1:] in ("", "L", "I")
