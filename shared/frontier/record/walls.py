"""Detects a wall (a site that refuses all of a seed's pages) from runs of refusals, and stops the seed."""

from collections.abc import Collection, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import msgspec

from hirsel.shared.frontier import origins, seeds
from hirsel.shared.frontier.launch.stops import stop_seeds
from hirsel.shared.frontier.record import url_samples
from hirsel.shared.frontier.seeds import SeedRow, to_json
from hirsel.shared.frontier.urls import IS_GUESS
from hirsel.shared.rules.causes import WALL
from hirsel.shared.rules.order import LINKED_TIER, ROBOTS_TIER
from hirsel.shared.rules.politeness import RETRIES, retry_wait
from hirsel.shared.rules.walls import LONGEST_PAUSE, ROUNDS, RUN, RefusalRun, is_wall, least_alike, site_of
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import split

IS_INNER_PAGE = "substr(rtrim(path, 'R'), length(rtrim(path, 'R'))) IN ('L', 'I')"
IS_CHALLENGE = "COALESCE(cause, '') = 'challenge'"
# Queued or leased. Written so that rows are found by seed, and not by going through every queue.
_UNASKED = "NOT IN ('fetched', 'failed', 'forbidden', 'skipped', 'left', 'deferred')"
_SAMPLE = 500  # of open pages, and of waiting ones from each end of the queue


class PageAnswer(NamedTuple):
    """What an inner page of a seed's own site answered."""

    seed_id: int
    url: str
    refusal: str | None
    is_challenge: bool = False


@lru_cache(4096)
def own_sites(url: str, landings: str | None) -> set[str]:
    return {site_of(split(each).host) for each in (url, *(landings or "").split())}


def is_own_host(seed: SeedRow, host: str) -> bool:
    return site_of(host) in own_sites(seed.url, seed.landings)


def runs_of(tx: Tx, seed_ids: Collection[int]) -> dict[int, RefusalRun]:
    rows = tx.all("SELECT seed_id, run FROM refusal_runs WHERE seed_id IN :ids", ids=seed_ids)
    return {seed_id: msgspec.json.decode(run, type=RefusalRun) for seed_id, run in rows}


def note(tx: Tx, answers: Sequence[PageAnswer]) -> None:
    """Updates the seeds' runs of refusals. `answers` must be in order. With no refusals this costs one query."""
    if not answers:
        return
    runs = runs_of(tx, {answer.seed_id for answer in answers})
    stored = list(runs)
    for seed_id, url, refusal, is_challenge in answers:
        if refusal:
            runs.setdefault(seed_id, RefusalRun()).add(url, refusal, is_challenge)
        else:
            runs.pop(seed_id, None)
    for seed_id, run in runs.items():
        if run.length >= run.look_at:
            _examine(tx, seed_id, run)
    if stored:
        tx.run("DELETE FROM refusal_runs WHERE seed_id IN :ids", ids=stored)
    tx.each(
        "INSERT INTO refusal_runs (seed_id, run) VALUES (:seed, :run)",
        [{"seed": seed_id, "run": to_json(run)} for seed_id, run in runs.items()],
    )


def opened_pages(tx: Tx, seed_id: int) -> list[str]:
    """The seed's most recent inner pages that were fetched successfully."""
    opened = f"state = 'fetched' AND (status < 300 OR status = 304) AND NOT {IS_CHALLENGE}"
    sample = partial(url_samples.of_fetched, tx, seed_id, f"is_page AND {opened}")
    latest = f"{IS_INNER_PAGE} AND {opened} ORDER BY id DESC LIMIT {_SAMPLE}"
    return [row.url for row in url_samples.search(tx, seed_id, sample, [latest], "SELECT url FROM urls u")]


def _examine(tx: Tx, seed_id: int, run: RefusalRun) -> None:
    if tx.now < run.rests_until:
        return
    if tx.value(f"SELECT 1 FROM urls WHERE id IN :ids AND state {_UNASKED}", ids=run.trials):
        return
    tx.require_exclusive("a seed may have met a wall")  # its URLs are on many hosts
    if run.rounds < ROUNDS:
        run.rounds += 1
        run.trials = _move_to_front(tx, seed_id, run)
    elif is_wall(run, opened_pages(tx, seed_id)):
        _rest_or_stop(tx, seed_id, run)
    else:
        run.rounds, run.look_at = 0, run.length + min(run.length, LONGEST_PAUSE)


def _rest_or_stop(tx: Tx, seed_id: int, run: RefusalRun) -> None:
    """Backs off, or stops the seed after RETRIES back-offs. Does nothing if no page is left to try."""
    run.trials = _move_to_front(tx, seed_id, run, most=1)
    if not run.trials:
        return
    if run.rests == RETRIES:
        stop_seeds(tx, [seed_id], WALL)
        run.rounds, run.rests, run.look_at = 0, 0, run.length + RUN  # should an operator start it again
        return
    run.rests += 1
    wait = retry_wait(seeds.load(tx, [seed_id])[seed_id].settings.retry_delay, run.rests)
    run.rests_until = tx.now + wait
    token = tx.value(
        """UPDATE origins SET trouble = :trouble, waited = waited + :wait
           WHERE id = (SELECT origin_id FROM urls WHERE id = :trial) RETURNING token""",
        trouble=f"it refused {run.length:,} pages in a row",
        wait=wait,
        trial=run.trials[0],
    )
    tx.run(
        "UPDATE tokens SET next_at = GREATEST(next_at, :until), slowed_at = :now WHERE name = :token",
        until=run.rests_until,
        now=tx.now,
        token=token,
    )


def _move_to_front(tx: Tx, seed_id: int, run: RefusalRun, most: int = RUN) -> list[int]:
    """Moves untried URLs unlike the refused ones to the front. Sitemaps count, as they may list open pages."""
    host = split(run.urls[-1]).host
    select = "SELECT u.id, url, u.priority, origin_id FROM urls u JOIN origins o ON o.id = u.origin_id"
    untried = (
        f"host = :host AND tier <> {ROBOTS_TIER} AND tries = 0 AND NOT {IS_GUESS} AND u.state {_UNASKED}"
    )
    ends = [f"{untried} ORDER BY u.id {way} LIMIT {_SAMPLE}" for way in ("ASC", "DESC")]
    sample = partial(url_samples.of_waiting, tx, seed_id, host)
    waiting = sorted(set(map(tuple, url_samples.search(tx, seed_id, sample, ends, select, host=host))))
    if not waiting:
        return []
    chosen = [waiting[position] for position in least_alike([row[1] for row in waiting], run.urls, most)]
    ids = [row[0] for row in chosen]
    tx.run(
        f"UPDATE urls SET tier = {LINKED_TIER}, priority = :top WHERE id IN :ids",
        top=max(row[2] for row in waiting) + 1,
        ids=ids,
    )
    origins.wake(tx, {row[3] for row in chosen})
    return ids
