"""Detects launches that should be making progress and are not."""

from hirsel.shared.base.words import in_time
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Tx


def stall_of(tx: Tx, launch: Launch, patience: float) -> str | None:
    """Describes the stall, if any. A pause, a long download or a back-off is not a stall."""
    if launch.ended_at is not None or launch.state not in ("running", "interrupted"):
        return None
    last_sign = tx.one(
        """SELECT (SELECT logged_at FROM captures WHERE launch_id = :id ORDER BY id DESC LIMIT 1) AS capture,
                  (SELECT max(made_at) FROM changes WHERE launch_id = :id) AS steering,
                  (SELECT max(expires_at) FROM leases WHERE launch_id = :id) AS lease,
                  (SELECT min(not_before) FROM urls WHERE launch_id = :id AND state = 'deferred') AS retry,
                  (SELECT min(t.next_at) FROM origins o JOIN tokens t ON t.name = o.token
                   WHERE o.launch_id = :id AND o.state <> 'idle') AS rest""",
        id=launch.id,
    )
    idle = tx.now - max([launch.started_at, *filter(None, last_sign)])
    if idle < patience:
        return None
    cause = (
        "its crawl command ended early" if launch.state == "interrupted" else "check the agents and the disk"
    )
    return f"nothing has been fetched for {in_time(idle)}; {cause}"
