"""Codes for why a fetch or a render ended as it did.

A row's `reason` is a sentence for people; code reads only its `cause`. Always set or clear the two together. The
database accepts any cause and counts URLs by it, so a new cause needs no migration. Why a whole seed is
`partial` is another list: `ShortfallCause`, in shortfalls.py.
"""

from typing import Literal

from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.web.http.failure import GUARDED

Cause = Literal[
    # The site's answer
    "no_answer",
    "server_error",  # 408 or 5xx
    "too_many_requests",
    "challenge",
    "broken_reply",  # the connection closed or stalled mid-response
    "to_login",  # the page moves to a login page by a refresh or a script
    "bad_links",  # some of its links are not valid URLs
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
    "too_slow",  # the body arrived too slowly
    "slow_pattern",  # one of the job's patterns timed out on the URL
    "links_missed",  # the parser reached a limit before the last links
    # What imported files lack
    "not_imported",  # a page embeds it
    "no_original",  # of its revisit
    # A fault of ours
    "links_unread",
    "spider_failed",
    "record_lost",
    "secret_locked",
    "internal_error",
]

RenderCause = Literal["no_browser", "render_failed", "seed_stopped", "blocked", "requests_dropped"]

# A seed's `stopped_by` is one of these, `cancelled`, or the name of the limit that it reached.
WALL, LOGIN_LOST = "wall", "login_lost"
_STOPS = {
    WALL: "a wall of refusals",
    LOGIN_LOST: "a lost login",
    "max_items": "the limit on URLs",
    "max_bytes": "the limit on data",
    "max_duration": "the time limit",
    "time_limit": "the time limit",
    "job_limits.max_items": "the whole run's limit on URLs",
    "job_limits.max_bytes": "the whole run's limit on data",
    "job_limits.max_duration": "the whole run's time limit",
}


def stop_in_words(stopped_by: str) -> str:
    return _STOPS.get(stopped_by, stopped_by)


_REMEDIES: dict[Cause | None, Remedy] = {
    "unwanted_type": Remedy(Action.CHANGE_JOB, "pdfs_only, video_capture or the policy's mime_type_rules"),
    "fresh": Remedy(Action.CHANGE_JOB, "recrawl_after"),
    "cut_at_size": Remedy(Action.CHANGE_JOB, "max_size"),
    "secret_locked": Remedy(Action.CHECK_SETTING, "HIRSEL_SECRET_KEY"),
}


def remedy_for(status: int | None, cause: Cause | None) -> Remedy | None:
    """What would mend a URL that ended so. Its stored reason names no setting, since the console shows it too."""
    return Remedy(Action.ALLOW_ADDRESS) if (status, cause) == (GUARDED, "no_answer") else _REMEDIES.get(cause)


def cause_of_status(status: int) -> Cause:
    """The cause for an HTTP status that is worth retrying."""
    return "too_many_requests" if status == 429 else "server_error"
