"""A seed whose host takes no connections for http is tried over https, as if it had redirected there."""

from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import split


def fall_back(tx: Tx, task: Task) -> None:
    """Queues the seed's https URL, after `task` has failed to connect on its last try."""
    seed = task.seed
    is_first = task.extra.robots_for or task.url == seed.url
    if not (is_first and (twin := _twin_of(seed.url)) and split(task.url).origin == split(seed.url).origin):
        return
    has_answered = tx.value(
        "SELECT 1 FROM seeds s JOIN urls u ON u.id = s.front_id WHERE s.id = :id AND u.state = 'fetched'",
        id=seed.id,
    )
    if not has_answered and not seed.scope(()).blocked(twin):
        current = seeds.load(tx, [seed.id])[seed.id]
        admit(tx, seed.launch_id, [Candidate.of(current, twin, LinkPath(path="R"), seed.url)])


def take_back(tx: Tx, task: Task) -> None:
    """If the host was only down, and a retry has reached it, the verdict rests on the seed's own URL again."""
    if task.url == task.seed.url and (twin := _twin_of(task.url)):
        tx.run(
            """UPDATE seeds SET front_id = :url, front_depth = 0 WHERE id = :seed AND front_depth = 1
               AND EXISTS (SELECT 1 FROM urls u WHERE u.id = seeds.front_id AND u.url = :twin
                           AND u.state <> 'fetched')""",
            url=task.id,
            seed=task.seed.id,
            twin=twin,
        )


def _twin_of(url: str) -> str | None:
    """The https form of an http URL. None if it names a port."""
    if url.startswith("http://") and ":" not in split(url).authority.rpartition("]")[2]:
        return url.replace("http", "https", 1)
    return None
