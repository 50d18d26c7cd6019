"""Starting a launch, and giving it seeds."""

import re
import time
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import NamedTuple

import msgspec
from more_itertools import chunked

from hirsel.shared.base.masks import MASK
from hirsel.shared.frontier import blocks, profiles, seed_checks, seeds, sweeps
from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.admit.rereading import send_soon
from hirsel.shared.frontier.launch import launches, memberships, seed_batches
from hirsel.shared.frontier.launch.launches import UNFINISHED, Launch
from hirsel.shared.frontier.launch.stops import WAKE_PAUSED, stop_launch
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.frontier.sweeps import Stage, Sweep
from hirsel.shared.rules import job_model
from hirsel.shared.rules.job_model import JobSettings, JobSpec, SeedSettings
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.rules.setting_differences import SettingsDifference, difference
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import FRONTIER, Database, Tx
from hirsel.shared.runtime.encrypted_settings import encrypted
from hirsel.shared.runtime.secrets import Keyring


class SeedQueueing(Sweep, tag="queue"):
    last_batch: int

    def stages(self) -> Sequence[Stage]:
        return queueing(self.launch_id)


SeedFilter = Callable[[Tx, Sequence[job_model.Seed]], Sequence[job_model.Seed]]


def queueing(launch_id: int, wanted: SeedFilter = lambda tx, given: given) -> list[Stage]:
    """The stages that queue the stored seeds, up to the sweep's `last_batch`."""

    def queue(tx: Tx, batch_ids: list[int]) -> None:
        (batch_id,) = batch_ids
        batch = seed_batches.take(tx, launch_id, batch_id)
        launch = launches.get(tx, launch_id)
        memberships.enrol_seeds(tx, launch.job_id, batch)
        send_soon(tx, add_seeds(tx, launch_id, wanted(tx, batch), is_held=launch.is_starting))

    within = "launch_id = :launch_id AND id <= :last_batch"
    return [Stage("seed_batches", within, queue, is_one_by_one=True), WAKE_PAUSED]


class PreparedJob(NamedTuple):
    """What is slow to work out for a job with many seeds."""

    fingerprint: str
    long_list: seed_batches.PackedList | None


def prepare(tx: Tx, job: JobSpec) -> PreparedJob:
    """Best called in a read transaction."""
    is_long = len(job.seeds) > batches.AT_ONCE
    return PreparedJob(
        fingerprint(job, tx.keyring), seed_batches.pack(tx, job.seeds, job.defaults) if is_long else None
    )


def file_name_for(text: str) -> str:
    """A safe name. Texts that had to be changed get a hash, so that two never share a name."""
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "-", text).strip(".-")[:80]
    return plain if plain == text else f"{plain or 'job'}-{sha256(text.encode()).hexdigest()[:8]}"


def fingerprint(job: JobSpec, keyring: Keyring) -> str:
    """A hash of the job's settings and seeds. Secrets are encrypted first, so it cannot be used to test guesses."""
    defaults = encrypted(keyring, job.defaults)
    digest = sha256(msgspec.json.encode((_sealed(keyring, job.settings), defaults)))
    written: dict[int, bytes] = {}
    for seed in job.seeds:
        digest.update(seed_batches.storable_url(keyring, seed.url).encode())
        if seed.settings is not job.defaults:
            if id(seed.settings) not in written:
                written[id(seed.settings)] = msgspec.json.encode(
                    difference(defaults, encrypted(keyring, seed.settings))
                )
            digest.update(written[id(seed.settings)])
    return f"{_model_mark()}:{digest.hexdigest()}"


def _sealed(keyring: Keyring, settings: JobSettings) -> JobSettings:
    if (notify := settings.notify) and notify.webhook and notify.webhook != MASK:
        return settings.with_notify(msgspec.structs.replace(notify, webhook=keyring.encrypt(notify.webhook)))
    return settings


def is_comparable(stored_fingerprint: str) -> bool:
    """False if it was made by a release with other job keys or defaults, in which every job had another hash."""
    return stored_fingerprint.startswith(_model_mark())


def _model_mark() -> str:
    return sha256(msgspec.json.encode((JobSettings(), SeedSettings(), SettingsDifference()))).hexdigest()[:12]


def start_or_join(
    tx: Tx,
    job: JobSpec,
    name: str | None = None,
    *,
    keep_blocks: bool = False,
    prepared: PreparedJob | None = None,
) -> tuple[Launch, bool]:
    """The job's unfinished launch, else a new one, and whether it is new.

    Only the first batch of seeds is queued. The others are stored, and queued from the launch's backlog.
    """
    last = launches.last_crawl(tx, job.id)
    if not last:
        memberships.forget_deleted(tx, job.id)
    is_long = len(job.seeds) > batches.AT_ONCE
    memberships.enrol(tx, msgspec.structs.replace(job, seeds=()) if is_long else job)
    if last and last.state in UNFINISHED:
        return last, False
    prepared = prepared or prepare(tx, job)
    if last or launches.find_latest(tx, job.id):
        forget_edits(tx, job.id)
        if job.name == job.id and not job.tags:  # it gives no labels, so those of the job stay
            kept_name, tags = labels_of(tx, job.id)
            job = msgspec.structs.replace(job, name=kept_name, tags=tags)
    tx.run(
        """INSERT INTO jobs (id, name, tags, created_at) VALUES (:id, :name, :tags, :now)
           ON CONFLICT (id) DO UPDATE SET name = excluded.name, tags = excluded.tags""",
        id=job.id,
        name=job.name,
        tags=to_json(job.tags),
        now=tx.now,
    )
    launch_id = create(tx, job, name or job.name, fingerprint=prepared.fingerprint)
    if last:
        branches.forget_families(tx, last.id, launch_id)
    for block in blocks.listed(tx, last.id) if last and keep_blocks else ():
        if block.launch_id:
            blocks.add(tx, launch_id, block.rule, block.reason)
    if prepared.long_list:
        batch_ids = seed_batches.store(tx, launch_id, prepared.long_list)
        sweep = SeedQueueing(launch_id=launch_id, last_batch=batch_ids[-1])
        sweeps.begin(tx, sweep)
        sweep.stages()[0].apply(tx, sweep, batch_ids[:1])  # so that no report finds it without seeds
    else:
        add_seeds(tx, launch_id, job.seeds)
    if job.settings.has_expired(tx.now):
        stop_launch(tx, launch_id, "expires")
    seed_checks.expect(tx, launch_id)
    tx.ring(FRONTIER)
    return launches.get(tx, launch_id), True


def add_seeds(tx: Tx, launch_id: int, given: Sequence[job_model.Seed], *, is_held: bool = False) -> list[int]:
    """Adds and queues a batch. Returns the captures to extract again, for seeds whose pages are already fetched."""
    if not given:
        return []
    stored = seeds.create(tx, launch_id, given)
    candidates = [Candidate.of(seed, seed.url, LinkPath()) for seed in stored]
    return admit(tx, launch_id, candidates, is_held=is_held).to_extract


def enrol_long_list(db: Database, job: JobSpec) -> None:
    """For a command that has joined a launch, since its list may name collections that the first one did not."""
    if len(job.seeds) > batches.AT_ONCE:
        for batch in chunked((seed for seed in job.seeds if seed.collections), batches.AT_ONCE):
            with batches.write(db) as tx:
                memberships.enrol_seeds(tx, job.id, batch)


def labels_of(tx: Tx, job_id: str) -> tuple[str, tuple[str, ...]]:
    """The job's name and tags."""
    name, tags = tx.one("SELECT name, tags FROM jobs WHERE id = :id", id=job_id)
    return name, msgspec.json.decode(tags, type=tuple[str, ...])


def relabel(tx: Tx, latest: Launch, name: str | None, tags: Sequence[str] | None) -> None:
    """Changes the job's name or tags, unless None. The next launch from a file restores the file's."""
    if name:
        tx.run("UPDATE jobs SET name = :name WHERE id = :id", id=latest.job_id, name=name)
        tx.run("UPDATE launches SET name = :name WHERE id = :id", id=latest.id, name=name)
    if tags is not None:
        tx.run("UPDATE jobs SET tags = :tags WHERE id = :id", id=latest.job_id, tags=to_json(tags))


def forget_edits(tx: Tx, job_id: str) -> None:
    """Edits to a job's settings are relative to its latest launch, and end with it."""
    tx.run("DELETE FROM saved WHERE kind = 'job' AND key = :job", job=job_id)


def add_inputs(tx: Tx, launch_id: int, inputs: dict[str, bytes]) -> None:
    tx.each(
        "INSERT INTO inputs (launch_id, name, content) VALUES (:launch, :name, :content)",
        [{"launch": launch_id, "name": name, "content": content} for name, content in inputs.items()],
    )


def inputs_of(tx: Tx, launch_id: int) -> dict[str, bytes]:
    """The launch's copies of the files that it was made from, by name."""
    rows = tx.all("SELECT name, content FROM inputs WHERE launch_id = :id ORDER BY name", id=launch_id)
    return {row.name: bytes(row.content) for row in rows}


def create(tx: Tx, job: JobSpec, name: str, fingerprint: str, **columns: object) -> int:
    """Adds the job's next launch, with no seeds. `columns` replace those of a crawl that starts now."""
    duration, number = job.settings.job_limits.max_duration, launches.next_number(tx, job.id)
    # With the time in it, a job that is deleted and made again never writes among the WARCs that it kept.
    folder = (
        f"jobs/{file_name_for(job.id)}/{number:04}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(tx.now))}"
    )
    row = {
        "job_id": job.id,
        "number": number,
        "name": name,
        "folder": folder,
        "state": "running",
        "settings": to_json(_sealed(tx.keyring, job.settings)),
        "metadata": to_json(job.metadata),
        "fingerprint": fingerprint,
        "started_at": tx.now,
        "deadline": tx.now + duration if duration else None,
    }
    (launch_id,) = tx.insert("launches", [row | columns])
    profiles.begin(tx, launch_id, seeds.widened(job.defaults, job.settings.domains))
    add_inputs(tx, launch_id, job.inputs)
    if job.settings.notify:
        tx.insert_new("owed_notices", [{"launch_id": launch_id}])
    return launch_id
