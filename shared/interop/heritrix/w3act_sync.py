"""Bringing Hirsel's unfinished launches into line with W3ACT's settings."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from more_itertools import chunked
from msgspec import structs

from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit import w3act_targets
from hirsel.shared.frontier.admit.outside_urls import STANDING_JOB
from hirsel.shared.frontier.admit.w3act_targets import SeedRule
from hirsel.shared.frontier.launch import backlog, launches
from hirsel.shared.frontier.launch.launches import UNFINISHED, Launch
from hirsel.shared.frontier.launch.stops import stop_launch
from hirsel.shared.frontier.pruned import is_pruned
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.steer.budgets import set_job_limits
from hirsel.shared.frontier.steer.restarts import all_seeds, restart
from hirsel.shared.frontier.steer.seed_settings import change_settings
from hirsel.shared.runtime.db.database import Database, Tx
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
        # The standing job's launch reopens whenever a URL is sent to it, so it counts even when idle.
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
    backlog.work_off(db, launch.id)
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
    set_job_limits(tx, launch, limits, launch.deadline)
    reason = "job_limits.max_bytes"
    if not launch.stopped_by and most and launch.bytes >= most:
        stop_launch(tx, launch.id, reason)
    elif launch.stopped_by == reason:
        restart(tx, launches.get(tx, launch.id), all_seeds(tx, launch.id))


def _apply(tx: Tx, launch: Launch, seed: SeedRow, rule: SeedRule) -> bool:
    base = seeds.defaults(tx, launch.id) if launch.job_id == STANDING_JOB else seed.settings
    return change_settings(tx, seed, w3act_targets.under_rule(base, rule), OUT_OF_SCOPE)
