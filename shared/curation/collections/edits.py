"""What curators change: collections, their members, and descriptions. None of it makes a capture public."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from hirsel.shared.base.errors import Conflict, InputError, NotFound
from hirsel.shared.base.problems import shown
from hirsel.shared.base.words import counted
from hirsel.shared.curation.collections import records
from hirsel.shared.curation.collections.records import CollectionRecord
from hirsel.shared.frontier.launch import launches, memberships
from hirsel.shared.frontier.launch.memberships import WHOLE_JOB
from hirsel.shared.frontier.launch.new_launches import labels_of
from hirsel.shared.frontier.seeds import key_for, to_json
from hirsel.shared.rules.dublin_core import (
    ELEMENTS,
    LONGEST_VALUE,
    MOST_VALUES,
    Description,
    description_in,
    first_of,
    tidied,
)
from hirsel.shared.rules.job_model import Seed
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.web.urls import split

MOST_SEEDS_AT_ONCE = 20_000


class CrawledSeed(NamedTuple):
    """A seed of a job, as its latest launch has it."""

    job_id: str
    key: int
    id: int


def create(tx: Tx, description: Description) -> CollectionRecord:
    description = _checked(description)
    identifier = memberships.ensure(tx, _free_title(tx, description, None))
    return describe(tx, records.get(tx, identifier), description)


def describe(tx: Tx, collection: CollectionRecord, changes: Description) -> CollectionRecord:
    """Replaces the elements that are given. An empty list clears one."""
    description = _checked(collection.description | changes)
    _free_title(tx, description, collection.id)
    tx.run(
        "UPDATE collections SET description = :new WHERE id = :id", id=collection.id, new=to_json(description)
    )
    return records.get(tx, collection.id)


def delete(db: Database, name: str) -> str:
    """Its members go first, in batches, so a deletion that is cut short can be asked for again."""
    is_private = "(SELECT published_at FROM collections WHERE id = :id) IS NULL"
    members = f"collection_id = :id AND {is_private}"
    batches.delete_all(db, "collection_members", "id", members, id=db.query(records.get, name).id)
    with db.write() as tx:
        collection = records.get(tx, name)
        if collection.published_at is not None:
            raise Conflict(f"{collection.title} is published. Make it private first.")
        tx.run("DELETE FROM collection_members WHERE collection_id = :id", id=collection.id)  # any new since
        tx.run("DELETE FROM collections WHERE id = :id", id=collection.id)
    return f"Deleted {collection.title}. Its jobs and their captures are kept."


def add_job(tx: Tx, collection: CollectionRecord, job_id: str) -> str:
    memberships.add(tx, collection.id, launches.latest(tx, job_id).job_id)
    return f"The job “{labels_of(tx, job_id)[0]}” is in {collection.title}, with all of its runs.{_waits(collection)}"


def add_seeds(tx: Tx, collection: CollectionRecord, given: Sequence[Seed], job_id: str | None = None) -> str:
    """Adds seeds that have been crawled, in one job or in any. What their metadata says describes them."""
    if len(given) > MOST_SEEDS_AT_ONCE:
        raise InputError(f"Add up to {MOST_SEEDS_AT_ONCE:,} seeds at a time, or add their whole job.")
    unknown = []
    for seed in given:
        found = crawled_seeds(tx, seed.url, job_id)
        unknown += [] if found else [seed.url]
        for each in found:
            memberships.add(tx, collection.id, each.job_id, [each.key])
            if description := description_in(seed.metadata):
                describe_seed(tx, each, description)
    if len(unknown) == len(given):
        raise _no_seed(unknown[0], job_id)
    said = f"{collection.title} has {counted(len(given) - len(unknown), 'seed')} of those given."
    if unknown:
        said += f" Left out {len(unknown):,} that no run has had as a seed, such as {shown(unknown[0])}."
    return said + _waits(collection)


def remove_job(db: Database, name: str, job_id: str) -> str:
    """Takes out the job, and any of its seeds that had joined by themselves."""
    members = "collection_id = :id AND job_id = :job"
    with db.read() as tx:
        collection = records.get(tx, name)
        is_there = (
            f"SELECT 1 FROM collection_members WHERE {members} AND job_id IN (SELECT id FROM jobs) LIMIT 1"
        )
        if not tx.value(is_there, id=collection.id, job=job_id):
            raise NotFound(f"Nothing of the job {shown(job_id)} is in {collection.title}.")
        said = f"The job “{labels_of(tx, job_id)[0]}” has left {collection.title}."
    batches.delete_all(db, "collection_members", "id", members, durable=True, id=collection.id, job=job_id)
    return said


def remove_seed(tx: Tx, collection: CollectionRecord, url: str, job_id: str | None = None) -> str:
    removed = 0
    for seed in require_seeds(tx, url, job_id):
        member = "collection_members WHERE collection_id = :id AND job_id = :job AND seed_key = :key"
        if tx.value(f"SELECT 1 FROM {member}", id=collection.id, job=seed.job_id, key=WHOLE_JOB):
            raise Conflict(
                f"That seed is in {collection.title} with the whole of the job {seed.job_id}."
                " Remove the job, and add the seeds that should stay."
            )
        removed += tx.run(f"DELETE FROM {member}", id=collection.id, job=seed.job_id, key=seed.key)
    if not removed:
        raise NotFound(f"{shown(url)} is not in {collection.title}.")
    return f"{url} has left {collection.title}."


def describe_seed(tx: Tx, seed: CrawledSeed, changes: Description) -> None:
    """Replaces the elements that are given, for all of the job's launches.

    Only what differs from the seed's metadata is stored, so the other elements still follow its seed list.
    """
    row = tx.one(
        """SELECT s.metadata, l.metadata AS inherited, d.description AS edited
           FROM seeds s JOIN launches l ON l.id = s.launch_id
           LEFT JOIN seed_descriptions d ON d.job_id = l.job_id AND d.seed_key = s.url_key WHERE s.id = :id""",
        id=seed.id,
    )
    decode, new = msgspec.json.decode, _checked(changes)
    listed = description_in(decode(row.metadata or "{}"), decode(row.inherited))
    edited = decode(row.edited or "{}", type=Description) | {each: new.get(each, []) for each in changes}
    kept = {element: values for element, values in edited.items() if values != listed.get(element, [])}
    tx.insert_new(
        "seed_descriptions",
        [{"job_id": seed.job_id, "seed_key": seed.key, "description": to_json(kept)}],
        "(job_id, seed_key) DO UPDATE SET description = excluded.description",
    )


def crawled_seeds(tx: Tx, url: str, job_id: str | None = None) -> list[CrawledSeed]:
    sql = f"""SELECT l.job_id, s.url_key AS key, max(s.id) AS id
              FROM launches l JOIN seeds s ON s.launch_id = l.id
              WHERE {"l.job_id = :job" if job_id else "TRUE"} AND {{}} GROUP BY 1, 2 ORDER BY 1"""
    found = tx.rows(CrawledSeed, sql.format("s.url_key = :key"), job=job_id, key=key_for(url))
    if not found and job_id and not split(url).userinfo:  # a seed's key includes its user name, if it has one
        found = tx.rows(
            CrawledSeed, sql.format("s.userinfo IS NOT NULL AND s.url = :url"), job=job_id, url=url
        )
    return found


def require_seeds(tx: Tx, url: str, job_id: str | None = None) -> list[CrawledSeed]:
    if not (found := crawled_seeds(tx, url, job_id)):
        raise _no_seed(url, job_id)
    return found


def _no_seed(url: str, job_id: str | None) -> NotFound:
    where = f"the job {shown(job_id)}" if job_id else "any job"
    return NotFound(f"{shown(url)} is not a seed of {where}. Give it as it was crawled, with its scheme.")


def _waits(collection: CollectionRecord) -> str:
    is_published = collection.published_at is not None
    return " What is new stays private until an operator publishes the collection again." * is_published


def _free_title(tx: Tx, description: Description, own_id: str | None) -> str:
    """Job files name collections by their titles, so two cannot share one."""
    if not (title := first_of(description, "title")):
        raise InputError("A collection needs a title.")
    if memberships.id_of(tx, title) not in (None, own_id):
        raise Conflict(f"Another collection is called {shown(title)}, or once was. Choose another title.")
    return title


def _checked(description: Description) -> Description:
    """What a person typed is refused if it is too much, where a seed's metadata would be cut."""
    if excess := next(_excesses(description), None):
        raise InputError(excess)
    return tidied(description)


def _excesses(description: Description) -> Iterator[str]:
    for element in ELEMENTS:
        values = description.get(element, [])
        if len(values) > MOST_VALUES:
            yield f"There may be up to {MOST_VALUES} values of {element}."
        if any(len(value) > LONGEST_VALUE for value in values):
            yield f"A value of {element} may have up to {LONGEST_VALUE:,} characters."
