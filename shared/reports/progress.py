"""How far a launch has got. Cheap enough to ask every second, whatever its size."""

from msgspec import Struct

from shared.state import launches
from shared.state.database import Tx

MOST_COUNTED = 20_000


class Progress(Struct):
    state: str
    items: int
    bytes: int
    waiting: int
    trouble: str | None


def progress_of(tx: Tx, launch_id: int) -> Progress:
    launch = launches.get(tx, launch_id)
    waiting = tx.value(
        """SELECT count(*) FROM (
               SELECT 1 AS one FROM urls WHERE launch_id = :id AND state = 'leased'
               UNION ALL SELECT 1 FROM urls WHERE launch_id = :id AND state = 'deferred'
               UNION ALL SELECT 1 FROM origins o JOIN urls u ON u.origin_id = o.id AND u.state = 'queued'
                         WHERE o.launch_id = :id AND o.state <> 'idle'
               LIMIT :most) AS waiting""",
        id=launch_id,
        most=MOST_COUNTED,
    )
    retry = tx.one(
        """SELECT url, reason, not_before FROM urls WHERE launch_id = :id AND state = 'deferred'
           ORDER BY not_before LIMIT 1""",
        id=launch_id,
    )
    trouble = retry and f"retrying {retry.url} in {max(0, retry.not_before - tx.now):.0f} s: {retry.reason}"
    return Progress(launch.state, launch.items, launch.bytes, waiting, trouble or None)
