"""Removing a launch's block. What it took out of the queue goes back, and pages are read again for links it refused."""

from functools import partial
from itertools import pairwise

from hirsel.shared.base.errors import NotFound
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import blocks, origins, pruned
from hirsel.shared.frontier.admit.admission import extract_again
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.steer.changes import Effect, steer
from hirsel.shared.frontier.steer.new_blocks import matching
from hirsel.shared.frontier.steer.restarts import all_seeds, restart, rewind_idle_clocks, still_stopped
from hirsel.shared.rules.block_patterns import matched_by
from hirsel.shared.rules.job_model import ScopeRule
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services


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
    # Matching may be slow, so it is done outside the write lock.
    held = [each for ids in matching(services.db, launch.id, block.rule, ("skipped",)) for each in ids]
    return steer(services, job_id, partial(_remove, block_id=block.id, held=held)).detail


def _find(tx: Tx, launch: Launch, which: int | ScopeRule) -> blocks.Block:
    own = [each for each in blocks.listed(tx, launch.id) if each.launch_id == launch.id]
    if found := next((each for each in own if which in (each.id, each.rule)), None):
        return found
    known = "; ".join(matched_by(each.rule) for each in own[:20]) or "none"
    raise NotFound(f"The latest run of {launch.job_id} has no such block. It has: {known}.")


def _remove(tx: Tx, launch: Launch, block_id: int, held: list[int]) -> Effect:
    block, seed_ids = _find(tx, launch, block_id), all_seeds(tx, launch.id)
    _forget_counts(tx, launch, block, seed_ids)
    blocks.remove(tx, block.id, launch.id)
    rewind_idle_clocks(tx, seed_ids)
    # A fetcher skips again any that another block matches.
    requeued = tx.column(
        """UPDATE urls SET state = 'queued', status = NULL, cause = NULL, reason = NULL
           WHERE id IN :ids AND state = 'skipped' AND cause = 'blocked' RETURNING origin_id""",
        ids=held,
    )
    origins.wake(tx, set(requeued))
    restart(tx, launch, seed_ids)
    detail = (
        f"Removed the block ({matched_by(block.rule)}); {counted(len(requeued), 'URL')} back in the queue, "
        f"and pages are read again for the links that it refused.{still_stopped(tx, seed_ids)}"
    )
    return Effect("unblock", detail, _read_again(tx, launch))


def _forget_counts(tx: Tx, launch: Launch, block: blocks.Block, seed_ids: list[int]) -> None:
    """Reading the pages again counts anew the links that other blocks keep out. Refusals go by a block's place."""
    tx.run("DELETE FROM blocked_links WHERE launch_id = :id", id=launch.id)
    tx.run("UPDATE seeds SET blocked = 0 WHERE launch_id = :id", id=launch.id)
    listed = blocks.listed(tx, launch.id)
    labels = [f"added_blocks[{place}]" for place in range(listed.index(block), len(listed))]
    tx.run("DELETE FROM refusals WHERE seed_id IN :ids AND rule = :rule", ids=seed_ids, rule=labels[0])
    for new, old in pairwise(labels):
        sql = "UPDATE refusals SET rule = :new WHERE seed_id IN :ids AND rule = :old"
        tx.run(sql, ids=seed_ids, old=old, new=new)


def _read_again(tx: Tx, launch: Launch) -> list[int]:
    # A new revision makes an extractor that is reading a page under the old blocks read it once more.
    tx.run(
        """UPDATE urls SET revision = revision + 1
           WHERE id IN (SELECT url_id FROM captures WHERE launch_id = :id AND to_extract)""",
        id=launch.id,
    )
    read = tx.column(
        """SELECT c.id FROM captures c JOIN urls u ON u.id = c.url_id AND u.capture_id = c.id
           WHERE c.launch_id = :id AND (c.warc_id IS NOT NULL OR c.fresh_id IS NOT NULL)""",
        id=launch.id,
    )
    return extract_again(tx, read)
