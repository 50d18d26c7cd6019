"""Removing a launch's block. What it took out of the queue goes back, and pages are read again for links it refused.

The block stops applying at once, but its row stays until that work is done.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from math import inf

from msgspec import structs

from hirsel.shared.base.errors import NotFound
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import blocks, origins, pruned
from hirsel.shared.frontier.admit.admission import extract_again
from hirsel.shared.frontier.admit.rereading import send_soon
from hirsel.shared.frontier.launch import backlog, launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.launch.stops import leave_urls
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.steer.changes import Effect, Steering, steer_by
from hirsel.shared.frontier.steer.restarts import reweigh_seeds, rewind_idle_clocks
from hirsel.shared.frontier.sweeps import WHOLE_LAUNCH, Deletion, Stage
from hirsel.shared.rules.block_patterns import matched_by
from hirsel.shared.rules.job_model import AddedBlock, ScopeRule
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services


def unblock_in_job(services: Services, job_id: str, which: int | ScopeRule, seconds: float = inf) -> str:
    """`which` is the block's id, or its rule. The rate-limiter does whatever is left after `seconds`."""
    with services.db.write() as tx:
        launch = launches.latest(tx, job_id)
        block = _find(tx, launch, which)
        if launch.state == "cancelled" or pruned.is_pruned(tx, launch.id):
            blocks.remove(tx, block.id, launch.id)
            detail = f"Removed the block ({matched_by(block.rule)}). Crawl again to capture what it kept out."
            change_log.record(tx, launch.id, "unblock", detail)
            return detail
    if block.is_lifted:
        backlog.work_off(services.db, launch.id)
        if block not in services.db.query(blocks.listed, launch.id, with_lifted=True):
            return f"Removed the block ({matched_by(block.rule)})."
    return steer_by(services, job_id, lambda tx, launch: partial(_lift, block_id=block.id), seconds).detail


def _find(tx: Tx, launch: Launch, which: int | ScopeRule) -> blocks.Block:
    own = [each for each in blocks.listed(tx, launch.id, with_lifted=True) if each.launch_id == launch.id]
    if found := next((each for each in reversed(own) if which in (each.id, each.rule)), None):
        return found
    known = "; ".join(matched_by(each.rule) for each in own[:20]) or "none"
    raise NotFound(f"The latest run of {launch.job_id} has no such block. It has: {known}.")


def _lift(tx: Tx, launch: Launch, block_id: int) -> Effect:
    block, listed = _find(tx, launch, block_id), blocks.listed(tx, launch.id)
    removal = BlockRemoval(
        launch_id=launch.id,
        block_id=block.id,
        rule=AddedBlock(**structs.asdict(block.rule)),
        places=[] if block.is_lifted else list(range(listed.index(block), len(listed))),
    )
    blocks.lift(tx, block.id)
    blocks.ask_blocked_sites_again(tx)
    return Effect("unblock", f"Began to remove the block ({matched_by(block.rule)}).", sweep=removal)


class BlockRemoval(Steering, tag="unblock", kw_only=True):
    """Reading the pages counts blocked links afresh."""

    block_id: int
    rule: AddedBlock
    places: list[int]  # in the launch's list of blocks: its own, and those of the blocks after it
    unblocked: int = 0

    def stages(self) -> Sequence[Stage | Deletion]:
        is_blocked = "state = 'skipped' AND cause = 'blocked'"
        return [
            Stage("seeds", self.its_seeds, self._reset),
            self.requeue_among(self.its_urls),
            Deletion("blocked_links", "launch_id, key", WHOLE_LAUNCH),
            Stage("urls", self.its_urls, self._unblock, is_blocked, sift=self._matching),
            Stage("captures", WHOLE_LAUNCH, _read_again),
        ]

    def conclusion(self, tx: Tx) -> str:
        return (
            f"Removed the block ({matched_by(self.rule)}); {counted(self.unblocked, 'URL')} back in the queue, and "
            f"pages are read again for the links that it refused.{self.held_back(tx)}"
        )

    def finish(self, tx: Tx, conclusion: str) -> None:
        tx.run("DELETE FROM blocks WHERE id = :id", id=self.block_id)
        super().finish(tx, conclusion)

    def _reset(self, tx: Tx, seed_ids: list[int]) -> None:
        # Refusals are counted by a block's place in the list, so they must move as the list does.
        labels, where = [f"added_blocks[{place}]" for place in self.places], "seed_id IN :ids AND rule = :old"
        if labels:
            tx.run(f"DELETE FROM refusals WHERE {where}", ids=seed_ids, old=labels[0])
        for new, old in pairwise(labels):
            tx.run(f"UPDATE refusals SET rule = :new WHERE {where}", ids=seed_ids, old=old, new=new)
        tx.run("UPDATE seeds SET blocked = 0 WHERE id IN :ids AND blocked <> 0", ids=seed_ids)
        rewind_idle_clocks(tx, seed_ids)
        reweigh_seeds(tx, self.launch_id, seed_ids)

    def _matching(self, tx: Tx, url_ids: list[int]) -> list[int]:
        rows = tx.all("SELECT id, url, via FROM urls WHERE id IN :ids", ids=url_ids)
        return [row.id for row in rows if blocks.refusal((self.rule,), row.url, [row.via or ""])]

    def _unblock(self, tx: Tx, url_ids: list[int]) -> None:
        """A fetcher skips again any that another block matches."""
        origin_ids = tx.column(
            """UPDATE urls SET state = 'queued', status = NULL, cause = NULL, reason = NULL
               WHERE id IN :ids RETURNING origin_id""",
            ids=url_ids,
        )
        origins.wake(tx, set(origin_ids))
        leave_urls(tx, url_ids)
        self.unblocked += len(url_ids)


def _read_again(tx: Tx, capture_ids: list[int]) -> None:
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
    send_soon(tx, extract_again(tx, read))
