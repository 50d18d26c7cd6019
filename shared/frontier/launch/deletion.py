"""Deleting a job. Its WARCs stay indexed and reusable for as long as they stay on disk."""

import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from hirsel.shared.archive import warcs
from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.frontier import crawl_log, origins
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import UNFINISHED
from hirsel.shared.frontier.launch.new_launches import forget_edits
from hirsel.shared.frontier.lease.claims import LEASE_SECONDS
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.warc.files import open_name

_OF_SEEDS = (
    "refusals",
    "refusal_runs",
)
_OF_LAUNCHES = (
    "prunings",
    "pruned_urls",
    "launch_checks",
    "judged_launches",
    "launch_rates",
    "seed_checks",
    "crawl_requests",
    "domain_pages",
    "videos",
    "viewer_parts",
    "tile_spellings",
    "qa_pages",
    "qa_runs",
    "parses",
    "refusal_groups",
    "renders",
    "omissions",
    "templates",
    "families",
    "branches",
    "stopped_pages",
    "blocked_links",
    "changes",
    "domains",
    "hosts",
    "host_counts",
    "urls",
    "url_tallies",  # after urls, whose deletion updates it
    "answer_tallies",
    "origins",
    "cookies",
    "sessions",
    "blocks",
    "inputs",
    "profiles",
    "seeds",
)


class Deleted(Struct):
    removed: list[Path]
    kept: list[Path]
    stored: list[str] = []  # copies in stores, which are never deleted


def delete_job(services: Services, job_id: str, *, with_warcs: bool) -> Deleted:
    with services.db.write() as tx:
        ids = _idle_launches(tx, job_id)
        files = [row for launch_id in ids for row in warcs.of_launch(tx, launch_id)]
        folders = tx.column("SELECT folder FROM launches WHERE id IN :ids", ids=ids)
        paths = {row.id: warcs.locate(services.settings, row) for row in files}
        if with_warcs:
            _check_all_here(services, files, paths)
            withdrawn = tx.column(
                "UPDATE captures SET reusable = FALSE WHERE launch_id IN :ids AND reusable RETURNING id",
                ids=ids,
            )
    doomed: set[int] = set()
    if with_warcs:
        _let_leases_drain(services.db)
    else:
        _finish_logs(services, ids)
    with services.db.write() as tx:
        if with_warcs:
            doomed = set(paths) - _needed(tx, ids)
            _forget_warcs(tx, doomed)
            tx.run("UPDATE captures SET reusable = TRUE WHERE id IN :ids", ids=withdrawn)
        _forget_job(tx, job_id, _idle_launches(tx, job_id))
    removed = [path for warc_id in doomed if (path := paths[warc_id])]
    for path in removed:
        path.unlink(missing_ok=True)
        open_name(path).unlink(missing_ok=True)
    if with_warcs:
        for folder in folders:
            _remove_if_no_warcs(services.settings.dir / folder)
    kept = [path for warc_id, path in paths.items() if path and warc_id not in doomed]
    stored = [copy for row in files if (copy := warcs.stored_at(services.settings, row))]
    return Deleted(removed, kept, stored)


def _idle_launches(tx: Tx, job_id: str) -> list[int]:
    if launches.latest(tx, job_id).state in UNFINISHED:
        raise InputError(f"{job_id} has an unfinished run.", Remedy(Action.CANCEL_FIRST, job=job_id))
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


def _check_all_here(services: Services, files: list[warcs.WarcRow], paths: dict[int, Path | None]) -> None:
    for row in files:
        if not (paths[row.id] or row.store) and row.node != services.settings.node:
            raise HirselError(f"{row.name} is on {row.node}, out of reach from here. Nothing was deleted.")


def _let_leases_drain(db: Database) -> None:
    """Waits for current leases to end: a fetcher may have chosen an original for a revisit not yet committed."""
    with db.read() as tx:
        held = tx.column("SELECT id FROM leases WHERE expires_at > :now", now=tx.now)
    deadline = time.monotonic() + LEASE_SECONDS
    while held and time.monotonic() < deadline:
        time.sleep(0.1)
        with db.read() as tx:
            held = tx.column("SELECT id FROM leases WHERE id IN :ids", ids=held)


def _needed(tx: Tx, launch_ids: list[int]) -> set[int]:
    """The WARCs that hold an original of a revisit which will remain, or what another job took as still fresh."""
    references = tx.all(
        """SELECT DISTINCT r.warc_id AS revisit_in, o.warc_id AS original_in, r.launch_id
           FROM captures o JOIN captures r ON r.original_id = o.id AND r.original_id IS NOT NULL
           WHERE o.launch_id IN :ids
           UNION SELECT r.warc_id, o.warc_id, r.launch_id
           FROM captures o JOIN captures r ON r.fresh_id = o.id AND r.fresh_id IS NOT NULL
           WHERE o.launch_id IN :ids""",
        ids=launch_ids,
    )
    needed = {each.original_in for each in references if each.launch_id not in launch_ids}
    stored = set(
        tx.column("SELECT id FROM warcs WHERE launch_id IN :ids AND store IS NOT NULL", ids=launch_ids)
    )
    needed |= {each.original_in for each in references if each.revisit_in in stored} - stored
    while more := {each.original_in for each in references if each.revisit_in in needed} - needed:
        needed |= more
    return needed


def _forget_warcs(tx: Tx, warc_ids: set[int]) -> None:
    tx.run("DELETE FROM cdx WHERE filename IN (SELECT name FROM warcs WHERE id IN :ids)", ids=warc_ids)
    tx.run("DELETE FROM captures WHERE warc_id IN :ids AND warc_id IS NOT NULL", ids=warc_ids)
    tx.run("DELETE FROM warcs WHERE id IN :ids", ids=warc_ids)


def _forget_job(tx: Tx, job_id: str, ids: list[int]) -> None:
    tokens = tx.column(
        "SELECT DISTINCT token FROM origins WHERE launch_id IN :ids AND state = 'ready'", ids=ids
    )
    lent = tx.column("DELETE FROM leases WHERE launch_id IN :ids RETURNING token", ids=ids)
    tx.each("UPDATE tokens SET lent = lent - 1 WHERE name = :name", [{"name": token} for token in lent])
    for table in _OF_SEEDS:
        tx.run(
            f"DELETE FROM {table} WHERE seed_id IN (SELECT id FROM seeds WHERE launch_id IN :ids)", ids=ids
        )
    for table in _OF_LAUNCHES:
        tx.run(f"DELETE FROM {table} WHERE launch_id IN :ids", ids=ids)
    origins.recount_demand(tx, tokens)
    tx.run("DELETE FROM captures WHERE launch_id IN :ids AND warc_id IS NULL", ids=ids)
    tx.run("UPDATE captures SET to_extract = FALSE WHERE launch_id IN :ids AND to_extract", ids=ids)
    tx.run("DELETE FROM launches WHERE id IN :ids", ids=ids)
    forget_edits(tx, job_id)
    tx.run("DELETE FROM jobs WHERE id = :job", job=job_id)


def _remove_if_no_warcs(folder: Path) -> None:
    if folder.is_dir() and not any(folder.glob("*.warc.gz*")):
        for log in folder.glob("*crawl.log*"):
            log.unlink()
        with suppress(OSError):  # whatever else is there, a person put there
            folder.rmdir()
            folder.parent.rmdir()
