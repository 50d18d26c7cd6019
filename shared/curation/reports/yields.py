"""Flags seeds that captured far fewer URLs than they usually do."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

from hirsel.shared.curation.reports.seed_reports import SeedReport, captured_by_seed
from hirsel.shared.frontier import profiles
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Tx

LAUNCHES_COMPARED = 5
LEAST_FALL = 5  # URLs; a smaller one is noise


class _Earlier(NamedTuple):
    """The same seed in an earlier launch."""

    earlier_id: int
    items: int
    profile_id: int  # in the current launch


def is_low(captured: int, usual: int) -> bool:
    return captured * 2 < usual and usual - captured >= LEAST_FALL


def flag_low_yields(tx: Tx, launch: Launch, seeds: Sequence[SeedReport]) -> None:
    """Sets `usual_yield` on such seeds. A seed that skipped fresh pages is exempt, as its yield is bound to be low."""
    judged = {
        seed.id: seed
        for seed in seeds
        if seed.outcome not in ("running", "cancelled") and not seed.still_fresh
    }
    # Another tool's crawl had its own scope and limits, so it says nothing of what is usual.
    history = _earlier_selves(tx, launch) if launch.imported_at is None else {}
    # Items include errors, so they are an upper bound on the yield, and rule out most seeds cheaply.
    suspects = {
        seed_id: earlier
        for seed_id, earlier in history.items()
        if seed_id in judged and is_low(judged[seed_id].captured, max(each.items for each in earlier))
    }
    captured = captured_by_seed(tx, [each.earlier_id for earlier in suspects.values() for each in earlier])
    settings = profiles.of_launches(tx, launch.id)
    for seed_id, earlier in suspects.items():
        yields = [captured[each.earlier_id] for each in earlier]
        # Under recrawl_after, only the largest earlier launch is comparable with one that skipped nothing.
        usual = max(yields) if settings[earlier[0].profile_id].recrawl_after else median_low(yields)
        if is_low(judged[seed_id].captured, usual):
            judged[seed_id].usual_yield = usual


def _earlier_selves(tx: Tx, launch: Launch) -> dict[int, list[_Earlier]]:
    earlier = tx.column(
        """SELECT id FROM launches WHERE job_id = :job AND number < :number AND state = 'finished'
           AND imported_at IS NULL ORDER BY number DESC LIMIT :most""",
        job=launch.job_id,
        number=launch.number,
        most=LAUNCHES_COMPARED,
    )
    by_url = defaultdict(list)
    for row in tx.all("SELECT id, url_key, items FROM seeds WHERE launch_id IN :ids", ids=earlier):
        by_url[row.url_key].append(row)
    if not by_url:
        return {}
    return {
        seed.id: [_Earlier(each.id, each.items, seed.profile_id) for each in by_url[seed.url_key]]
        for seed in tx.all("SELECT id, url_key, profile_id FROM seeds WHERE launch_id = :id", id=launch.id)
        if seed.url_key in by_url
    }
