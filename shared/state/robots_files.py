"""Each origin's robots.txt, as a launch last saw it."""

from msgspec import Struct

from shared.state import origins
from shared.state.database import Tx
from shared.state.urls import storable


class RobotsFile(Struct):
    text: str = ""
    crawl_delay: float | None = None
    error: str | None = None  # if it could not be had, which is no permission


def settle(tx: Tx, origin_id: int, file: RobotsFile) -> None:
    if file.error:
        # RFC 9309 lets a crawler go on with the copy that it has.
        change = "robots_error = CASE WHEN robots IS NULL THEN :error END"
    else:
        change = "robots = :text, crawl_delay = :delay, robots_error = NULL"
    tx.run(
        f"UPDATE origins SET {change}, robots_at = :now, robots_asked = FALSE WHERE id = :id",
        id=origin_id,
        now=tx.now,
        text=file.text,
        delay=file.crawl_delay,
        error=storable(file.error),
    )
    origins.wake(tx, [origin_id])
