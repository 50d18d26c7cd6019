"""Hands a URL that its seed may not fetch to another seed that also reaches it."""

from collections.abc import Collection
from typing import Any

from hirsel.shared.frontier import origins, seeds
from hirsel.shared.frontier.urls import UrlRow, read_extra, urls_where, write_extra
from hirsel.shared.rules.order import place
from hirsel.shared.runtime.db.database import Tx

_SHARED = "extra IS NOT NULL"


def hand_over_waiting(tx: Tx, url_ids: Collection[int]) -> None:
    """For waiting URLs whose seed has been stopped."""
    if url_ids:
        _hand_over(tx, urls_where(tx, f"{_SHARED} AND id IN :ids", ids=url_ids), refused=False)


def hand_over_refused(tx: Tx, url_ids: Collection[int]) -> None:
    """For URLs that their seed's settings ruled out. A seed with other settings may want them."""
    if url_ids:
        _hand_over(tx, urls_where(tx, f"{_SHARED} AND id IN :ids", ids=url_ids), refused=True)


def _hand_over(tx: Tx, rows: list[UrlRow], *, refused: bool) -> None:
    if not rows:
        return
    extras = {row.id: read_extra(row.extra) for row in rows}
    others = {other.seed_id for extra in extras.values() for other in extra.others}
    known = seeds.load(tx, others | {row.seed_id for row in rows})
    changes: list[dict[str, Any]] = []
    for row in rows:
        extra = extras[row.id]
        if refused:
            extra.refused_by.append(row.seed_id)
        ruled_out = {known[seed_id].profile for seed_id in extra.refused_by if seed_id in known}
        heirs = (each for each in extra.others if known[each.seed_id].profile not in ruled_out)
        if heir := next((each for each in heirs if not known[each.seed_id].stopped_by), None):
            extra.others.remove(heir)
            extra.others.append(row.reach)
            priority = place(heir.way, known[heir.seed_id].settings.priority).priority
            changes.append(
                {
                    "id": row.id,
                    "origin": row.origin_id,
                    "seed": heir.seed_id,
                    "via": heir.via,
                    "priority": priority,
                }
                | {
                    "state": "queued" if refused else row.state,
                    "extra": write_extra(extra),
                    **heir.way._asdict(),
                }
            )
    tx.each(
        """UPDATE urls SET seed_id = :seed, state = :state, via = :via, priority = :priority, extra = :extra,
                  hops = :hops, hops_off = :hops_off, cost = :cost, path = :path WHERE id = :id""",
        changes,
    )
    origins.wake(tx, {change["origin"] for change in changes})
