"""A collection with its figures, for staff, and the description of what a package or an export holds."""

from collections.abc import Collection, Iterable

import msgspec
from msgspec import Struct

from hirsel.shared.curation.collections import records, sites
from hirsel.shared.curation.collections.membership import member_seeds
from hirsel.shared.curation.collections.records import CollectionRecord
from hirsel.shared.frontier.launch.memberships import WHOLE_JOB
from hirsel.shared.rules.dublin_core import (
    DescribedContent,
    DescribedPart,
    Description,
    description_in,
    first_of,
    tidied,
)
from hirsel.shared.runtime.db.database import Tx

MOST_SITES_DESCRIBED = 10_000


class CollectionSummary(Struct, frozen=True):
    id: str
    title: str
    description: Description
    published: bool
    jobs: list[str]  # those that are members as a whole
    sites: int
    waiting: int  # sites with something that joined after it was last published


def summary_of(tx: Tx, collection: CollectionRecord) -> CollectionSummary:
    jobs = tx.column(
        f"SELECT job_id FROM collection_members WHERE collection_id = :id AND seed_key = {WHOLE_JOB} ORDER BY 1",
        id=collection.id,
    )
    is_published = collection.published_at is not None
    return CollectionSummary(
        collection.id,
        collection.title,
        collection.description,
        is_published,
        jobs,
        sites.count_sites(tx, collection.id, published=False),
        sites.count_waiting(tx, collection.id),
    )


def newest_additions(tx: Tx, collection_id: str) -> tuple[int, int]:
    """The ids of its newest member and seed, which change whenever publishing would make more public."""
    members = member_seeds("m.id AS member, ms.id AS seed", one_collection=True, published=False)
    sql = f"SELECT max(member) AS member, max(seed) AS seed FROM ({members}) AS members"
    member, seed = tx.one(sql, collection=collection_id)
    return member or 0, seed or 0


def of_job(tx: Tx, job_id: str) -> list[CollectionRecord]:
    """The collections that hold the job, or some of its seeds."""
    ids = set(
        tx.column("SELECT DISTINCT collection_id FROM collection_members WHERE job_id = :job", job=job_id)
    )
    return [each for each in records.listed(tx) if each.id in ids]


def described_content(
    tx: Tx, launch_ids: Collection[int], title: str, collection_id: str | None = None
) -> DescribedContent:
    """Describes some launches, or the part of them that is in one collection. `title` is used if they have none."""
    members = member_seeds(
        "k.id AS collection_id, ms.id AS seed_id",
        one_collection=collection_id is not None,
        published=False,
        also="ml.id IN :launches",
    )
    values = {"launches": launch_ids, "collection": collection_id}
    named = set(tx.column(f"SELECT DISTINCT collection_id FROM ({members}) AS members", **values))
    collections = [
        DescribedPart(each.id, each.description) for each in records.listed(tx) if each.id in named
    ]
    whole = collections[0].description if collection_id and collections else _of_jobs(tx, launch_ids)
    if collection_id is None:
        titles = [first_of(each.description, "title") for each in collections]
        whole = whole | {"relation": [*whole.get("relation", ()), *titles]}
    seeds = tx.all(
        f"""SELECT s.url, max(s.id) AS id FROM seeds s JOIN launches l ON l.id = s.launch_id
            WHERE l.id IN :launches
              {f"AND s.id IN (SELECT seed_id FROM ({members}) AS members)" if collection_id else ""}
              AND (s.metadata <> l.metadata OR EXISTS
                   (SELECT 1 FROM seed_descriptions d WHERE d.job_id = l.job_id AND d.seed_key = s.url_key))
            GROUP BY l.job_id, s.url ORDER BY s.url, 2 LIMIT {MOST_SITES_DESCRIBED + 1}""",
        **values,
    )
    kept = seeds[:MOST_SITES_DESCRIBED]
    described = sites.descriptions_of(tx, [seed.id for seed in kept])
    return DescribedContent(
        tidied({"title": [title], **whole}),
        collections,
        _distinct(DescribedPart(seed.url, described[seed.id]) for seed in kept if described[seed.id]),
        is_cut=len(seeds) > len(kept),
    )


def _of_jobs(tx: Tx, launch_ids: Collection[int]) -> Description:
    """What a job's own metadata says, if the launches are of one job."""
    rows = tx.all("SELECT job_id, metadata FROM launches WHERE id IN :ids ORDER BY id", ids=launch_ids)
    return (
        description_in(msgspec.json.decode(rows[-1].metadata))
        if len({row.job_id for row in rows}) == 1
        else {}
    )


def _distinct(parts: Iterable[DescribedPart]) -> list[DescribedPart]:
    return list({msgspec.json.encode(part): part for part in parts}.values())
