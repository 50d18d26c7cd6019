"""Beginning and ending an imported launch.

It is `importing` while its rows go in, and agents pass it by. So the same job may be crawled meanwhile.
"""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from hirsel.shared.archive import warcs
from hirsel.shared.base.errors import Conflict
from hirsel.shared.frontier import login_sites, seeds
from hirsel.shared.frontier.launch import launches, memberships, new_launches
from hirsel.shared.frontier.launch.launches import IMPORTING, Launch
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.rules.job_model import JobSpec, Seed, SeedSettings
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.settings import Settings

HOLD = 30.0  # seconds for which a launch belongs to an import that has gone quiet
_NO_SEED_IS_SENT = 2**62  # Shepherd's checker would look for a crawl of them


def work_folder(settings: Settings, job_id: str) -> Path:
    """Where an import keeps what it has read, until its launch is finished."""
    return settings.dir / "imports" / new_launches.file_name_for(job_id)


def discard_work(settings: Settings, job_id: str) -> None:
    shutil.rmtree(work_folder(settings, job_id), ignore_errors=True)


def unfinished(tx: Tx, job_id: str) -> Launch | None:
    return _find(tx, job_id, "state", IMPORTING)


def made_by(tx: Tx, job_id: str, token: str) -> Launch | None:
    """The launch that the import with this token has begun, if it has."""
    return _find(tx, job_id, "fingerprint", token)


def _find(tx: Tx, job_id: str, column: str, value: str) -> Launch | None:
    sql = f"SELECT id FROM launches WHERE job_id = :job AND {column} = :value"
    found = tx.value(sql, job=job_id, value=value)
    return launches.get(tx, found) if found else None


def require_idle(tx: Tx, job_id: str) -> None:
    if (launch := unfinished(tx, job_id)) and (launch.attended_until or 0) > tx.now:
        raise Conflict(f"Files are being imported into {job_id}. Try again when that has ended.")


def begin(tx: Tx, job_id: str, token: str, started_at: float) -> Launch:
    """Adds a launch, and the job if it is new. An existing job keeps its name, tags and edited settings."""
    memberships.forget_deleted(tx, job_id)
    tx.insert_new("jobs", [{"id": job_id, "name": job_id, "tags": "[]", "created_at": tx.now}])
    settings = SeedSettings()
    if crawl := launches.last_crawl(tx, job_id):  # launches are compared by keys, which these rules make
        rules = seeds.defaults(tx, crawl.id).policy.url_normalization
        settings = replace(settings, policy=replace(settings.policy, url_normalization=rules))
    job = JobSpec(id=job_id, name=new_launches.labels_of(tx, job_id)[0], seeds=(), defaults=settings)
    launch_id = new_launches.create(
        tx,
        job,
        job.name,
        state=IMPORTING,
        imported_at=tx.now,
        fingerprint=token,
        started_at=min(started_at, tx.now),
        attended_until=tx.now + HOLD,
        last_sent_seed=_NO_SEED_IS_SENT,
    )
    return launches.get(tx, launch_id)


def begin_again(tx: Tx, launch_id: int, token: str, started_at: float) -> Launch:
    """Lets a finished import take the records that a damaged file lacked."""
    tx.run(
        """UPDATE launches SET state = :state, fingerprint = :token, started_at = LEAST(started_at, :started),
                  ended_at = NULL, imported_at = :now, attended_until = :until, checkpointed_at = NULL,
                  logged = FALSE WHERE id = :id""",
        id=launch_id,
        state=IMPORTING,
        token=token,
        started=started_at,
        now=tx.now,
        until=tx.now + HOLD,
    )
    return launches.get(tx, launch_id)


def hold(tx: Tx, launch_id: int, seconds: float = HOLD) -> None:
    sql = "UPDATE launches SET attended_until = :until WHERE id = :id AND state = :state"
    if not tx.run(sql, id=launch_id, state=IMPORTING, until=tx.now + seconds):
        raise Conflict("The job was deleted, or another import took over, while this one was stopped.")


def add_warcs(
    tx: Tx, settings: Settings, launch: Launch, sizes: Mapping[str, int], *, needs_mask: bool
) -> None:
    for name, size in sizes.items():
        warc_id = warcs.register(tx, settings, launch.id, launch.folder, name)
        warcs.close(tx, warc_id, size)
        tx.run("UPDATE warcs SET needs_mask = :needs WHERE id = :id", id=warc_id, needs=needs_mask)


def mark_with_login(tx: Tx, launch_id: int) -> bool:
    """Treats all of the launch as captured with a login. False if it was so treated already."""
    if login_sites.EVERY_SITE in login_sites.of_launch(tx, launch_id):
        return False
    login_sites.note(tx, launch_id, [login_sites.EVERY_SITE])
    tx.run("UPDATE warcs SET needs_mask = TRUE WHERE launch_id = :id", id=launch_id)
    change_log.record(tx, launch_id, "import", "A later import said that it was captured with a login.")
    return True


def seed_ids(tx: Tx, launch_id: int, urls: Sequence[str]) -> dict[str, int]:
    """The launch's seeds with these URLs, made where they are missing."""
    sql = "SELECT url, id FROM seeds WHERE launch_id = :id AND url_key IN :keys"
    ids = dict(tx.all(sql, id=launch_id, keys=[seeds.key_for(url) for url in urls]))
    if missing := [url for url in urls if url not in ids]:
        settings = seeds.defaults(tx, launch_id)
        made = seeds.create(tx, launch_id, [Seed(url, url, settings) for url in missing])
        ids |= {url: seed.id for url, seed in zip(missing, made, strict=True)}
    return ids


def finish(tx: Tx, launch_id: int, ended_at: float) -> None:
    tx.run(
        """UPDATE launches SET state = 'finished', attended_until = NULL, ended_at = GREATEST(started_at, :end)
           WHERE id = :id""",
        id=launch_id,
        end=min(ended_at, tx.now),
    )
