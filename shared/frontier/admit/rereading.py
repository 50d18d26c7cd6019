"""Having captured pages read again for their links, where the caller sends no messages."""

from collections.abc import Collection

from hirsel.shared.frontier.admit.admission import extract_again
from hirsel.shared.frontier.locks import lock_hosts
from hirsel.shared.runtime.db.database import Tx


def read_again(tx: Tx, url_ids: Collection[int]) -> None:
    send_soon(tx, extract_again(tx, revise(tx, url_ids)))


def revise(tx: Tx, url_ids: Collection[int]) -> list[int]:
    """Returns their captures. A new revision makes an extractor that is reading one just now read it once more."""
    lock_hosts(tx, url_ids=url_ids)
    return tx.column(
        "UPDATE urls SET revision = revision + 1 WHERE id IN :ids RETURNING capture_id", ids=url_ids
    )


def send_soon(tx: Tx, capture_ids: Collection[int]) -> None:
    """Makes these captures' messages overdue, so that the rate-limiter sends them at its next look."""
    if capture_ids:
        tx.run("UPDATE captures SET issued_at = 0 WHERE id IN :ids", ids=capture_ids)
