"""Trying failures again, with a clean slate for their hosts."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import login_sessions, origins
from hirsel.shared.frontier.admit.admission import find
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.launch.stops import leave_urls
from hirsel.shared.frontier.record.walls import IS_CHALLENGE
from hirsel.shared.frontier.steer.changes import Effect, LaunchChange, Steering, seeds_named
from hirsel.shared.frontier.steer.restarts import (
    all_seeds,
    refund,
    reweigh_launch,
    reweigh_seeds,
    rewind_idle_clocks,
)
from hirsel.shared.frontier.sweeps import WHOLE_LAUNCH, Stage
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
CUT_BY_TIME = f"""{_RETRIABLE} AND state = 'fetched' AND reason IS NOT NULL
    AND EXISTS (SELECT 1 FROM captures WHERE id = urls.capture_id AND truncated = 'time')"""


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


class FailureRetry(Steering, tag="retry", kw_only=True):
    which: str  # in words
    url_id: int | None = None  # if only one is to be retried
    locked_out: tuple[int, ...] = ()  # the seeds whose logins are to be tried again
    frees_all: bool = False  # whether a refund may let other seeds go on than those named
    retried: int = 0

    def stages(self) -> Sequence[Stage]:
        log_in = partial(self._reweigh, lifted=[LOGIN_LOST])
        stages = [Stage("seeds", "id IN :locked_out", log_in), self.failures()]
        if not self.frees_all:
            return [*stages, self.requeue_among(self.its_urls)]
        stopped = Stage("seeds", WHOLE_LAUNCH, self._reweigh, "stopped_by IS NOT NULL")
        return [*stages, stopped, self.requeue_among(WHOLE_LAUNCH)]

    def failures(self) -> Stage:
        if self.url_id:
            return Stage("urls", "id = :url_id", self._retry, f"{_RETRIABLE} AND {_IS_ERROR}")
        # Any error in a seed itself fails the whole seed, and its own page is where a login begins.
        fronts = f"SELECT front_id FROM seeds WHERE {self.its_seeds} AND front_id IS NOT NULL"
        way_in = "seed_id IN :locked_out AND path = '' AND state = 'fetched'"
        failed = f"SELECT id FROM urls WHERE {self.its_urls} AND ({_IS_FAILURE} OR {way_in})"
        return Stage(
            "urls",
            f"id IN ({failed} UNION {fronts})",
            self._retry,
            f"{_RETRIABLE} AND ({_IS_ERROR} OR {way_in})",
        )

    def conclusion(self, tx: Tx) -> str:
        also = f", with {self.requeued:,} that had been left" if self.requeued else ""
        return f"Queued {counted(self.retried, 'failed URL')}{self.which} again{also}.{self.held_back(tx)}"

    def _reweigh(self, tx: Tx, seed_ids: Collection[int], lifted: Collection[str] = ()) -> None:
        reweigh_seeds(tx, self.launch_id, seed_ids, lifted)

    def _retry(self, tx: Tx, url_ids: list[int]) -> None:
        failures = urls_where(tx, "id IN :ids", ids=url_ids)
        seed_ids, origin_ids = {url.seed_id for url in failures}, {url.origin_id for url in failures}
        if not self.url_id:
            tx.run("DELETE FROM refusal_runs WHERE seed_id IN :ids", ids=seed_ids)
        rewind_idle_clocks(tx, seed_ids)
        tx.run("DELETE FROM refusal_groups WHERE probe_id IN :ids AND probe_id IS NOT NULL", ids=url_ids)
        queue_again(tx, self.launch_id, failures)
        tx.run(
            "UPDATE origins SET failures = 0, failing_since = NULL, trouble = NULL WHERE id IN :ids",
            ids=origin_ids,
        )
        tx.run(
            "UPDATE origins SET robots_at = NULL, robots_error = NULL WHERE id IN :ids AND robots_error IS NOT NULL",
            ids=origin_ids,
        )
        is_anothers = self.seed_ids is not None and not seed_ids.issubset(
            self.seed_ids
        )  # a shared front page
        self.frees_all |= is_anothers or bool(launches.get(tx, self.launch_id).stopped_by)
        reweigh_launch(tx, self.launch_id)
        self._reweigh(tx, seed_ids, lifted=[WALL])
        leave_urls(tx, url_ids)
        self.retried += len(url_ids)


def retry_failures(tx: Tx, launch: Launch, seed_url: str | None = None) -> LaunchChange:
    """Requeues the failures of one seed, or of all. A seed stopped by a wall or a lost login is restarted."""
    ids = seeds_named(tx, launch, seed_url) if seed_url else None
    retry = FailureRetry(launch_id=launch.id, seed_ids=ids, which=f" of {seed_url}" if seed_url else "")
    sites: set[str] = set()
    if login_sessions.of_launch(tx, launch.id):
        rows = tx.all(f"SELECT id, url FROM seeds WHERE {retry.its_seeds}", launch_id=launch.id, seed_ids=ids)
        site_of = {number: site_key(url) for number, url in rows}
        sites = login_sessions.failed_sites(tx, launch.id, set(site_of.values()), site_of)
        retry.locked_out = tuple(number for number, site in site_of.items() if site in sites)
    if not (sites or retry.failures().find(tx, retry, 1)):
        raise InputError(f"Nothing has failed in {seed_url or launch.job_id}, so there is nothing to retry.")
    return partial(_begin, retry, sites)


def retry_url(tx: Tx, launch: Launch, url: str) -> LaunchChange:
    """Requeues one URL after any error, even a 404, since the user has named it."""
    if known := find(tx, launch.id, url):
        retry = FailureRetry(
            launch_id=launch.id, seed_ids=[known.seed_id], url_id=known.id, which=f" ({url})"
        )
        if retry.failures().find(tx, retry, 1):
            return partial(_begin, retry, ())
    raise InputError(f"{url} has not failed.", Remedy(Action.ASK_WHY, job=launch.job_id))


def _begin(retry: FailureRetry, login_sites: Collection[str], tx: Tx, launch: Launch) -> Effect:
    login_sessions.try_again(tx, launch.id, login_sites)
    return Effect("retry", f"Began to queue the failed URLs{retry.which} again.", sweep=retry)


def queue_again(tx: Tx, launch_id: int, failures: list[UrlRow]) -> None:
    # Refunds the URLs' items, so that each counts once against its budget however often it is tried.
    unasked = (RETRIES_USED_UP, ROBOTS_UNREACHABLE)
    paid = Counter(url.seed_id for url in failures if url.tries and url.status not in unasked)
    refund(tx, launch_id, paid, Counter())
    tx.run(
        """UPDATE urls SET state = 'queued', tries = 0, expiries = 0, status = NULL, cause = NULL, reason = NULL
           WHERE id IN :ids""",
        ids=[url.id for url in failures],
    )
    origins.wake(tx, {url.origin_id for url in failures})
