"""Why a URL or a render ended as it did, as values.

A row's `reason` is a sentence for people, and no code reads it. Whatever sets or clears it does the same to the row's
`cause`. The database takes any value, and counts URLs by it, so a new cause needs only its line here.
"""

from typing import Literal

Cause = Literal[
    # The site's answer
    "no_answer",
    "server_error",  # 408 or 5xx
    "too_many_requests",
    "challenge",
    "broken_reply",  # it closed or went silent before its end
    "to_login",  # it answered, but moves to a login page by a refresh or a script
    "bad_links",  # some are no URLs
    # A rule
    "robots",
    "blocked",  # by a block that was added after the URL was admitted
    "logout",
    "unwanted_type",
    "fresh",  # captured within recrawl_after
    "rescoped",  # W3ACT narrowed the scope
    "proxy_refused",
    # A limit
    "cut_at_size",
    "cut_at_time",
    "no_room",  # on the disk
    "too_slow",  # its body dripped
    "slow_pattern",  # a pattern of the job could not decide on it in time
    "links_missed",  # they lie past a limit of parsing
    # A fault of ours
    "links_unread",
    "spider_failed",
    "record_lost",
    "secret_locked",
    "internal_error",
]

RenderCause = Literal["no_browser", "render_failed", "seed_stopped", "blocked", "requests_dropped"]

# What stopped a seed is one of these, `cancelled`, or the name of the limit that it reached.
WALL, LOGIN_LOST = "wall", "login_lost"
_STOPS = {WALL: "a wall of refusals", LOGIN_LOST: "a lost login"}


def stop_in_words(stopped_by: str) -> str:
    return _STOPS.get(stopped_by, stopped_by)


def cause_of_status(status: int) -> Cause:
    """For an answer that is worth asking for again."""
    return "too_many_requests" if status == 429 else "server_error"
