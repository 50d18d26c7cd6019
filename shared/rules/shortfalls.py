"""What makes a seed `partial`: it ran to its end, but a reader will see much less than on the live site.

Every site has a few dead links and failing trackers, so each rule tolerates some loss.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from hirsel.shared.base.remedies import Action, Remark, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.rules.causes import Cause, RenderCause
from hirsel.shared.rules.detours import Detour
from hirsel.shared.rules.omissions import OmissionCause
from hirsel.shared.rules.roles import Role

ShortfallCause = Literal[
    "data_lost",
    "login_required",
    "one_wall_page",
    "narrow_scope",
    "blocked_in_crawl",
    "pages_lost",
    "embeds_lost",
    "not_rendered",
    "requests_dropped",
    "links_missed",
    "files_cut",
    OmissionCause,
]

A_FEW = 4  # URLs that may be lost without comment, whatever the site's size
_MUCH = 0.2
_NEARLY_ALL = 0.9

# A single URL with one of these causes makes the seed partial, because Hirsel gave up, not the site.
_BY_URL: dict[Cause, tuple[ShortfallCause, str, Action]] = {
    "record_lost": ("data_lost", "lost from a WARC", Action.CHECK_DISK),
    "cut_at_size": ("files_cut", "cut at the size limit", Action.RAISE_FILE_SIZE),
    "no_room": ("files_cut", "cut or given up for lack of disk", Action.RETRY_WITH_ROOM),
    "too_slow": ("files_cut", "cut for coming too slowly", Action.RETRY),
    "links_missed": ("links_missed", "with links past a limit of parsing", Action.ADD_SEEDS),
    "links_unread": ("links_missed", "not read for links", Action.REQUEUE),
    "spider_failed": ("links_missed", "not read by the spider", Action.MEND_SPIDER),
}
TELLING_CAUSES = frozenset(_BY_URL)
_BY_RENDER: dict[RenderCause, tuple[ShortfallCause, str, Action]] = {
    "no_browser": ("not_rendered", "built by scripts but not rendered", Action.USE_BROWSER),
    "render_failed": (
        "not_rendered",
        "with scripts not rendered",
        Action.RAISE_RENDER_TIME,
    ),
    "requests_dropped": (
        "requests_dropped",
        "with more requests than the browser answers",
        Action.PATCH,
    ),
}
_BY_OMISSION: dict[OmissionCause, tuple[str, Action | None]] = {
    "websocket": ("with content that comes over a WebSocket, which no WARC can hold", None),
    "stream_cut": ("with an event stream that had no end, so replay shows only its start", None),
    "explore_bound": ("not explored to the end", Action.ADD_SEEDS),
    "timed_out": ("not finished in time", Action.RAISE_RENDER_TIME),
    "post_refused": (
        "with a control that needs a POST which might change the site",
        Action.USE_BEHAVIOUR,
    ),
    "viewer_bound": ("with more than is taken for one viewer", Action.ADD_SEEDS),
}
_NOUNS: dict[Role, str] = {"image": "image", "media": "audio or video file", "font": "font", "other": "embed"}


class Shortfall(NamedTuple):
    cause: ShortfallCause
    what: str
    action: Action | None

    @property
    def remark(self) -> Remark:
        return Remark(self.what, Remedy(self.action) if self.action else None)


class UrlCount(NamedTuple):
    """A count of URLs, with an example."""

    urls: int
    example: str


class SameForm(NamedTuple):
    """Inner pages that show one and the same login form."""

    pages: int
    with_query: int
    example: str


class Embeds(Struct):
    """Counts of the embeds that share a role and a host."""

    host: str
    role: Role
    is_own: bool
    asked: int = 0
    lost: int = 0  # to an error, a refusal or robots.txt
    missing: int = 0  # answered 404 or 410
    forbidden: int = 0  # by robots.txt; included in `lost`
    loss: str = ""  # an example


class Losses(Struct):
    urls: dict[Cause, UrlCount] = {}
    renders: dict[RenderCause, UrlCount] = {}
    omitted: dict[OmissionCause, UrlCount] = {}
    embeds: dict[tuple[str, Role], Embeds] = {}
    detour: Detour | None = None
    same_form: SameForm | None = None
    landed_on_login: str | None = None  # the login page that the seed redirected to
    outside: UrlCount | None = None  # links to its own site, if its scope admitted none
    blocked: int = 0  # inner pages kept out by blocks that are not in the job
    given: int = 0  # pages served by its own site and the other hosts of its domain
    undecided: int = 0  # links on which one of the job's patterns took too long
    lost_nearby: UrlCount | None = None  # pages that failed on the other hosts of its domain


def shortfalls(losses: Losses) -> list[Shortfall]:
    """Every shortfall that the losses amount to, with lost data first."""
    found = [*_of_pages(losses), *_of_embeds(losses.embeds.values())]
    found += [_spelt(_BY_RENDER[cause], "page", some) for cause, some in losses.renders.items()]
    found += [_spelt((cause, *_BY_OMISSION[cause]), "page", some) for cause, some in losses.omitted.items()]
    found += [_spelt(_BY_URL[cause], "URL", some) for cause, some in losses.urls.items()]
    return sorted(found, key=lambda each: each.cause != "data_lost")


def _spelt(rule: tuple[ShortfallCause, str, Action | None], noun: str, some: UrlCount) -> Shortfall:
    cause, what, remedy = rule
    example = f"such as {some.example}" if some.urls > 1 else some.example
    return Shortfall(cause, f"{counted(some.urls, noun)} {what} ({example})", remedy)


def _is_much(lost: int, asked: int) -> bool:
    return lost > A_FEW and lost >= _MUCH * asked


def _of_pages(losses: Losses) -> Iterator[Shortfall]:
    log_in = Action.GIVE_LOGIN
    if losses.landed_on_login:
        yield Shortfall("login_required", f"it redirects to a login page ({losses.landed_on_login})", log_in)
    elif (detour := losses.detour) and _is_wall(detour):
        share = f"{detour.pages:,} of {detour.pages + detour.open_pages:,} inner pages redirect to"
        if detour.is_login:
            yield Shortfall("login_required", f"{share} a login page ({detour.target})", log_in)
        else:
            yield Shortfall("one_wall_page", f"{share} one page ({detour.target})", Action.PASS_WALL)
    elif (form := losses.same_form) and _hides_site(form, losses.given):
        share = f"{form.pages:,} of {max(form.pages, losses.given):,} inner pages"
        yield Shortfall(
            "login_required", f"{share} show the same login form (such as {form.example})", log_in
        )
    if outside := losses.outside:
        yield Shortfall(
            "narrow_scope",
            f"its scope admitted none of its {outside.urls:,} links to its own site, such as {outside.example}",
            Action.WIDEN_SCOPE,
        )
    pages = losses.blocked + losses.given
    if _is_much(losses.blocked, pages) or losses.blocked > max(1, losses.given):
        yield Shortfall(
            "blocked_in_crawl",
            f"a block that is not in the job kept out {losses.blocked:,} of {pages:,} inner pages",
            Action.DROP_BLOCK,
        )
    if losses.undecided > A_FEW:
        what = f"a pattern took too long on {losses.undecided:,} links, which were not followed"
        yield Shortfall("links_missed", what, Action.SIMPLIFY_PATTERN)
    if (lost := losses.lost_nearby) and _is_much(lost.urls, lost.urls + losses.given):
        yield Shortfall(
            "pages_lost", f"{lost.urls:,} pages on its other hosts failed ({lost.example})", Action.RETRY
        )


def _is_wall(detour: Detour) -> bool:
    if not detour.open_pages:
        return detour.pages >= (2 if detour.is_login else 3)
    # Many sites redirect dead links to the home page, so the threshold is higher if it is no login page.
    return detour.pages > max(A_FEW, detour.open_pages * (1 if detour.is_login else 4))


def _hides_site(form: SameForm, given: int) -> bool:
    open_pages = max(0, given - form.pages)
    # On an open site, such URLs with a query are buttons, such as Reply and Edit.
    pages = form.pages - form.with_query * (open_pages > A_FEW)
    return _is_wall(Detour(form.example, True, pages, open_pages))


def _of_embeds(embeds: Iterable[Embeds]) -> Iterator[Shortfall]:
    pools: dict[str, list[Embeds]] = {}
    for each in embeds:
        if each.role in ("style", "script", "library"):
            # Judged per host: losing one host's scripts or styles can break a page, however well the others did.
            noun = "style sheet" if each.role == "style" else "script"
            pools.setdefault(f"{noun}@{each.host}", []).append(each)
        elif each.is_own or (each.role != "query" and (each.role == "media" or not 0 < each.lost < 3)):
            # One or two images that a third-party host refuses are probably tracking pixels, and are ignored.
            pools.setdefault(_NOUNS.get(each.role, "embed"), []).append(each)
    short = [(name, pool) for name, pool in pools.items() if _is_short(pool)]
    if not short:
        return
    parts = [_describe(name.partition("@")[0], pool) for name, pool in short[:3]]
    groups = [each for _, pool in short for each in pool]
    is_robots = sum(each.forbidden for each in groups) * 2 > sum(each.lost for each in groups)
    remedy = Action.IGNORE_ROBOTS if is_robots else Action.RETRY
    if not any(each.lost for each in groups):
        remedy = Action.COMPARE_WITH_LIVE
    yield Shortfall("embeds_lost", f"it lacks {' and '.join(parts)}", remedy)


def _is_short(pool: list[Embeds]) -> bool:
    asked, lost = sum(each.asked for each in pool), sum(each.lost for each in pool)
    gone = lost + sum(each.missing for each in pool)
    # A 404 usually shows on the live site too, so missing embeds count only if nearly all are gone.
    if _is_much(lost, asked) or (gone > A_FEW and gone >= _NEARLY_ALL * asked):
        return True
    if pool[0].role in ("style", "script", "library"):
        # A lone third-party script is taken for a widget or a tracker, unless it is named like a library.
        is_needed = lost > 2 or any(each.lost and (each.is_own or each.role != "script") for each in pool)
        return is_needed and lost * 2 >= asked
    return lost == asked and lost >= {"media": 1, "image": 2}.get(pool[0].role, A_FEW + 1)


def _describe(noun: str, pool: list[Embeds]) -> str:
    worst = max(pool, key=lambda each: (each.lost, each.missing))
    gone, asked = sum(each.lost + each.missing for each in pool), sum(each.asked for each in pool)
    return f"{gone:,} of {counted(asked, noun)} ({worst.host}: {worst.loss or 'not found'})"
