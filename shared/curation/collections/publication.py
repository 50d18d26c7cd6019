"""Publishing a collection, and making it private again. Only operators may publish."""

from hirsel.shared.base.words import counted
from hirsel.shared.curation.collections import records, sites
from hirsel.shared.curation.collections.membership import IS_PUBLISHED, member_seeds
from hirsel.shared.frontier.seeds import reach_of
from hirsel.shared.runtime.db.database import Tx


def publish(tx: Tx, collection_id: str) -> None:
    """Publishes all that the collection has now, which includes whatever was waiting."""
    older = tx.all(
        """SELECT p.id, p.settings FROM launches l JOIN profiles p ON p.launch_id = l.id WHERE p.reach IS NULL
           AND l.job_id IN (SELECT job_id FROM collection_members WHERE collection_id = :id)""",
        id=collection_id,
    )
    tx.update(
        "profiles", "reach = :reach", [{"id": row.id, "reach": reach_of(row.settings)} for row in older]
    )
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


def awaited_by(tx: Tx, job_id: str) -> list[str]:
    """The titles of the published collections in which something of the job waits."""
    waits = f"m.job_id = :job AND k.published_at IS NOT NULL AND NOT ({IS_PUBLISHED})"
    members = member_seeds("k.id", one_collection=False, published=False, also=waits)
    ids = tx.column(f"SELECT DISTINCT id FROM ({members}) AS members ORDER BY 1", job=job_id)
    return [records.get(tx, each).title for each in ids]


def in_words(tx: Tx, collection_id: str) -> str:
    collection = records.get(tx, collection_id)
    if collection.published_at is None:
        return f"{collection.title} is private."
    shown = sites.count_sites(tx, collection.id, published=True).sites
    waiting = sites.count_sites(tx, collection.id, published=False).waiting
    said = f"{collection.title} is published, with {counted(shown, 'site')}."
    if locked := sites.count_with_login(tx, collection.id):
        said += f" Readers will not see what was captured with a login: {counted(locked, 'site')}."
    return said + f" Waiting for it to be published again: {counted(waiting, 'site')}." * bool(waiting)
