"""Whether a seed was captured whole, and if not, why."""

from typing import Literal, NamedTuple

from msgspec import Struct

REFUSALS = frozenset({401, 403, 407, 429, 451})

Outcome = Literal["complete", "limit", "blocked", "failed", "running", "cancelled"]


class Evidence(Struct, kw_only=True):
    """The front is the seed's own URL, or the furthest that this has redirected to."""

    launch_is_over: bool
    stopped_by: str | None = None
    left: int = 0
    given_up: int = 0  # URLs on the front's origin that failed together
    front_state: str = "fetched"
    front_status: int | None = 200
    front_reason: str | None = None


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str | None = None


def verdict(seen: Evidence) -> Verdict:
    status = seen.front_status or 0
    if seen.stopped_by == "cancelled" and (seen.left or not seen.launch_is_over):
        return Verdict("cancelled", f"{seen.left:,} left")
    if not seen.launch_is_over:
        return Verdict("running")
    if seen.stopped_by and seen.left:
        return Verdict("limit", f"{seen.stopped_by} was reached with {seen.left:,} left")
    if seen.front_state in ("forbidden", "skipped"):
        return Verdict("blocked", seen.front_reason)
    if seen.front_state == "failed":
        return Verdict("failed", seen.front_reason)
    if status >= 400:
        return Verdict("blocked" if status in REFUSALS else "failed", f"the server answered {status}")
    if status >= 300 and status != 304:
        return Verdict("failed", f"it answered {status}, with a redirect that loops or cannot be followed")
    if seen.given_up:
        return Verdict("failed", f"the host stopped answering, with {seen.given_up:,} not fetched")
    return Verdict("complete")
