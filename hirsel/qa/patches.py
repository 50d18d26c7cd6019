"""Queues missing URLs in the launch that missed them, under its usual scope, budgets and politeness."""

from collections.abc import Collection, Sequence

from hirsel.qa.causes import Gap
from hirsel.shared.base.errors import Conflict
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import renders, seeds
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.steer import change_log
from hirsel.shared.frontier.steer.changes import Effect
from hirsel.shared.frontier.steer.restarts import restart, rewind_idle_clocks, still_stopped
from hirsel.shared.rules.causes import LOGIN_LOST, WALL, stop_in_words
from hirsel.shared.rules.order import place
from hirsel.shared.runtime.db.database import Tx

ACTION = "patch"


def require_patchable(tx: Tx, launch: Launch) -> None:
    launches.require_crawl(launch)
    name = f"Run {launch.number} of {launch.job_id}"
    if launches.latest(tx, launch.job_id).id != launch.id:
        raise Conflict(f"{name} cannot be patched, as a later one has begun.")
    if launch.state == "cancelled":
        raise Conflict(f"{name} was cancelled, so it cannot be patched. Crawl the job again.")
    if launch.state != "finished" and not (launch.state != "paused" and _is_being_patched(tx, launch)):
        raise Conflict(f"{name} is {launch.state}. Let it finish before you patch it.")


def _is_being_patched(tx: Tx, launch: Launch) -> bool:
    return [change.action for change in change_log.changes_of(tx, launch.id)[-1:]] == [ACTION]


def why_held_back(tx: Tx, seed_ids: Collection[int]) -> tuple[str | None, bool]:
    """Why nothing more is fetched for these seeds, if that is so, and whether raising a limit would help."""
    stops = sorted({seed.stopped_by for seed in seeds.load(tx, seed_ids).values() if seed.stopped_by})
    if not stops:
        return None, False
    is_limit = bool(set(stops) - {WALL, LOGIN_LOST})
    remedy = "Raise that limit" if is_limit else "Retry the seed"
    causes = " and ".join(map(stop_in_words, stops))
    return (
        f"Some parts were not fetched: {causes} has stopped the crawl. {remedy}, and patch again.",
        is_limit,
    )


def queue_gaps(tx: Tx, launch: Launch, gaps: Sequence[Gap]) -> Effect:
    seed_ids = {gap.page.seed_id for gap in gaps}
    rewind_idle_clocks(tx, seed_ids)
    restart(tx, launch, seed_ids)
    owners = seeds.load(tx, seed_ids)
    candidates = [
        Candidate.of(
            owners[page.seed_id], request.url, way, page.url, headers=request.headers, forced=was_tried
        )
        for page, request, way, was_tried in gaps
        if request.method == "GET"
    ]
    again = admit(tx, launch.id, candidates).to_extract
    # Only the page's own script can say what a POST should carry now, so the page is rendered.
    # So is a page that was never explored, since its controls may lead further than the check went.
    to_render = {
        page
        for page, request, *_ in gaps
        if (request.method != "GET" or (request.is_probe and owners[page.seed_id].settings.explore))
        and not owners[page.seed_id].stopped_by
    }
    for page in to_render:
        seed = owners[page.seed_id]
        priority = place(page.way, seed.settings.priority).priority
        renders.demand(tx, seed.id, page.url_id, page.capture_id, page.url, priority)
    detail = f"Queued {counted(len({each.key for each in candidates}), 'URL')} that replay lacked"
    detail += f", and {counted(len(to_render), 'page')} to render." if to_render else "."
    return Effect(ACTION, detail + still_stopped(tx, seed_ids), again)
