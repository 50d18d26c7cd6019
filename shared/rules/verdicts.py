"""Whether a seed was captured whole, and if not, why."""

from typing import Literal, NamedTuple, get_args

from msgspec import Struct, field

from hirsel.shared.base.remedies import Action, Remark, Remedy
from hirsel.shared.rules.causes import LOGIN_LOST, WALL, Cause, remedy_for, stop_in_words
from hirsel.shared.rules.shortfalls import A_FEW, Losses, ShortfallCause, shortfalls
from hirsel.shared.rules.walls import REFUSALS

# Worst first. The overview of jobs lists those up to `limit` as trouble.
SeedOutcome = Literal["failed", "blocked", "partial", "limit", "cancelled", "running", "complete"]

WORST_FIRST: tuple[SeedOutcome, ...] = get_args(SeedOutcome)
_REFUSING: tuple[Cause, ...] = ("too_many_requests", "challenge")

_TOO_MANY_LOST = 0.2


class Pages(Struct):
    """Counts of what happened to the pages on a seed's own site, other than its front page."""

    given: int = 0
    refused: int = 0
    challenged: int = 0  # included in `refused`
    forbidden: int = 0  # by robots.txt
    lost: int = 0  # to server or network errors
    missing: int = 0  # answered 404 or 410
    refusal: str | None = None  # an example
    loss: str | None = None  # an example


class ClosedLinks(NamedTuple):
    """Links that were not followed, because they lead into a trap or to other views of what is held."""

    links: int
    family: str  # of some of them
    are_views: bool


class Evidence(Struct, kw_only=True):
    """What a seed's verdict is based on. `front_*` describes the seed's URL, or its last redirect target."""

    has_work: bool = False
    stopped_by: str | None = None
    left: int = 0
    over_quota: int = 0  # refused by warcprox, at a soft limit
    cut: int = 0  # responses that a limit cut short
    wall: str | None = None
    screen: str | None = None  # if all its pages show one consent or paywall screen
    login_failure: str | None = None
    turned_away: int = 0  # pages that redirected to the login page although the seed was logged in
    given_up: int = 0  # URLs on its own site that were failed in bulk, or whose host was gone
    given_up_cause: Cause | None = None
    given_up_because: str = ""
    pages: Pages = field(default_factory=Pages)
    losses: Losses = field(default_factory=Losses)
    closed: list[ClosedLinks] = []
    change_links: int = 0  # left because their addresses order a change
    front_state: str = "fetched"
    front_status: int | None = 200
    front_cause: Cause | None = None
    front_reason: str | None = None


class Verdict(NamedTuple):
    outcome: SeedOutcome
    remarks: tuple[Remark, ...] = ()
    limit: str | None = None
    causes: tuple[ShortfallCause, ...] = ()  # of a partial seed


def verdict(seen: Evidence) -> Verdict:
    if seen.stopped_by == "cancelled" and (seen.left or seen.has_work):
        return _because("cancelled", f"{seen.left:,} left")
    if seen.has_work:
        return _because("running")
    found = (
        _by_login(seen)
        or _by_front(seen)
        or _by_wall(seen)
        or (_because("blocked", seen.screen) if seen.screen else None)
        or _by_host(seen)
        or _by_limit(seen)
        or _by_pages(seen.pages)
        or _by_losses(seen.losses)
        or _because("complete", _blemishes(seen))
    )
    remarks = [*found.remarks, *map(_closed_remark, seen.closed)]
    if seen.change_links:
        remarks.append(
            Remark(f"{_left(seen.change_links)} as likely to delete, buy, vote or subscribe", None)
        )
    return found._replace(remarks=tuple(remarks))


def _because(
    outcome: SeedOutcome, text: str | None = None, action: Action | None = None, limit: str | None = None
) -> Verdict:
    remedy = Remedy(action, limit or "") if action else None
    return Verdict(outcome, (Remark(text, remedy),) if text else (), limit)


def _left(links: int) -> str:
    return f"{links:,} {'link was' if links == 1 else 'links were'} left"


def _closed_remark(closed: ClosedLinks) -> Remark:
    links = _left(closed.links)
    if closed.are_views:
        return Remark(f"{links} as forms or other views of what is held", Remedy(Action.SEE_VIEWS))
    return Remark(f"{links} as a likely trap (in {closed.family})", Remedy(Action.SEE_TRAPS))


def _by_login(seen: Evidence) -> Verdict | None:
    if cause := seen.login_failure or (
        seen.stopped_by == LOGIN_LOST and seen.left and stop_in_words(LOGIN_LOST)
    ):
        return _because("blocked", cause + (f"; {seen.left:,} left" if seen.left else ""), Action.MEND_LOGIN)
    if seen.turned_away > seen.pages.given:
        return _because("blocked", "most pages sent the crawler to the login page", Action.MEND_LOGIN)
    return None


def _by_front(seen: Evidence) -> Verdict | None:
    status, reason = seen.front_status or 0, seen.front_reason or ""
    remedy = remedy_for(status, seen.front_cause)
    remarks = (Remark(reason, remedy),) if reason else ()
    if seen.front_state in ("forbidden", "skipped") and not seen.over_quota:
        return Verdict("blocked", remarks)
    if seen.front_cause == "record_lost" and seen.pages.given:
        return None  # the seed's other pages are still archived
    if seen.front_state == "failed":
        return Verdict("blocked" if seen.front_cause in _REFUSING else "failed", remarks)
    if seen.front_state != "fetched":
        return None
    if seen.front_cause == "challenge":
        return _because("blocked", f"the server answered {status} with {reason}")
    if status >= 400:
        return _because("blocked" if status in REFUSALS else "failed", f"the server answered {status}")
    if status >= 300 and status != 304:
        return _because("failed", f"it answered {status}, with a redirect that loops or cannot be followed")
    if seen.front_cause in ("links_unread", "broken_reply"):
        return _because("failed", reason)
    if seen.front_cause == "cut_at_size":
        return _because(
            "limit", "the seed itself was cut at the size limit", Action.RAISE_FILE_SIZE, "max_size"
        )
    return None


def _by_wall(seen: Evidence) -> Verdict | None:
    if not (seen.wall or (seen.stopped_by == WALL and seen.left)):
        return None
    return _because(
        "blocked", (seen.wall or stop_in_words(WALL)) + (f"; {seen.left:,} left" if seen.left else "")
    )


def _by_host(seen: Evidence) -> Verdict | None:
    """The verdict if the host was given up. A few pages that always answer 503 or 429 do not count as that."""
    because = seen.given_up_because
    answers = seen.given_up_cause in (*_REFUSING, "server_error")
    if not seen.given_up or (answers and seen.given_up <= A_FEW):
        return None
    return _because(
        "blocked" if seen.given_up_cause in _REFUSING else "failed",
        f"{because}; {seen.given_up:,} not fetched",
    )


def _by_limit(seen: Evidence) -> Verdict | None:
    limit = stop_in_words(seen.stopped_by or "")
    if seen.stopped_by and seen.left:
        return _because(
            "limit", f"{limit} was reached with {seen.left:,} left", Action.RAISE_LIMIT, seen.stopped_by
        )
    if seen.cut and (seen.stopped_by or "").endswith(("time_limit", "max_duration")):
        return _because("limit", f"{limit} cut a response short", Action.RAISE_LIMIT, seen.stopped_by)
    if seen.over_quota:
        return _because(
            "limit", f"warcprox's quota was reached with {seen.over_quota:,} left", limit="warcprox_meta"
        )
    return None


def _by_pages(pages: Pages) -> Verdict | None:
    asked = pages.given + pages.refused + pages.lost
    if not pages.given and (pages.refused > 1 or pages.challenged):
        return _because(
            "blocked", f"no inner page was given: {pages.refused:,} refused, as with {pages.refusal}"
        )
    if pages.challenged > pages.given:
        return _because("blocked", f"{pages.challenged:,} of {asked:,} inner pages were challenge pages")
    if pages.lost * 2 > asked or (pages.lost > A_FEW and pages.lost >= _TOO_MANY_LOST * asked):
        return _because("failed", f"{pages.lost:,} of {asked:,} inner pages failed, as with {pages.loss}")
    if not pages.given and pages.forbidden:
        return _because("blocked", f"robots.txt forbids every page but the seed ({pages.forbidden:,} found)")
    return None


def _by_losses(losses: Losses) -> Verdict | None:
    if not (found := shortfalls(losses)):
        return None
    causes = tuple(dict.fromkeys(each.cause for each in found))
    return Verdict("partial", tuple(each.remark for each in found), causes=causes)


def _blemishes(seen: Evidence) -> str | None:
    counts = {
        "refused": seen.pages.refused,
        "failed": seen.pages.lost,
        "not found": seen.pages.missing,
        "forbidden by robots.txt": seen.pages.forbidden,
        "cut short": seen.cut,
    }
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or None
