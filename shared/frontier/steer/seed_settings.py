"""Giving a seed another scope, byte budget or robots.txt setting while its launch goes on."""

from collections.abc import Sequence

from hirsel.shared.frontier import login_sites, origins, profiles, seeds, sweeps
from hirsel.shared.frontier.admit.rereading import read_again
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.stops import leave_urls, stop_seeds
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.steer.restarts import restart
from hirsel.shared.frontier.sweeps import Stage, Sweep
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
    if (stored := profiles.text_of(tx, seed.launch_id, new)) == profiles.text_of(tx, seed.launch_id, old):
        return False
    seed.profile = profiles.read(tx, stored)
    profile = profiles.id_of(tx, seed.launch_id, stored)
    tx.run("UPDATE seeds SET profile_id = :profile WHERE id = :id", profile=profile, id=seed.id)
    if settings_have_credentials(new):
        login_sites.note(tx, seed.launch_id, [split(seed.url).host])
    launches.reopen(tx, seed.launch_id)
    if (most := new.policy.limits.max_bytes) and seed.bytes >= most:
        stop_seeds(tx, [seed.id], "max_bytes")
    elif seed.stopped_by == "max_bytes":
        restart(tx, launches.get(tx, seed.launch_id), [seed.id])
    change = SettingsChange(
        launch_id=seed.launch_id,
        seed_ids=[seed.id],
        ignores_robots=new.ignore_robots and not old.ignore_robots,
        is_rescoped=new.scope != old.scope,
        follows_links=new.scope.covers != "page",
        why_dropped=why_dropped,
    )
    sweeps.begin(tx, change, is_small=sweeps.have_few_urls(tx, [seed.id]))
    tx.ring(LAUNCHES)
    return True


class SettingsChange(Sweep, tag="settings"):
    """Drops queued links that are now out of scope, queues those now allowed, and reads pages again to find more."""

    adds_work = True

    ignores_robots: bool
    is_rescoped: bool
    follows_links: bool
    why_dropped: str

    def stages(self) -> Sequence[Stage]:
        urls = self.its_urls
        stages = [Stage("urls", urls, _queue_again, "state = 'forbidden'")] if self.ignores_robots else []
        if self.is_rescoped:
            unfetched = f"state IN ('queued', 'deferred', 'left') AND tier <> {ROBOTS_TIER}"
            dropped = "state = 'skipped' AND cause = 'rescoped'"
            stages.append(Stage("urls", urls, self._drop, unfetched, sift=_out_of_scope))
            stages.append(Stage("urls", urls, _queue_again, dropped, sift=_in_scope))
        if self.is_rescoped and self.follows_links:
            captured = "state IN ('fetched', 'skipped') AND capture_id IS NOT NULL"
            stages.append(Stage("urls", urls, read_again, captured))
        return stages

    def _drop(self, tx: Tx, url_ids: list[int]) -> None:
        sql = "UPDATE urls SET state = 'skipped', cause = 'rescoped', reason = :why WHERE id IN :ids"
        origins.wake(tx, set(tx.column(f"{sql} RETURNING origin_id", why=self.why_dropped, ids=url_ids)))


def _queue_again(tx: Tx, url_ids: list[int]) -> None:
    sql = "UPDATE urls SET state = 'queued', cause = NULL, reason = NULL WHERE id IN :ids RETURNING origin_id"
    origins.wake(tx, set(tx.column(sql, ids=url_ids)))
    leave_urls(tx, url_ids)


def _out_of_scope(tx: Tx, url_ids: list[int]) -> list[int]:
    rows = urls_where(tx, "id IN :ids", ids=url_ids)
    scopes = {
        number: seed.scope(()) for number, seed in seeds.load(tx, {row.seed_id for row in rows}).items()
    }
    return [
        row.id
        for row in rows
        if last_hop(row.path) in ("L", "I")
        and not read_extra(row.extra).others  # another seed wants it too
        and isinstance(
            scopes[row.seed_id].follow(row.url, Hop.LINK, LinkPath(row.hops - 1, path=row.path[:-1])), Refusal
        )
    ]


def _in_scope(tx: Tx, url_ids: list[int]) -> list[int]:
    return list(set(url_ids).difference(_out_of_scope(tx, url_ids)))
