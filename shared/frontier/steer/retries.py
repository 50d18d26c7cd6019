"""Trying failures again, with a clean slate for their hosts."""

from collections import Counter
from collections.abc import Collection

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import login_sessions, origins
from hirsel.shared.frontier.admit.admission import find
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.record.walls import IS_CHALLENGE
from hirsel.shared.frontier.steer.changes import Effect, seeds_named
from hirsel.shared.frontier.steer.restarts import (
    all_seeds,
    refund,
    restart,
    reweigh_launch,
    rewind_idle_clocks,
    still_stopped,
)
from hirsel.shared.frontier.urls import RETRIES_USED_UP, ROBOTS_UNREACHABLE, UrlRow, urls_where
from hirsel.shared.rules.causes import LOGIN_LOST, WALL
from hirsel.shared.rules.login_urls import site_key
from hirsel.shared.rules.order import ROBOTS_TIER
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http.failure import GUARDED, ILLEGAL_REQUEST

# A page that is not there, or a file that is too large, would only answer the same.
_IS_FAILURE = f"""(state = 'failed' OR state = 'fetched' AND (
    status >= 500 OR status IN (401, 403, 407, 408, 429, 451) OR {IS_CHALLENGE}
    OR EXISTS (SELECT 1 FROM captures WHERE id = urls.capture_id AND truncated <> 'length')))"""
_IS_ERROR = f"(state = 'fetched' AND status >= 400 OR {_IS_FAILURE})"
_MAY_BE_ASKED = f"COALESCE(status, 0) NOT IN ({GUARDED}, {ILLEGAL_REQUEST})"
# A link that a pattern could not decide may be one that a block is there to keep out.
_RETRIABLE = f"tier <> {ROBOTS_TIER} AND COALESCE(cause, '') <> 'slow_pattern'"


def has_failures(tx: Tx, launch_id: int) -> bool:
    """Whether retrying the launch's failures could fetch anything."""
    sessions = login_sessions.of_launch(tx, launch_id).values()
    return any(map(login_sessions.has_failed, sessions)) or bool(seeds_to_retry(tx, all_seeds(tx, launch_id)))


def seeds_to_retry(tx: Tx, seed_ids: Collection[int]) -> set[int]:
    """Those of the seeds that have a URL which another try could fetch."""
    urls = f"SELECT 1 FROM urls WHERE {_RETRIABLE} AND {_MAY_BE_ASKED}"
    sql = f"""SELECT id FROM seeds s WHERE id IN :ids AND (
                  EXISTS ({urls} AND id = s.front_id AND {_IS_ERROR})
                  OR EXISTS ({urls} AND seed_id = s.id AND {_IS_FAILURE}))"""
    return set(tx.column(sql, ids=seed_ids))


def urls_to_retry(tx: Tx, url_ids: Collection[int]) -> set[int]:
    """Those of the URLs that have not been fetched or queued again since their error."""
    which = f"{_RETRIABLE} AND id IN :ids AND {_IS_ERROR} AND {_MAY_BE_ASKED}"
    return {url.id for url in urls_where(tx, which, ids=url_ids)}


def retry_failures(tx: Tx, launch: Launch, seed_url: str | None = None) -> Effect:
    """Requeues the failures of one seed, or of all. A seed stopped by a wall or a lost login is restarted."""
    ids = seeds_named(tx, launch, seed_url) if seed_url else all_seeds(tx, launch.id)
    fronts = tx.column("SELECT front_id FROM seeds WHERE id IN :ids AND front_id IS NOT NULL", ids=ids)
    failures = {
        *urls_where(tx, f"{_RETRIABLE} AND seed_id IN :ids AND {_IS_FAILURE}", ids=ids),
        # Any error in a seed itself fails the whole seed.
        *urls_where(tx, f"{_RETRIABLE} AND id IN :ids AND {_IS_ERROR}", ids=fronts),
    }
    urls = dict(tx.all("SELECT id, url FROM seeds WHERE id IN :ids", ids=ids))
    if sites := login_sessions.try_again(tx, launch.id, set(map(site_key, urls.values())), urls):
        # The seed's own page is where a login begins.
        locked_out = [number for number, url in urls.items() if site_key(url) in sites]
        failures |= {
            *urls_where(
                tx, f"{_RETRIABLE} AND seed_id IN :ids AND path = '' AND state = 'fetched'", ids=locked_out
            )
        }
        restart(tx, launch, locked_out, lifted=[LOGIN_LOST])
    if not (failures or sites):
        raise InputError(f"Nothing has failed in {seed_url or launch.job_id}, so there is nothing to retry.")

    tx.run("DELETE FROM refusal_runs WHERE seed_id IN :ids", ids={url.seed_id for url in failures})
    return _retry(tx, launch, list(failures), f" of {seed_url}" if seed_url else "")


def retry_url(tx: Tx, launch: Launch, url: str) -> Effect:
    """Requeues one URL after any error, even a 404, since the user has named it."""
    known = find(tx, launch.id, url)
    rows = urls_where(tx, f"{_RETRIABLE} AND id = :id AND {_IS_ERROR}", id=known.id) if known else []
    if not rows:
        raise InputError(f"{url} has not failed.", Remedy(Action.ASK_WHY, job=launch.job_id))
    return _retry(tx, launch, rows, f" ({url})")


def _retry(tx: Tx, launch: Launch, failures: list[UrlRow], which: str) -> Effect:
    seed_ids, origin_ids = {url.seed_id for url in failures}, {url.origin_id for url in failures}
    rewind_idle_clocks(tx, seed_ids)
    tx.run(
        "DELETE FROM refusal_groups WHERE probe_id IN :ids AND probe_id IS NOT NULL",
        ids=[url.id for url in failures],
    )
    queue_again(tx, launch, failures)
    tx.run(
        "UPDATE origins SET failures = 0, failing_since = NULL, trouble = NULL WHERE id IN :ids",
        ids=origin_ids,
    )
    tx.run(
        "UPDATE origins SET robots_at = NULL, robots_error = NULL WHERE id IN :ids AND robots_error IS NOT NULL",
        ids=origin_ids,
    )
    reweigh_launch(tx, launch.id)
    freed = all_seeds(tx, launch.id) if launch.stopped_by else seed_ids
    launch = launches.get(tx, launch.id)
    more = restart(tx, launch, seed_ids, lifted=[WALL]) + restart(tx, launch, set(freed) - seed_ids)
    also = f", with {more:,} that had been left" if more else ""
    return Effect(
        "retry",
        f"Queued {counted(len(failures), 'failed URL')}{which} again{also}.{still_stopped(tx, seed_ids)}",
    )


def retry_cut_short(tx: Tx, launch: Launch, seed_ids: Collection[int]) -> int:
    """Requeues the responses that a time limit cut short, now that it is raised. Returns how many."""
    cut = urls_where(
        tx,
        f"""{_RETRIABLE} AND seed_id IN :ids AND state = 'fetched' AND reason IS NOT NULL
            AND EXISTS (SELECT 1 FROM captures WHERE id = urls.capture_id AND truncated = 'time')""",
        ids=seed_ids,
    )
    queue_again(tx, launch, cut)
    return len(cut)


def queue_again(tx: Tx, launch: Launch, failures: list[UrlRow]) -> None:
    # Refunds the URLs' items, so that each counts once against its budget however often it is tried.
    unasked = (RETRIES_USED_UP, ROBOTS_UNREACHABLE)
    paid = Counter(url.seed_id for url in failures if url.tries and url.status not in unasked)
    refund(tx, launch.id, paid, Counter())
    tx.run(
        """UPDATE urls SET state = 'queued', tries = 0, expiries = 0, status = NULL, cause = NULL, reason = NULL
           WHERE id IN :ids""",
        ids=[url.id for url in failures],
    )
    origins.wake(tx, {url.origin_id for url in failures})
