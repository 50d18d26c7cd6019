"""Which capture to replay when a launch captured the same request more than once."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Literal, NamedTuple

from hirsel.shared.rules.challenges import CHALLENGE_NOTE

# Defects that the status does not show. "stranger" is a login step, or a page fetched before logging in.
Flaw = Literal["cut", "challenge", "stranger"]

LOGIN_NOTE = "login"  # in the crawl log
# A launch can last for months. A worse response this long after a better one means the site has changed.
SAME_VISIT = timedelta(days=1)


class Worth(IntEnum):
    PASSING_ERROR = 0
    REFUSAL = 1
    ERROR = 2
    DETOUR = 3  # a redirect, or a page fetched while logged out
    PART = 4
    WHOLE = 5


class Attempt(NamedTuple):
    timestamp: str  # 14 digits
    worth: Worth
    digest: str | None
    is_revisit: bool


def flaw_of(truncated: str | None, notes: str | None, before_login: bool | None) -> Flaw | None:
    """The flaw of a capture, given these columns of its row."""
    noted = (notes or "").split(",")
    if CHALLENGE_NOTE in noted:
        return "challenge"
    if before_login or LOGIN_NOTE in noted:
        return "stranger"
    return "cut" if truncated else None


def worth_of(status: int | None, flaw: Flaw | None, *, is_revisit: bool = False) -> Worth:
    status = 200 if not status or (status == 304 and is_revisit) else status
    if flaw == "challenge" or status >= 500 or status in (408, 425, 429):
        return Worth.PASSING_ERROR
    if status in (401, 403, 407, 451):
        return Worth.REFUSAL
    if status >= 400 or status == 304:
        return Worth.ERROR
    if status >= 300 or flaw == "stranger":
        return Worth.DETOUR
    return Worth.PART if flaw == "cut" or status == 206 else Worth.WHOLE


def superseded_among(attempts: Sequence[Attempt]) -> list[bool]:
    """For each of a launch's captures of one request, whether a better capture supersedes it."""
    better = {
        worth: [each for each in attempts if each.worth > worth] for worth in {a.worth for a in attempts}
    }
    return [_is_superseded(attempt, better[attempt.worth]) for attempt in attempts]


def _is_superseded(attempt: Attempt, better: Sequence[Attempt]) -> bool:
    # Keep the original of a revisit: replay finds the revisit's body through the original's CDX line.
    if not attempt.is_revisit and any(each.is_revisit and each.digest == attempt.digest for each in better):
        return False
    if attempt.worth is Worth.PASSING_ERROR:
        return bool(better)
    return any(_moment(each) + SAME_VISIT >= _moment(attempt) for each in better)


def _moment(attempt: Attempt) -> datetime:
    return datetime.fromisoformat(f"{attempt.timestamp[:8]}T{attempt.timestamp[8:]}")
