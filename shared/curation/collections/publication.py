"""Publishing a collection, and making it private again. Only operators may publish."""

from hirsel.shared.runtime.db.database import Tx


def publish(tx: Tx, collection_id: str) -> None:
    """Publishes all that the collection has now, which includes whatever was waiting."""
    tx.run(
        """UPDATE collections SET published_at = COALESCE(published_at, :now),
                  last_member = (SELECT COALESCE(max(id), 0) FROM collection_members),
                  last_seed = (SELECT COALESCE(max(id), 0) FROM seeds) WHERE id = :id""",
        id=collection_id,
        now=tx.now,
    )


def unpublish(tx: Tx, collection_id: str) -> None:
    tx.run(
        "UPDATE collections SET published_at = NULL, last_member = 0, last_seed = 0 WHERE id = :id",
        id=collection_id,
    )
