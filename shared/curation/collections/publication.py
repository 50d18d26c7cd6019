"""Publishing a collection, and making it private again. Only operators may publish."""

from collections.abc import Hashable

from hirsel.shared.base.words import counted
from hirsel.shared.curation.collections import records, sites
from hirsel.shared.frontier import profiles
from hirsel.shared.frontier.reach_hashes import reach_of
from hirsel.shared.runtime.db.database import Tx


def publish(tx: Tx, collection_id: str) -> None:
    """Publishes all that the collection has now, which includes whatever was waiting."""
    older = tx.all(
        """SELECT p.id, p.settings FROM launches l JOIN profiles p ON p.launch_id = l.id WHERE p.reach IS NULL
           AND l.job_id IN (SELECT job_id FROM collection_members WHERE collection_id = :id)""",
        id=collection_id,
    )
    tx.update(
        "profiles",
        "reach = :reach",
        [{"id": row.id, "reach": reach_of(profiles.settings_in(tx, row.settings))} for row in older],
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


def version_of(tx: Tx, collection_id: str) -> Hashable:
    """It changes whenever the collection's published sites may have."""
    return tuple(
        tx.one(
            """SELECT created_at, last_member, last_seed,
                      (SELECT count(*) FROM collection_members WHERE collection_id = k.id AND id <= k.last_member)
               FROM collections k WHERE id = :id""",
            id=collection_id,
        )
        or ()
    )


def awaited_by(tx: Tx, job_id: str) -> list[str]:
    """The titles of the published collections in which something of the job waits."""
    sql = "SELECT DISTINCT collection_id FROM collection_members WHERE job_id = :job ORDER BY 1"
    ids = [each for each in tx.column(sql, job=job_id) if sites.count_waiting(tx, each, job_id)]
    return [records.get(tx, each).title for each in ids]


def in_words(tx: Tx, collection_id: str) -> str:
    collection = records.get(tx, collection_id)
    if collection.published_at is None:
        return f"{collection.title} is private."
    shown = sites.count_sites(tx, collection.id, published=True)
    waiting = sites.count_waiting(tx, collection.id)
    said = f"{collection.title} is published, with {counted(shown, 'site')}."
    if locked := sites.count_with_login(tx, collection.id):
        said += f" Readers will not see what was captured with a login: {counted(locked, 'site')}."
    return said + f" Waiting for it to be published again: {counted(waiting, 'site')}." * bool(waiting)
