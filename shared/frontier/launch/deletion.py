"""Deleting a job. Its WARCs stay indexed and reusable, unless they are deleted with it."""

from contextlib import suppress
from math import inf
from pathlib import Path

from msgspec import Struct

from hirsel.shared.archive import warcs
from hirsel.shared.base.errors import HirselError, InputError, NotFound
from hirsel.shared.base.problems import shown
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.stored_text import storable
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import crawl_log
from hirsel.shared.frontier.imported import import_launches
from hirsel.shared.frontier.launch import backlog, deleted_launches, launches, memberships, warc_removal
from hirsel.shared.frontier.launch.launches import UNFINISHED
from hirsel.shared.frontier.launch.new_launches import file_name_for, forget_edits
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.secrets import WrongKey
from hirsel.shared.runtime.services import Services


class Deleted(Struct):
    removed: list[Path]
    kept: list[Path]
    stored: list[str] = []  # copies in stores, which are never deleted

    def in_words(self) -> str:
        """What became of the captures, if they were to be deleted."""
        said = f"Its captures have left replay; {counted(len(self.removed), 'WARC')} deleted."
        if self.kept:
            said += f" {counted(len(self.kept), 'WARC')} will go when no other job's pages depend on it."
        return said + (" Copies in the permanent store are never deleted." if self.stored else "")


def delete_job(services: Services, job_id: str, *, with_warcs: bool, seconds: float = inf) -> Deleted:
    """With `with_warcs`, it may be a job that has been deleted already and has left its WARCs.

    The rate-limiter removes whatever rows are left after `seconds`.
    """
    with services.db.read() as tx:
        is_gone = not tx.value("SELECT 1 FROM jobs WHERE id = :job", job=storable(job_id))
        is_left = with_warcs and is_gone and file_name_for(job_id) in warc_removal.left_by_deleted_jobs(tx)
    if is_left:
        return delete_what_was_left(services, file_name_for(job_id))
    with services.db.read() as tx:
        ids = _idle_launches(tx, job_id)
        files = [row for launch_id in ids for row in warcs.of_launch(tx, launch_id)]
        folders = tx.column("SELECT folder FROM launches WHERE id IN :ids", ids=ids)
    for launch_id in ids:  # a cancelled launch may still have queues, which would have to go all at once
        with suppress(WrongKey):  # for seeds that it has yet to add
            backlog.work_off(services.db, launch_id)
    if with_warcs:
        warc_removal.stop_reuse(services, files)
    else:
        _finish_logs(services, ids)
    with services.db.write() as tx:
        ids = _idle_launches(tx, job_id)
        _forget_job(tx, job_id)
        removal = deleted_launches.delete(tx, job_id, ids)
        if with_warcs:
            warc_removal.withdraw(tx, files)
    import_launches.discard_work(services.settings, job_id)
    if not batches.take_steps(removal.steps(services.db), seconds):
        services.db.apply(deleted_launches.hand_over, ids)
    deleted = _remove_files(services, files)
    for folder in folders if with_warcs else ():
        warc_removal.remove_if_no_warcs(services.settings.dir / folder)
    return deleted


def delete_what_was_left(services: Services, name: str) -> Deleted:
    """Deletes the captures of a job that was deleted without them. `name` is that of its folder."""
    with services.db.read() as tx:
        if not (files := warc_removal.left_by_deleted_jobs(tx).get(name)):
            raise NotFound(f"No deleted job called {shown(name)} has left any captures.")
    warc_removal.stop_reuse(services, files)
    with services.db.write() as tx:
        warc_removal.withdraw(tx, files)
    return _remove_files(services, files)


def _remove_files(services: Services, files: list[warcs.WarcRow]) -> Deleted:
    """Also removes files of jobs deleted earlier, which only this one still needed."""
    removed = warc_removal.remove_unneeded(services)
    kept = [path for row in files if (path := warcs.locate(services.settings, row))]
    stored = [copy for row in files if (copy := warcs.stored_at(services.settings, row))]
    return Deleted(removed, kept, stored)


def _idle_launches(tx: Tx, job_id: str) -> list[int]:
    if launches.latest(tx, job_id).state in UNFINISHED:
        raise InputError(f"{job_id} has an unfinished run.", Remedy(Action.CANCEL_FIRST, job=job_id))
    import_launches.require_idle(tx, job_id)
    ids = tx.column("SELECT id FROM launches WHERE job_id = :job", job=job_id)
    if tx.value("SELECT 1 FROM leases WHERE launch_id IN :ids AND expires_at > :now", ids=ids, now=tx.now):
        raise HirselError(f"Fetchers are still finishing with {job_id}. Try again in a few seconds.")
    # Only packaging needs the job's rows. A package does not block deletion if it was packaged,
    # and has since been sent back and stopped by the loss of a stored file.
    sql = """SELECT name FROM packages p WHERE launch_id IN :ids AND stage IN ('checkpoint', 'packaging')
             AND (stopped IS NULL OR NOT EXISTS
                  (SELECT 1 FROM package_files WHERE package_id = p.id AND kind = 'manifest' AND stored))"""
    if package := tx.value(sql, ids=ids):
        raise HirselError(f"{package} is still to be packaged.", Remedy(Action.PRESERVE_FIRST, job=job_id))
    return ids


def _finish_logs(services: Services, launch_ids: list[int]) -> None:
    """Brings the crawl logs up to date before their rows are deleted."""
    with services.db.read() as tx:
        sql = "SELECT id FROM launches WHERE id IN :ids AND NOT logged"
        behind = launches.load(tx, tx.column(sql, ids=launch_ids))
    for launch in behind.values():
        crawl_log.catch_up(services, launch)


def _forget_job(tx: Tx, job_id: str) -> None:
    forget_edits(tx, job_id)
    tx.run("DELETE FROM alerts WHERE job_id = :job", job=job_id)
    memberships.forget_job(tx, job_id)
    tx.run("DELETE FROM jobs WHERE id = :job", job=job_id)
