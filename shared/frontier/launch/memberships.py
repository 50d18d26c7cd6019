"""Makes collections, and puts jobs and seeds in them. Nothing here can publish."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256

import msgspec

from hirsel.shared.frontier.seeds import key_for, to_json
from hirsel.shared.rules.dublin_core import Description, first_of, tidied
from hirsel.shared.rules.job_model import JobSpec, Seed
from hirsel.shared.runtime.db.database import Tx

WHOLE_JOB = 0  # in place of a seed's key
LONGEST_ID = 80
# For each table with rows for a job's seeds: its key.
OF_SEEDS = {"collection_members": "id", "seed_descriptions": "job_id, seed_key"}
OF_DELETED_JOB = "job_id = :job AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = :job)"


def id_for(name: str) -> str:
    """An id that can be part of a URL, such as `local-news`. Case, spaces and punctuation make no difference."""
    import regex  # slow to import, as is the next, and most crawls name no collection

    from hirsel.shared.base.names import key_of

    words = "-".join(regex.findall(r"[\p{L}\p{M}\p{N}]+", key_of(name)))
    if 0 < len(words) <= LONGEST_ID:
        return words
    digest = sha256((words or name).encode(errors="replace")).hexdigest()[:8]
    return f"{words[: LONGEST_ID - 9].rstrip('-') or 'collection'}-{digest}"


def id_of(tx: Tx, name: str) -> str | None:
    """The id of the collection that has this id, or else this title."""
    wanted = id_for(name)
    if tx.value("SELECT 1 FROM collections WHERE id = :id", id=wanted):
        return wanted
    for identifier, stored in tx.all("SELECT id, description FROM collections ORDER BY created_at, id"):
        if id_for(first_of(msgspec.json.decode(stored, type=Description), "title", identifier)) == wanted:
            return str(identifier)
    return None


def ensure(tx: Tx, name: str) -> str:
    """The id of the collection with this name, which is made, private, if there is none."""
    if known := id_of(tx, name):
        return known
    row = {"id": id_for(name), "description": to_json(tidied({"title": [name]})), "created_at": tx.now}
    tx.insert_new("collections", [row])
    return id_for(name)


def add(tx: Tx, collection_id: str, job_id: str, seed_keys: Iterable[int] = (WHOLE_JOB,)) -> None:
    rows = [{"collection_id": collection_id, "job_id": job_id, "seed_key": key} for key in set(seed_keys)]
    tx.insert_new("collection_members", rows)


def enrol(tx: Tx, job: JobSpec) -> None:
    """Puts the job and its seeds in the collections that it names. They leave none, even if it names none."""
    for name in job.collections:
        add(tx, ensure(tx, name), job.id)
    enrol_seeds(tx, job.id, job.seeds)


def enrol_seeds(tx: Tx, job_id: str, seeds: Sequence[Seed]) -> None:
    keys: dict[str, list[int]] = defaultdict(list)
    for seed in seeds:
        for name in seed.collections:
            keys[name].append(key_for(seed.url))
    for name, seed_keys in keys.items():
        add(tx, ensure(tx, name), job_id, seed_keys)


def forget_job(tx: Tx, job_id: str) -> None:
    """Its seeds' rows show nothing without the job, and go in batches."""
    tx.run(f"DELETE FROM collection_members WHERE job_id = :job AND seed_key = {WHOLE_JOB}", job=job_id)


def forget_deleted(tx: Tx, job_id: str) -> None:
    """Must be called before a job is made, or it could inherit rows from one whose deletion is under way."""
    for table in OF_SEEDS:
        tx.run(f"DELETE FROM {table} WHERE {OF_DELETED_JOB}", job=job_id)
