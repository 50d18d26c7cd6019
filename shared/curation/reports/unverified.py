"""What a launch captured over TLS that could not be verified."""

from collections import Counter

from msgspec import Struct

from hirsel.shared.rules.order import ROBOTS_TIER
from hirsel.shared.runtime.db.database import Tx

_NOTE = "tls:"


class Unverified(Struct):
    host: str
    flaw: str  # such as self-signed-certificate
    urls: int


def unverified_in(tx: Tx, launch_id: int) -> list[Unverified]:
    """Counts each URL once, by its last capture. The test on `notes` is written to match a partial index."""
    rows = tx.all(
        f"""SELECT o.host, c.notes, count(*) FROM captures c
            JOIN urls u ON u.id = c.url_id AND u.capture_id = c.id JOIN origins o ON o.id = u.origin_id
            WHERE c.launch_id = :id AND replace(c.notes, '{_NOTE}', '') <> c.notes AND u.tier <> {ROBOTS_TIER}
            GROUP BY 1, 2 ORDER BY 1, 2""",
        id=launch_id,
    )
    counts: Counter[tuple[str, str]] = Counter()
    for host, notes, urls in rows:
        if flaws := [note.removeprefix(_NOTE) for note in notes.split(",") if note.startswith(_NOTE)]:
            counts[host, flaws[0]] += urls
    return [Unverified(host, flaw, urls) for (host, flaw), urls in counts.most_common()]
