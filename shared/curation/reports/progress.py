"""How far a launch has got. Cheap enough to ask every second, whatever its size."""

from msgspec import Struct

from hirsel.shared.base.words import counted, in_time
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.staleness import stalest
from hirsel.shared.rules.politeness import LONGEST_SLEEP
from hirsel.shared.runtime.db.database import Tx

MOST_COUNTED = 20_000
MOST_HOSTS_EXPLAINED = 1000

_BUSY = "FROM origins WHERE launch_id = :id AND state <> 'idle'"
_BUSY_HOSTS = "origins o JOIN tokens t ON t.name = o.token WHERE o.launch_id = :id AND o.state <> 'idle'"


class Progress(Struct):
    state: str
    items: int
    bytes: int
    waiting: int
    trouble: str | None


def progress_of(tx: Tx, launch_id: int, most: int = MOST_COUNTED) -> Progress:
    launch = launches.get(tx, launch_id)
    wait = _seeds_to_come(launch) or _long_rest(tx, launch) or _next_retry(tx, launch_id)
    trouble = "; ".join(filter(None, (_without_news(tx, launch_id), wait))) or None
    return Progress(launch.state, launch.items, launch.bytes, _count_waiting(tx, launch_id, most), trouble)


def _count_waiting(tx: Tx, launch_id: int, most: int) -> int:
    """Counts rows up to a bound, because the tallies of a launch with very many hosts are slow to sum."""
    waiting: int = tx.value(
        """SELECT count(*) FROM (
               SELECT 1 AS one FROM urls WHERE launch_id = :id AND state = 'leased'
               UNION ALL SELECT 1 FROM urls WHERE launch_id = :id AND state = 'deferred'
               UNION ALL SELECT 1 FROM origins o JOIN urls u ON u.origin_id = o.id AND u.state = 'queued'
                         WHERE o.launch_id = :id AND o.state <> 'idle'
               LIMIT :most) AS waiting""",
        id=launch_id,
        most=most,
    )
    return waiting


def _seeds_to_come(launch: Launch) -> str | None:
    return f"{counted(launch.seeds_to_come, 'seed')} still to be queued" if launch.seeds_to_come else None


def _without_news(tx: Tx, launch_id: int) -> str | None:
    stale = stalest(tx, launch_id)
    return f"the last {stale.pages:,} pages from {stale.url} showed nothing new" if stale else None


def _long_rest(tx: Tx, launch: Launch) -> str | None:
    """Describes the wait that ends first, if few hosts have work left and all of them are waiting."""
    if tx.value(f"SELECT 1 {_BUSY} LIMIT 1 OFFSET {MOST_HOSTS_EXPLAINED}", id=launch.id):
        return None
    soon = tx.now + LONGEST_SLEEP
    if tx.value(f"SELECT 1 FROM {_BUSY_HOSTS} AND t.next_at <= :soon LIMIT 1", id=launch.id, soon=soon):
        return None
    rest = tx.one(
        f"""SELECT o.host, o.failures, o.trouble, o.crawl_delay, t.answered_at, t.next_at, t.slowed_at
            FROM {_BUSY_HOSTS} ORDER BY t.next_at LIMIT 1""",
        id=launch.id,
    )
    if rest is None:
        return None
    if rest.answered_at < launch.started_at:
        cause = "a rest left by an earlier run"
    elif rest.trouble and (rest.failures or rest.slowed_at >= rest.answered_at):
        cause = f"a rest because {rest.trouble}"
    elif rest.crawl_delay and rest.crawl_delay >= rest.next_at - rest.answered_at - 1:
        cause = f"its Crawl-delay of {rest.crawl_delay:g} s"
    else:
        cause = "the rest between requests"
    return f"waiting {in_time(max(0, rest.next_at - tx.now))} for {rest.host}: {cause}"


def _next_retry(tx: Tx, launch_id: int) -> str | None:
    retry = tx.one(
        """SELECT url, reason, not_before FROM urls WHERE launch_id = :id AND state = 'deferred'
           ORDER BY not_before LIMIT 1""",
        id=launch_id,
    )
    if retry is None:
        return None
    return f"retrying {retry.url} in {max(0, retry.not_before - tx.now):.0f} s: {retry.reason}"
