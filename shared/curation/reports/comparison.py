"""The change since a job's last launch."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from hirsel.shared.curation.reports.seed_reports import SeedReport, seed_reports
from hirsel.shared.frontier import pruned
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.rules.challenges import CHALLENGE_NOTE
from hirsel.shared.runtime.db.database import Tx

_HELD = """SELECT u.key, u.launch_id, c.digest FROM urls u JOIN captures c ON c.id = u.capture_id
           WHERE u.{by} IN :ids AND u.tier > 0 AND u.state = 'fetched' AND u.status < 400
             AND c.notes NOT LIKE :challenge
           UNION ALL SELECT key, launch_id, NULL FROM urls
           WHERE {by} IN :ids AND state = 'skipped' AND cause = 'fresh' """
_PATTERNS = {"challenge": f"%{CHALLENGE_NOTE}%"}


class SeedChange(Struct):
    """A seed's result in both launches. A new seed has no `earlier_outcome`, and a dropped seed no `outcome`."""

    url: str
    outcome: str | None
    earlier_outcome: str | None
    captured: int
    earlier_captured: int


class Comparison(Struct):
    launch: int
    urls_new: int
    urls_gone: int
    urls_changed: int
    urls_unchanged: int
    urls_still_fresh: int  # not asked for in one of the two, because of recrawl_after
    bytes: int  # more than last time
    seeds: list[SeedChange]  # those that differ


def keep_for_comparison(tx: Tx, url_ids: Collection[int]) -> None:
    """Saves the keys and digests of URLs that are about to be pruned, for the next launch's comparison."""
    tx.run(
        f"INSERT INTO pruned_urls (key, launch_id, digest) {_HELD.format(by='id')}", ids=url_ids, **_PATTERNS
    )


def launch_before(tx: Tx, launch: Launch) -> int | None:
    last = launches.before(tx, launch)
    return last.id if last else None


def since_last(tx: Tx, launch: Launch, seeds: Sequence[SeedReport]) -> Comparison | None:
    if (last := launches.before(tx, launch)) is None:
        return None
    # An import may follow a launch whose keys were dropped once they had served the launch after it.
    has_keys = tx.value("SELECT 1 FROM pruned_urls WHERE launch_id = :id LIMIT 1", id=last.id)
    if launch.imported_at is not None and pruned.is_pruned(tx, last.id) and not has_keys:
        return None
    urls = dict(
        tx.all(
            f"""SELECT fate, count(*) FROM (
                    SELECT CASE WHEN min(launch_id) = :now AND max(launch_id) = :now THEN 'new'
                                WHEN min(launch_id) = max(launch_id) THEN 'gone'
                                WHEN count(digest) < 2 THEN 'fresh'
                                WHEN min(digest) = max(digest) THEN 'unchanged' ELSE 'changed' END AS fate
                    FROM ({_HELD.format(by="launch_id")}
                          UNION ALL SELECT key, launch_id, digest FROM pruned_urls WHERE launch_id IN :ids
                    ) AS held GROUP BY key) AS fates GROUP BY fate""",
            ids=[last.id, launch.id],
            now=launch.id,
            **_PATTERNS,
        )
    )
    new, gone, changed, unchanged, fresh = (
        urls.get(fate, 0) for fate in ("new", "gone", "changed", "unchanged", "fresh")
    )
    differing = _differing(seeds, seed_reports(tx, last))
    return Comparison(last.number, new, gone, changed, unchanged, fresh, launch.bytes - last.bytes, differing)


def _differing(seeds: Sequence[SeedReport], earlier: Sequence[SeedReport]) -> list[SeedChange]:
    now, then = ({seed.url: (seed.outcome, seed.captured) for seed in each} for each in (seeds, earlier))
    changes = []
    for url in now | then:
        (outcome, captured), (was, had) = now.get(url, (None, 0)), then.get(url, (None, 0))
        if (outcome, captured) != (was, had):
            changes.append(SeedChange(url, outcome, was, captured, had))
    return changes
