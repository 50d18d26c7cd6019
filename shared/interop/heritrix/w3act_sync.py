"""Bringing Hirsel's unfinished launches into line with W3ACT's settings."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from more_itertools import chunked
from msgspec import structs

from hirsel.shared.frontier import origins, seeds
from hirsel.shared.frontier.admit import w3act_targets
from hirsel.shared.frontier.admit.admission import extract_again
from hirsel.shared.frontier.admit.outside_urls import STANDING_JOB
from hirsel.shared.frontier.admit.w3act_targets import SeedRule
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import UNFINISHED, Launch
from hirsel.shared.frontier.launch.stops import stop_launch, stop_seeds
from hirsel.shared.frontier.pruned import is_pruned
from hirsel.shared.frontier.seeds import Seed, to_json
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.urls import read_extra
from hirsel.shared.rules.causes import stop_in_words
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.rules.order import ROBOTS_TIER, last_hop
from hirsel.shared.rules.scope import Refusal, Way
from hirsel.shared.runtime.db.database import LAUNCHES, Database, Tx
from hirsel.shared.web.links import Hop
from hirsel.shared.web.urls import split

SEEDS_AT_ONCE = 100  # to a transaction, so that the crawl is not held up
OUT_OF_SCOPE = "W3ACT's scope no longer covers it"


def sync(db: Database, rules: Sequence[SeedRule], only_job: str | None = None) -> int:
    """Returns how many seeds changed."""
    of_target: defaultdict[int, dict[str, SeedRule]] = defaultdict(dict)
    for rule in rules:
        of_target[rule.target_id][rule.url] = rule
    with db.write() as tx:
        w3act_targets.remember(tx, rules)
        # The standing job's launch goes on whenever a URL is sent to it, so it counts even when idle.
        going = {each.job_id: each for each in launches.not_ended(tx) if each.state in UNFINISHED}
        standing = launches.find_latest(tx, STANDING_JOB)
        if standing and standing.state != "cancelled" and not is_pruned(tx, standing.id):
            going[STANDING_JOB] = standing
    changed = 0
    for job_id, launch in going.items():
        if only_job not in (None, job_id):
            continue
        if job_id == STANDING_JOB:
            changed += _sync_launch(db, launch, w3act_targets.by_url(rules))
        elif (named := re.fullmatch(r"w3act-([0-9]+)(-[0-9]+)?", job_id)) and int(named[1]) in of_target:
            changed += _sync_launch(db, launch, of_target[int(named[1])])
    return changed


def _sync_launch(db: Database, launch: Launch, rules: Mapping[str, SeedRule]) -> int:
    with db.read() as tx:
        rows = tx.all("SELECT id, url FROM seeds WHERE launch_id = :id", id=launch.id)
    if launch.job_id != STANDING_JOB:
        with db.write() as tx:
            _share_quota(tx, launches.get(tx, launch.id), rules)
    changed = 0
    for batch in chunked((row.id for row in rows if row.url in rules), SEEDS_AT_ONCE):
        with db.write() as tx:
            changed += sum(
                _apply(tx, launch, seed, rules[seed.url]) for seed in seeds.load(tx, batch).values()
            )
    if changed:
        with db.write() as tx:
            change_log.record(tx, launch.id, "sync", f"W3ACT's settings changed {changed:,} of the seeds.")
    return changed


def _share_quota(tx: Tx, launch: Launch, rules: Mapping[str, SeedRule]) -> None:
    """Seeds on one server share its quota through a limit on the launch, as when the job was made."""
    quota, servers = next(iter(rules.values())).max_bytes, len({split(url).host for url in rules})
    most = quota * servers if quota and servers < len(rules) else None
    if most == launch.settings.job_limits.max_bytes:
        return
    limits = structs.replace(launch.settings.job_limits, max_bytes=most)
    stored = to_json(structs.replace(launch.settings, job_limits=limits))
    tx.run("UPDATE launches SET settings = :stored WHERE id = :id", stored=stored, id=launch.id)
    reason, is_spent = "job_limits.max_bytes", bool(most and launch.bytes >= most)
    if is_spent and not launch.stopped_by:
        stop_launch(tx, launch.id, reason)
    elif not is_spent and launch.stopped_by == reason:
        tx.run("UPDATE launches SET stopped_by = NULL WHERE id = :id", id=launch.id)
        for seed_id in tx.column("SELECT id FROM seeds WHERE launch_id = :id", id=launch.id):
            _restart(tx, seed_id, reason)


def _apply(tx: Tx, launch: Launch, seed: Seed, rule: SeedRule) -> bool:
    old = seed.settings
    new = w3act_targets.under_rule(
        seeds.defaults(tx, launch.id) if launch.job_id == STANDING_JOB else old, rule
    )
    # Compared as they are stored, since a seed's secrets are decrypted and those of the defaults are not.
    if (stored := seeds.profile_of(tx, new)) == seeds.profile_of(tx, old):
        return False
    seed.profile = stored
    profile = seeds.profile_id(tx, launch.id, stored)
    tx.run("UPDATE seeds SET profile_id = :profile WHERE id = :id", profile=profile, id=seed.id)
    launches.reopen(tx, launch.id)
    if rule.max_bytes and seed.bytes >= rule.max_bytes:
        stop_seeds(tx, [seed.id], "max_bytes")
    else:
        _restart(tx, seed.id, "max_bytes")
    if new.ignore_robots and not old.ignore_robots:
        _queue_again(tx, seed.id, "state = 'forbidden'")
    if new.scope != old.scope:
        _rescope(tx, seed, new)
    tx.ring(LAUNCHES)
    return True


def _restart(tx: Tx, seed_id: int, reason: str) -> None:
    sql = "UPDATE seeds SET stopped_by = NULL, ran_for = NULL WHERE id = :id AND stopped_by = :reason"
    if tx.run(sql, id=seed_id, reason=reason):
        _queue_again(tx, seed_id, "state = 'left'")


def _queue_again(tx: Tx, seed_id: int, which: str) -> None:
    stopped_by = tx.value("SELECT stopped_by FROM seeds WHERE id = :id", id=seed_id)
    touched = tx.column(
        f"""UPDATE urls SET state = :state, cause = NULL, reason = :why
            WHERE seed_id = :id AND {which} RETURNING origin_id""",
        id=seed_id,
        state="left" if stopped_by else "queued",
        why=stopped_by and stop_in_words(stopped_by),
    )
    origins.wake(tx, set(touched))


def _rescope(tx: Tx, seed: Seed, settings: SeedSettings) -> None:
    """Drops waiting links that are now outside, and has captured pages read again for those now inside."""
    _queue_again(tx, seed.id, "state = 'skipped' AND cause = 'rescoped'")
    waiting = tx.all(
        f"""SELECT id, origin_id, url, path, via, hops, extra FROM urls
            WHERE seed_id = :id AND state IN ('queued', 'deferred', 'left') AND tier <> {ROBOTS_TIER}""",
        id=seed.id,
    )
    scope = seed.scope(())
    dropped = [
        row
        for row in waiting
        if last_hop(row.path) in ("L", "I")
        and not read_extra(row.extra).others  # another seed wants it too
        and isinstance(scope.follow(row.url, Hop.LINK, Way(row.hops - 1, path=row.path[:-1])), Refusal)
    ]
    sql = "UPDATE urls SET state = 'skipped', cause = 'rescoped', reason = :why WHERE id IN :ids"
    tx.run(sql, why=OUT_OF_SCOPE, ids=[row.id for row in dropped])
    origins.wake(tx, {row.origin_id for row in dropped})
    if settings.scope.covers != "page":
        # The revision tells an extractor that is at work on one of them that its reading is out of date.
        captured = tx.column(
            """UPDATE urls SET revision = revision + 1
               WHERE seed_id = :id AND state IN ('fetched', 'skipped') AND capture_id IS NOT NULL
               RETURNING capture_id""",
            id=seed.id,
        )
        extract_again(tx, captured)  # the rate-limiter issues their messages
