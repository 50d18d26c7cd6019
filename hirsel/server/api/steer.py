"""Steering a launch, and blocks on the whole installation."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any

from msgspec import Struct, structs
from pydantic import Field

from hirsel.server.api.bodies import UploadedFile, check_may_extend, load
from hirsel.server.api.contents import Number
from hirsel.server.api.cursors import ListPage, Paged, Paging
from hirsel.server.api.lookups import Latest, TheLaunch, url_in
from hirsel.server.api.router import BodySpec, Done, Who, api_router, blaming, refusing_as
from hirsel.server.auth import Context, Here
from hirsel.server.errors import FieldError, FieldProblem, faults_of
from hirsel.server.roles import needs
from hirsel.shared.base import quantities
from hirsel.shared.base.errors import Conflict, NotFound
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import blocks, seeds
from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.admit.branches import Branch
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.steer import budgets, closed_branches, new_blocks, new_seeds, retries
from hirsel.shared.frontier.steer.change_log import Change, changes_of
from hirsel.shared.frontier.steer.changes import ChangePlan, steer_by
from hirsel.shared.frontier.steer.removed_blocks import unblock_in_job
from hirsel.shared.rules.block_patterns import in_words, matched_by
from hirsel.shared.rules.conditions import spell
from hirsel.shared.rules.job_model import ScopeRule
from hirsel.shared.runtime.db.batches import REQUEST_SHARE

router = api_router("steering")

Text = Annotated[str, Field(max_length=2000)]
Total = Annotated[float | str | None, Field(description="The new total, or `none` for no limit.")]


class MoreSeeds(BodySpec):
    seeds: list[str | dict[str, Any]] | None = None
    upload: UploadedFile | None = None
    skip_bad: bool = False


class SeedsAdded(Done):
    warnings: list[FieldProblem]
    skipped: list[FieldProblem]


class NewBlock(BodySpec):
    place: Annotated[Text | None, Field(description="A host with its subdomains, or how the URLs start.")] = (
        None
    )
    substring: Text | None = None
    regex: Text | None = None
    pattern: Annotated[Text | None, Field(description="Found anywhere in a URL. It goes alone.")] = None
    reason: Text = ""

    def rule(self) -> ScopeRule:
        if self.pattern:
            if self.place or self.substring or self.regex:
                raise FieldError("pattern", "Give a pattern alone, with no place, substring or regex.")
            with blaming("pattern"):
                return new_blocks.rule_for_pattern(self.pattern)
        for field, parts in (("regex", (None, None, self.regex)), ("place", (self.place,))):
            if parts[-1]:
                with blaming(field):
                    new_blocks.rule_from(*parts)
        with blaming("substring" if self.substring else "place"):
            return new_blocks.rule_from(self.place, self.substring, self.regex)


class BlockLine(Struct):
    id: int
    rule: ScopeRule
    text: str
    reason: str
    added: datetime
    everywhere: bool
    meaning: str
    lifted: bool  # it no longer applies, but its removal is not finished


class BlockAdded(Done):
    id: int


class Retry(BodySpec):
    """What to retry: a URL, a seed, or with neither, everything that failed."""

    url: str | None = None
    seed: str | None = None


class HigherBudget(BodySpec):
    items: Total = None
    bytes: Total = None
    time: Total = None
    seed: str | None = None
    whole_launch: Annotated[bool, Field(description="Raise job_limits, and not each seed's.")] = False


class ReopenBody(BodySpec):
    family: Annotated[Text | None, Field(description="A family, or a URL in it.")] = None
    all: bool = False


class Trap(Branch):
    seed: str


@router.post("/jobs/{job}/seeds")
@needs("curator")
def add_seeds(launch: Latest, body: MoreSeeds, context: Here, caller: Who) -> SeedsAdded:
    """Adds seeds, with the job's settings. A finished launch resumes."""
    with context.services.db.read() as tx:
        defaults = seeds.defaults(tx, launch.id)
    check_may_extend(context, caller, defaults)
    job, warnings, skipped = load(context, body.model_dump(exclude_none=True), defaults)
    done = _steer(context, launch, partial(new_seeds.add_seeds, addition=job))
    return SeedsAdded(done.detail, faults_of(warnings), faults_of(skipped))


@router.get("/jobs/{job}/blocks")
@needs("viewer")
def list_job_blocks(launch: TheLaunch, context: Here, paging: Paged) -> ListPage[BlockLine]:
    """The blocks that were added to the launch, and those of the whole installation."""
    return _blocks(context, launch.id, paging)


@router.post("/jobs/{job}/blocks")
@needs("curator")
def block_in_job(launch: Latest, body: NewBlock, context: Here) -> Done:
    """Adds a block to the launch. URLs that match leave the queue at once."""
    rule = body.rule()
    with refusing_as(Conflict):
        return Done(new_blocks.block_in_job(context.services.db, launch.job_id, rule, body.reason))


@router.delete("/jobs/{job}/blocks/{block}")
@needs("curator")
def remove_job_block(launch: Latest, block: Number, context: Here) -> Done:
    """Removes one of the launch's own blocks. What it kept out is crawled, and a finished launch resumes."""
    return Done(unblock_in_job(context.services, launch.job_id, block, REQUEST_SHARE))


@router.post("/jobs/{job}/retry")
@needs("curator")
def retry_failures(launch: Latest, context: Here, body: Retry = Retry()) -> Done:  # noqa: B008 (never changed)
    if body.url and body.seed:
        raise FieldError("seed", "Give a url or a seed, and not both.")
    if body.url:
        return _steer(context, launch, partial(retries.retry_url, url=url_in("url", body.url)))
    seed = body.seed and url_in("seed", body.seed)
    return _steer(context, launch, partial(retries.retry_failures, seed_url=seed))


@router.post("/jobs/{job}/budget")
@needs("curator")
def raise_budget(launch: Latest, body: HigherBudget, context: Here) -> Done:
    """Raises a budget. A finished launch resumes from where it stopped."""
    wanted = {}
    for limit, field, read in (
        ("max_items", "items", quantities.count),
        ("max_bytes", "bytes", quantities.size),
        ("max_duration", "time", quantities.seconds),
    ):
        if (total := getattr(body, field)) is not None:
            with blaming(field):
                wanted[limit] = budgets.read_total(str(total).removesuffix(".0"), read)
    if not wanted:
        raise FieldError("items", "Give any of items, bytes and time.")
    if body.whole_launch and body.seed:
        raise FieldError("seed", "Give a seed or whole_launch, and not both.")
    if body.whole_launch:
        return _steer(context, launch, partial(budgets.raise_job_limits, wanted=wanted))
    seed = body.seed and url_in("seed", body.seed)
    return _steer(context, launch, partial(budgets.raise_seed_budgets, wanted=wanted, seed_url=seed))


@router.get("/jobs/{job}/traps")
@needs("viewer")
def list_traps(launch: TheLaunch, context: Here, paging: Paged) -> ListPage[Trap]:
    """The branches that were closed as crawler traps, or left out as views of what is held."""
    with context.services.db.read() as tx:
        closed = branches.closed_branches(tx, launch.id, paging.after(tuple[int, str]), paging.limit + 1)
        known = seeds.load(tx, {each.seed_id for each in closed})
    traps = [Trap(**structs.asdict(each), seed=known[each.seed_id].url) for each in closed]
    return paging.page(traps, lambda trap: (trap.seed_id, trap.family))


@router.post("/jobs/{job}/traps/reopen")
@needs("curator")
def reopen_traps(launch: Latest, body: ReopenBody, context: Here) -> Done:
    if bool(body.family) == body.all:
        raise FieldError("family", "Name a family, or a URL in it, or else set `all`.")
    return _steer(context, launch, partial(closed_branches.reopen_branches, name=body.family or None))


@router.get("/jobs/{job}/changes")
@needs("viewer")
def list_job_changes(launch: TheLaunch, context: Here, paging: Paged) -> ListPage[Change]:
    """Changes made to the launch through the API or the command line, oldest first."""
    with context.services.db.read() as tx:
        made = list(enumerate(changes_of(tx, launch.id)))
    page = paging.of_all(made, lambda each: f"{each[0]:012}")
    return ListPage([change for _, change in page.items], page.next)


@router.get("/blocks")
@needs("viewer")
def list_blocks(context: Here, paging: Paged) -> ListPage[BlockLine]:
    return _blocks(context, 0, paging)


@router.post("/blocks", status_code=201)
@needs("operator")
def block_everywhere(body: NewBlock, context: Here) -> BlockAdded:
    """Adds a block that applies to every job, running or future. It needs a reason."""
    rule = body.rule()
    if not body.reason.strip():
        raise FieldError("reason", "A block on the whole installation needs a reason.")
    number, pruned = new_blocks.block_everywhere(context.services.db, rule, body.reason)
    return BlockAdded(f"Blocked {matched_by(rule)}, in every job; {counted(pruned, 'URL')} pruned.", number)


@router.delete("/blocks/{block}")
@needs("operator")
def lift_block(block: Number, context: Here) -> Done:
    with context.services.db.write() as tx:
        if not (found := next((each for each in blocks.listed(tx) if each.id == block), None)):
            raise NotFound("There is no such block. Someone may have removed it already.")
        blocks.remove(tx, block)
    return Done(f"Removed the block ({matched_by(found.rule)}).")


def _blocks(context: Context, launch_id: int, paging: Paging) -> ListPage[BlockLine]:
    with context.services.db.read() as tx:
        found = blocks.listed(tx, launch_id, with_lifted=True)
    lines = (
        BlockLine(
            b.id, b.rule, spell(b.rule), b.reason, b.added, b.launch_id is None, in_words(b.rule), b.is_lifted
        )
        for b in found
    )
    return paging.of_all(lines, lambda block: f"{block.id:020}")


def _steer(context: Context, launch: Launch, plan: ChangePlan) -> Done:
    with refusing_as(Conflict):
        return Done(steer_by(context.services, launch.job_id, plan, REQUEST_SHARE).detail)
