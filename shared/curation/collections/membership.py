"""SQL for the seeds and captures that belong to a collection, and for those that are published.

A member is a whole job, or one seed of a job, in all of the job's launches. Publishing covers the members and seeds
that a collection has at that moment, and their later crawls. Whatever else arrives waits for the next publishing:
a new member, a new seed of a member job, a crawl with another scope, or an imported launch. So no file and no import
makes anything public.

Being published does not make a capture public: access rules and logins count too.
"""

from hirsel.shared.frontier.launch.memberships import WHOLE_JOB
from hirsel.shared.runtime.db.database import Tx

# Conditions on a collection `k`, its member `m`, and that member's launch `ml` and seed `ms`. Every published site
# has a seed that meets the first.
WAS_PUBLISHED = "m.id <= k.last_member AND ms.id <= k.last_seed"
IS_PUBLISHED = """m.id <= k.last_member AND (ms.id <= k.last_seed OR ml.imported_at IS NULL AND EXISTS (
    SELECT 1 FROM launches el JOIN seeds es ON es.launch_id = el.id AND es.url_key = ms.url_key
    JOIN profiles ep ON ep.id = es.profile_id JOIN profiles mp ON mp.id = ms.profile_id AND mp.reach = ep.reach
    WHERE el.job_id = ml.job_id AND el.imported_at IS NULL AND es.id <= k.last_seed))"""


def capture_is_published(capture: str = "c") -> str:
    """A condition on a row of `captures` with that alias: it is published, in any collection."""
    return _of_capture(capture, IS_PUBLISHED)


def capture_is_in(capture: str = "c", *, published: bool) -> str:
    """A condition on a row of `captures`: it belongs to the collection whose id is the parameter `:collection`."""
    return _of_capture(capture, _wanted(one_collection=True, published=published))


def member_seeds(columns: str, *, one_collection: bool, published: bool, also: str = "TRUE") -> str:
    """A query with a row for each launch's seed and each member that brings it in. It may use `:collection`."""
    select = f"""SELECT {columns} FROM collections k JOIN collection_members m ON m.collection_id = k.id
                 JOIN launches ml ON ml.job_id = m.job_id JOIN seeds ms ON ms.launch_id = ml.id
                 WHERE {_wanted(one_collection=one_collection, published=published)} AND {also}"""
    # Two halves, because an OR would keep the second from using the index of seeds.
    return f"{select} AND m.seed_key = {WHOLE_JOB} UNION ALL {select} AND ms.url_key = m.seed_key"


def seed_ids(tx: Tx, collection_id: str | None = None, *, published: bool) -> set[int]:
    """The ids in `seeds`, over all launches, of one collection or of all."""
    sql = member_seeds("ms.id", one_collection=collection_id is not None, published=published)
    return set(tx.column(sql, collection=collection_id))


def _wanted(*, one_collection: bool, published: bool) -> str:
    which = "k.id = :collection" if one_collection else "TRUE"
    return f"{which} AND {IS_PUBLISHED}" if published else which


def _of_capture(capture: str, wanted: str) -> str:
    """A capture belongs to the seed that it was fetched for, and to any other that reached its URL."""
    joins = f"""JOIN launches ml ON ml.id = ms.launch_id
                JOIN collection_members m ON m.job_id = ml.job_id AND m.seed_key IN ({WHOLE_JOB}, ms.url_key)
                JOIN collections k ON k.id = m.collection_id"""
    return f"""(EXISTS (SELECT 1 FROM seeds ms {joins} WHERE ms.id = {capture}.seed_id AND {wanted})
                OR EXISTS (SELECT 1 FROM shared_urls su JOIN seeds ms ON ms.id = su.seed_id {joins}
                           WHERE su.url_id = {capture}.url_id AND {wanted}))"""
