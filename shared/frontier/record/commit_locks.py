"""What a fetcher's commit locks. It takes all of it first, since only then may it wait."""

from collections.abc import Sequence

from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.lease.releases import Release
from hirsel.shared.frontier.locks import lock_hosts
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.runtime.db.database import Tx


def lock_for(
    tx: Tx, outcomes: Sequence[Outcome], ended: Sequence[Release], rendered: Sequence[Task] = ()
) -> None:
    if not tx.is_parallel:
        return
    tasks = [*(each.task for each in outcomes), *rendered]
    origin_ids = {each.origin_id for each in ended}
    origin_ids.update(origin for each in outcomes for origin in (each.origin_id, each.task.extra.robots_for))
    seed_ids = {task.seed.id for task in tasks}
    seed_ids.update(seed_id for each in ended for seed_id in (*each.claimed_sites, *each.opened))
    lock_hosts(
        tx,
        urls=[each.robots_moved_to for each in outcomes if each.robots_moved_to],
        url_ids=[task.id for task in tasks],
        origin_ids=list(filter(None, origin_ids)),
        lease_ids=[each.lease_id for each in ended],
        seed_ids=seed_ids,
        hostless={task.seed.launch_id for task in tasks if not task.id},
    )
