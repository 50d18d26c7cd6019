"""Removing a launch's block. What it took out of the queue goes back, and pages are read again for links it refused.

The block stops applying at once, but its row stays until that work is done, a batch in each transaction. So a removal
that is cut short can be seen, and asked for again.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise

from hirsel.shared.base.errors import Conflict, NotFound, TransientError
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import blocks, origins, pruned
from hirsel.shared.frontier.admit.admission import extract_again
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.launch.stops import leave_the_rest
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.steer.changes import Effect, steer
from hirsel.shared.frontier.steer.new_blocks import matching
from hirsel.shared.frontier.steer.restarts import all_seeds, restart, rewind_idle_clocks, still_stopped
from hirsel.shared.rules.block_patterns import matched_by
from hirsel.shared.rules.job_model import ScopeRule
from hirsel.shared.runtime.db.database import FRONTIER, Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.work_orders import for_extractor
from hirsel.shared.runtime.worker import publish_all

AT_ONCE = 2000


def unblock_in_job(services: Services, job_id: str, which: int | ScopeRule) -> str:
    """`which` is the block's id, or its rule."""
    with services.db.write() as tx:
        launch = launches.latest(tx, job_id)
        block = _find(tx, launch, which)
        if launch.state == "cancelled" or pruned.is_pruned(tx, launch.id):
            blocks.remove(tx, block.id, launch.id)
            detail = f"Removed the block ({matched_by(block.rule)}). Crawl again to capture what it kept out."
            change_log.record(tx, launch.id, "unblock", detail)
            return detail
    begun = steer(services, job_id, partial(_lift, block_id=block.id))
    requeued = _BlockRemoval(services, launch.id, block).run()
    with services.db.read() as tx:
        detail = (
            f"Removed the block ({matched_by(block.rule)}); {counted(requeued, 'URL')} back in the queue, and "
            f"pages are read again for the links that it refused.{still_stopped(tx, all_seeds(tx, launch.id))}"
        )
    with services.db.write() as tx:
        tx.run("DELETE FROM blocks WHERE id = :id", id=block.id)
        change_log.amend(tx, begun.change_id, detail)
        tx.ring(FRONTIER)
    return detail


def _find(tx: Tx, launch: Launch, which: int | ScopeRule) -> blocks.Block:
    own = [each for each in blocks.listed(tx, launch.id, with_lifted=True) if each.launch_id == launch.id]
    if found := next((each for each in reversed(own) if which in (each.id, each.rule)), None):
        return found
    known = "; ".join(matched_by(each.rule) for each in own[:20]) or "none"
    raise NotFound(f"The latest run of {launch.job_id} has no such block. It has: {known}.")


def _lift(tx: Tx, launch: Launch, block_id: int) -> Effect:
    block = _find(tx, launch, block_id)
    if not block.is_lifted:
        _renumber_refusals(tx, launch, block)
    blocks.lift(tx, block.id)
    blocks.ask_blocked_sites_again(tx)
    return Effect("unblock", f"Began to remove the block ({matched_by(block.rule)}).")


def _renumber_refusals(tx: Tx, launch: Launch, block: blocks.Block) -> None:
    """Refusals are counted by a block's place in the list, so they must move as the list does."""
    listed = blocks.listed(tx, launch.id)
    labels = [f"added_blocks[{place}]" for place in range(listed.index(block), len(listed))]
    where = "seed_id IN (SELECT id FROM seeds WHERE launch_id = :id) AND rule = :old"
    tx.run(f"DELETE FROM refusals WHERE {where}", id=launch.id, old=labels[0])
    for new, old in pairwise(labels):
        tx.run(f"UPDATE refusals SET rule = :new WHERE {where}", id=launch.id, old=old, new=new)


class _BlockRemoval:
    def __init__(self, services: Services, launch_id: int, block: blocks.Block) -> None:
        self._services, self._launch_id, self._block = services, launch_id, block

    def run(self) -> int:
        """Returns how many URLs went back into the queue. Reading the pages counts blocked links afresh."""
        for ids in self._batches("seeds", "id"):
            with self._turn() as tx:
                tx.run("UPDATE seeds SET blocked = 0 WHERE id IN :ids", ids=ids)
                rewind_idle_clocks(tx, ids)
                restart(tx, launches.get(tx, self._launch_id), ids)
        for keys in self._batches("blocked_links", "key"):
            with self._turn() as tx:
                sql = "DELETE FROM blocked_links WHERE launch_id = :id AND key IN :keys"
                tx.run(sql, id=self._launch_id, keys=keys)
        held = matching(self._services.db, self._launch_id, self._block.rule, ("skipped",))
        requeued = sum(map(self._requeue, held))
        for ids in self._batches("captures", "id"):
            self._read_again(ids)
        return requeued

    def _requeue(self, url_ids: list[int]) -> int:
        """A fetcher skips again any that another block matches."""
        with self._turn() as tx:
            rows = tx.all(
                """UPDATE urls SET state = 'queued', status = NULL, cause = NULL, reason = NULL
                   WHERE id IN :ids AND state = 'skipped' AND cause = 'blocked' RETURNING origin_id, seed_id""",
                ids=url_ids,
            )
            origins.wake(tx, {row.origin_id for row in rows})
            leave_the_rest(tx, {row.seed_id for row in rows})
        return len(rows)

    def _read_again(self, capture_ids: list[int]) -> None:
        with self._turn() as tx:
            # A new revision makes an extractor that is reading a page under the old blocks read it once more.
            tx.run(
                """UPDATE urls SET revision = revision + 1
                   WHERE id IN (SELECT url_id FROM captures WHERE id IN :ids AND to_extract)""",
                ids=capture_ids,
            )
            read = tx.column(
                """SELECT c.id FROM captures c JOIN urls u ON u.id = c.url_id AND u.capture_id = c.id
                   WHERE c.id IN :ids AND (c.warc_id IS NOT NULL OR c.fresh_id IS NOT NULL)""",
                ids=capture_ids,
            )
            marked = extract_again(tx, read)
        with suppress(TransientError):  # the rate-limiter issues them again
            publish_all(self._services.broker, for_extractor(marked))

    def _batches(self, table: str, key: str) -> Iterator[list[int]]:
        """The keys of the launch's rows, up to the highest that it has now."""
        db, start = self._services.db, -(2**63)
        with db.read() as tx:
            last = tx.value(f"SELECT max({key}) FROM {table} WHERE launch_id = :id", id=self._launch_id)
        while last is not None and start < last:
            with db.read() as tx:
                keys = tx.column(
                    f"""SELECT {key} FROM {table} WHERE launch_id = :id AND {key} > :start
                        ORDER BY {key} LIMIT {AT_ONCE}""",
                    id=self._launch_id,
                    start=start,
                )
            yield keys
            start = max(keys, default=last)

    @contextmanager
    def _turn(self) -> Iterator[Tx]:
        with self._services.db.write() as tx:
            if not launches.reopen(tx, self._launch_id):
                raise Conflict(
                    "The block no longer applies, but the run ended. Crawl again to capture what it kept out."
                )
            blocks.lift(tx, self._block.id)
            yield tx
