"""Likely views are judged again when their turn comes, since the pages fetched meanwhile may have settled it."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.admit.branches import Key, StoppedLinks
from hirsel.shared.frontier.admit.view_states import ViewStates
from hirsel.shared.frontier.urls import read_extra
from hirsel.shared.runtime.db.database import FRONTIER, Tx
from hirsel.shared.web.traps.view_links import ViewReason, branch_at_its_turn


class _WaitingRow(NamedTuple):
    id: int
    seed_id: int
    url: str
    extra: str


def withdraw(tx: Tx, launch_id: int, url_ids: Collection[int]) -> bool:
    """Turns those of these queued URLs that are now known to be views into stopped links. Returns whether any are."""
    sql = "SELECT id, seed_id, url, extra FROM urls WHERE id IN :ids AND tries = 0 AND capture_id IS NULL"
    rows = tx.rows(_WaitingRow, sql, ids=url_ids)
    trials = {row: trial for row in rows if (trial := read_extra(row.extra).trial)}
    page_ids = {trial.page_id for trial in trials.values()}
    pages = dict(tx.all("SELECT id, url FROM urls WHERE id IN :ids", ids=page_ids))
    tx.lock(seeds=[row.seed_id for row in trials])
    states = ViewStates(tx, [(launch_id, row.seed_id, row.url) for row in trials])
    left: dict[tuple[Key, int, ViewReason], list[_WaitingRow]] = defaultdict(list)
    for row, trial in trials.items():
        place, page_url = (launch_id, row.seed_id, row.url), pages.get(trial.page_id)
        if page_url and (
            branch := branch_at_its_turn(
                states.site(*place), states.subject(*place), page_url, row.url, trial
            )
        ):
            left[Key(launch_id, row.seed_id, branch.name), trial.page_id, branch.reason].append(row)
    reopened = branches.reopened_among(tx, {key for key, _, _ in left})
    if not (left := {where: alike for where, alike in left.items() if where[0] not in reopened}):
        return False
    stopped = [
        StoppedLinks(key, page_id, [row.url for row in alike], reason.value, is_view=True)
        for (key, page_id, reason), alike in left.items()
    ]
    branches.note_stopped(tx, stopped)
    tx.run("DELETE FROM urls WHERE id IN :ids", ids=[row.id for alike in left.values() for row in alike])
    tx.ring(FRONTIER)  # they may have been all that the launch had left
    return True
