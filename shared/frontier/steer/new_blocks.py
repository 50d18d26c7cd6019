"""Adding blocks, which take what they match out of the queues at once."""

from collections.abc import Iterator

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.problems import Mistake
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.stored_text import storable
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import blocks, captures, origins
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.urls import BLOCKED, VOID_IF_GUESS, WAITING
from hirsel.shared.jobs.addresses import read_address
from hirsel.shared.jobs.shapes import check_regex, text
from hirsel.shared.rules.block_patterns import anywhere, matched_by
from hirsel.shared.rules.conditions import matches
from hirsel.shared.rules.job_model import AddedBlock, ScopeRule
from hirsel.shared.rules.order import ROBOTS_TIER
from hirsel.shared.runtime.db.database import LAUNCHES, Database
from hirsel.shared.web.urls import canonical

_AT_ONCE = 5000


def rule_from(place: str | None, substring: str | None = None, regex: str | None = None) -> ScopeRule:
    """Builds a block. `place` is a host, including its subdomains, or a URL prefix under either scheme."""
    if not any(each and each.strip() for each in (place, substring, regex)):
        raise InputError("Say what to block.", Remedy(Action.NAME_BLOCK))
    try:
        rule = AddedBlock(substring=substring and text(substring), regex=regex and check_regex(text(regex)))
        return _at_place(rule, text(place)) if place else rule
    except Mistake as mistake:
        raise InputError(f"That block cannot be used: {mistake.cause}. {mistake.remedy}") from None


def rule_for_pattern(pattern: str) -> ScopeRule:
    """Builds a block of the URLs that hold the pattern anywhere."""
    if not pattern.strip("* "):
        raise InputError("That pattern would block every address. Give some text that the addresses hold.")
    rule = anywhere(pattern.strip())
    return rule_from(None, rule.substring, rule.regex)


def _at_place(rule: ScopeRule, place: str) -> ScopeRule:
    place = place.removeprefix("*.").rstrip("*")
    if "*" in place:
        raise InputError("A site or the start of an address can have no * in it. Block it as a pattern.")
    if place.startswith("/") and not (place.startswith("//") or rule.substring):
        return AddedBlock(substring=place, regex=rule.regex)  # a path, on any site
    form = canonical(read_address(place if "://" in place else f"http://{place}").url)
    rest = form.url.partition("://")[2]
    if rest == f"{form.host}/":
        return AddedBlock(domain=form.host, substring=rule.substring, regex=rule.regex)
    if rule.substring:
        raise InputError("Text to look for goes with a host, and not with a URL. Leave one of them out.")
    return AddedBlock(domain=form.host, substring=f"://{rest}", regex=rule.regex)


def block_in_job(db: Database, job_id: str, rule: ScopeRule, reason: str) -> str:
    """Adds a block to the launch. It also prunes URLs that a limit left, so raising the limit cannot requeue them."""
    with db.write() as tx:
        launch = launches.latest(tx, job_id)
        if launch.state == "cancelled":
            raise InputError(
                f"Run {launch.number} of {job_id} was cancelled. Put the block in the job's settings."
            )
        if not any(each.launch_id and each.rule == rule for each in blocks.listed(tx, launch.id)):
            blocks.add(tx, launch.id, rule, reason)
        detail = f"Blocked {matched_by(rule)}{f' ({reason})' if reason else ''}"
        change = change_log.record(tx, launch.id, "block", f"{detail}.")
    detail += f"; {counted(_prune(db, launch.id, rule, (*WAITING, 'left')), 'URL')} pruned."
    with db.write() as tx:
        change_log.amend(tx, change, detail)
    return detail


def block_everywhere(db: Database, rule: ScopeRule, reason: str) -> tuple[int, int]:
    """The block's number, and how many URLs it pruned."""
    if not reason.strip():
        raise InputError("A block on the whole installation needs a reason.", Remedy(Action.GIVE_REASON))
    with db.write() as tx:
        if any(each.rule == rule for each in blocks.listed(tx)):
            raise InputError("That is blocked already.", Remedy(Action.LIST_BLOCKS))
        number = blocks.add(tx, None, rule, reason)
        going = launches.not_ended(tx)
    total = 0
    for launch in going:
        if pruned := _prune(db, launch.id, rule, WAITING):
            total += pruned
            detail = (
                f"The installation blocked {matched_by(rule)} ({reason}); {counted(pruned, 'URL')} pruned."
            )
            with db.write() as tx:
                change_log.record(tx, launch.id, "block", detail)
    return number, total


def _prune(db: Database, launch_id: int, rule: ScopeRule, states: tuple[str, ...]) -> int:
    """Skips the queued URLs that match. Matching runs outside the write lock; meanwhile fetchers obey the block."""
    pruned = 0
    for url_ids in matching(db, launch_id, rule, states):
        with db.write() as tx:
            rows = tx.all(
                f"""UPDATE urls SET state = 'skipped', status = :status, cause = 'blocked', reason = :reason,
                          {VOID_IF_GUESS}
                   WHERE id IN :ids AND state IN :states RETURNING id, origin_id""",
                ids=url_ids,
                states=states,
                status=BLOCKED,
                reason=storable(f"it matches the block ({matched_by(rule)})"),
            )
            captures.log_unfetched(tx, [row.id for row in rows], BLOCKED)
            tx.run("UPDATE launches SET logged = FALSE WHERE id = :id", id=launch_id)
            origins.wake(tx, {row.origin_id for row in rows})
            tx.ring(LAUNCHES)
        pruned += len(rows)
    return pruned


def matching(db: Database, launch_id: int, rule: ScopeRule, states: tuple[str, ...]) -> Iterator[list[int]]:
    """The ids of the URLs in these states that the rule matches, in batches."""
    start = ""
    while True:
        with db.read() as tx:
            rows = tx.all(
                f"""SELECT id, key, url, via FROM urls WHERE launch_id = :launch AND key > :start
                    AND state IN :states AND tier <> {ROBOTS_TIER} ORDER BY key LIMIT {_AT_ONCE}""",
                launch=launch_id,
                start=start,
                states=states,
            )
        if not rows:
            return
        start = rows[-1].key
        if ids := [row.id for row in rows if matches(rule, row.url, [row.via or ""])]:
            yield ids
