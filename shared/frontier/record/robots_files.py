"""Each origin's robots.txt, as a launch last saw it."""

from collections.abc import Mapping

from msgspec import Struct

from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier import origins
from hirsel.shared.rules.causes import Cause
from hirsel.shared.runtime.db.database import Tx


class RobotsFile(Struct):
    text: str = ""
    crawl_delay: float | None = None
    error: str | None = None  # if it could not be fetched, which allows nothing
    cause: Cause = "no_answer"  # of the error


def settle(tx: Tx, files: Mapping[int, RobotsFile]) -> None:
    """Stores robots.txt results, keyed by origin id, and wakes the origins."""
    answered = "robots_at = :robots_at, robots_asked = FALSE"
    tx.update(
        "origins",
        f"robots = :robots, crawl_delay = :crawl_delay, robots_error = NULL, {answered}",
        [
            {"id": origin_id, "robots": file.text, "crawl_delay": file.crawl_delay, "robots_at": tx.now}
            for origin_id, file in files.items()
            if not file.error
        ],
    )
    # RFC 9309 lets a crawler go on with the copy that it has.
    tx.update(
        "origins",
        f"""robots_error = CASE WHEN origins.robots IS NULL THEN :robots_error END,
            robots_cause = :robots_cause, {answered}""",
        [
            {
                "id": origin_id,
                "robots_error": storable(file.error),
                "robots_cause": file.cause,
                "robots_at": tx.now,
            }
            for origin_id, file in files.items()
            if file.error
        ],
    )
    origins.wake(tx, files)
