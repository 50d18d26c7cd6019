"""Giving a seed another scope, byte budget or robots.txt setting while its launch goes on."""

from hirsel.shared.frontier import login_sites, origins, seeds
from hirsel.shared.frontier.admit.admission import extract_again
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.stops import leave_the_rest, stop_seeds
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.steer.restarts import restart
from hirsel.shared.frontier.urls import read_extra, urls_where
from hirsel.shared.rules.credential_signs import settings_have_credentials
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.rules.order import ROBOTS_TIER, last_hop
from hirsel.shared.rules.scope import LinkPath, Refusal
from hirsel.shared.runtime.db.database import LAUNCHES, Tx
from hirsel.shared.web.links import Hop
from hirsel.shared.web.urls import split


def change_settings(tx: Tx, seed: SeedRow, new: SeedSettings, why_dropped: str) -> bool:
    """Returns whether they differ. `why_dropped` is the reason shown for links that are now out of scope."""
    old = seed.settings
    # Compared as they are stored, since a seed's secrets are revealed and those of the defaults are not.
    if (stored := seeds.profile_of(tx, new)) == seeds.profile_of(tx, old):
        return False
    seed.profile = stored
    profile = seeds.profile_id(tx, seed.launch_id, stored)
    tx.run("UPDATE seeds SET profile_id = :profile WHERE id = :id", profile=profile, id=seed.id)
    if settings_have_credentials(new):
        login_sites.note(tx, seed.launch_id, [split(seed.url).host])
    launches.reopen(tx, seed.launch_id)
    if (most := new.policy.limits.max_bytes) and seed.bytes >= most:
        stop_seeds(tx, [seed.id], "max_bytes")
    elif seed.stopped_by == "max_bytes":
        restart(tx, launches.get(tx, seed.launch_id), [seed.id])
    if new.ignore_robots and not old.ignore_robots:
        _queue_again(tx, seed.id, "state = 'forbidden'")
    if new.scope != old.scope:
        _rescope(tx, seed, new, why_dropped)
    tx.ring(LAUNCHES)
    return True


def _queue_again(tx: Tx, seed_id: int, which: str) -> None:
    sql = f"UPDATE urls SET state = 'queued', cause = NULL, reason = NULL WHERE seed_id = :id AND {which}"
    origins.wake(tx, set(tx.column(f"{sql} RETURNING origin_id", id=seed_id)))
    leave_the_rest(tx, [seed_id])


def _rescope(tx: Tx, seed: SeedRow, settings: SeedSettings, why: str) -> None:
    """Drops queued links that are now out of scope, and re-extracts captured pages to find any now in scope."""
    _queue_again(tx, seed.id, "state = 'skipped' AND cause = 'rescoped'")
    unfetched = f"seed_id = :id AND state IN ('queued', 'deferred', 'left') AND tier <> {ROBOTS_TIER}"
    waiting = urls_where(tx, unfetched, id=seed.id)
    scope = seed.scope(())
    dropped = [
        row
        for row in waiting
        if last_hop(row.path) in ("L", "I")
        and not read_extra(row.extra).others  # another seed wants it too
        and isinstance(scope.follow(row.url, Hop.LINK, LinkPath(row.hops - 1, path=row.path[:-1])), Refusal)
    ]
    sql = "UPDATE urls SET state = 'skipped', cause = 'rescoped', reason = :why WHERE id IN :ids"
    tx.run(sql, why=why, ids=[row.id for row in dropped])
    origins.wake(tx, {row.origin_id for row in dropped})
    if settings.scope.covers != "page":
        # The new revision tells an extractor that is working on one of these pages that its result is stale.
        captured = tx.column(
            """UPDATE urls SET revision = revision + 1
               WHERE seed_id = :id AND state IN ('fetched', 'skipped') AND capture_id IS NOT NULL
               RETURNING capture_id""",
            id=seed.id,
        )
        extract_again(tx, captured)  # the rate-limiter issues their messages
