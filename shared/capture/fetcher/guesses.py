"""Judges the answers to guesses. A wrong guess is not archived, and counts in no budget or report."""

from hirsel.shared.frontier.lease.claims import Lease, Task
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.frontier.urls import REFUSED_BY_RULE
from hirsel.shared.rules import soft_errors
from hirsel.shared.rules.change_addresses import names_a_change
from hirsel.shared.rules.guesses import GuessResult, is_customary, is_guess, is_guessed, kinds_of
from hirsel.shared.rules.home_pages import is_root
from hirsel.shared.rules.login_urls import is_login, page_of
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.politeness import retry_wait
from hirsel.shared.rules.roles import role_of
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.rules.sitemaps import has_listing_name
from hirsel.shared.web.http import Exchange
from hirsel.shared.web.http.failure import TIMED_OUT
from hirsel.shared.web.links import Hop, decoded_body, media_type
from hirsel.shared.web.links.charset import decode_text
from hirsel.shared.web.links.extraction import is_listing
from hirsel.shared.web.links.guesses import endings
from hirsel.shared.web.robots import Robots

MAX_REDIRECTS = 5
BUSY = frozenset({429, 502, 503, 504})  # these say nothing about the address, so it is tried once more
_HTML = ("text/html", "application/xhtml+xml")
_MISLABELLED = (b"{", b"[", b"<svg", b"#EXTM3U", b"%PDF")


def unless_promising(lease: Lease, task: Task) -> Outcome | None:
    """The outcome if it is a guess of a kind that has been stopped."""
    if not (is_guess(task.path) and lease.origin.guesses.has_stopped(_kinds(task))):
        return None
    reason = "it was not asked for, as guesses like it kept failing on this site"
    return Outcome(lease_id=lease.id, task=task, state="failed", status=REFUSED_BY_RULE, reason=reason)


def unless_found(lease: Lease, task: Task, exchange: Exchange, moved_to: str | None) -> Outcome | None:
    """None if the response is to be archived. It is then handled like any other, and passed to `weigh`."""
    status = exchange.status
    if status == 304 or exchange.unwanted:
        return None
    if is_guessed(task.path, Hop.GUESS):
        return _unless_sitemap(lease, task, exchange, moved_to)
    if moved_to:
        return _unless_moved(lease, task, status, moved_to)
    if not 200 <= status < 300:
        return missed(lease, task, status, f"the server answered {status}", may_pass=status in BUSY)
    if last_hop(task.path) == "E" or _is_file(task.url):
        if _is_a_notice(task.url, exchange):
            return missed(lease, task, status, "the answer was no such file", absent=_look(task, exchange))
    elif markup := _markup(exchange):
        look = soft_errors.look_of(task.url, markup)
        if look in lease.origin.guesses.absent or soft_errors.says_not_found(markup):
            return missed(lease, task, status, "the answer was the site's page for unknown addresses")
    return None


def weigh(lease: Lease, outcome: Outcome, exchange: Exchange, moved_to: str | None) -> None:
    """Notes what an archived answer shows. A page that only repeats another is kept, but is not followed."""
    task = outcome.task
    if outcome.state != "fetched":
        return
    is_page = last_hop(task.path) in ("", "L")
    look = _look(task, exchange) if is_page and exchange.status < 300 else None
    place = soft_errors.digest_of(page_of(task.url))
    if not is_guess(task.path):
        outcome.guess = GuessResult(seen=(look, place)) if look else None
    elif moved_to:  # its target decides whether it was a hit
        outcome.is_void = True
    elif look and lease.origin.guesses.seen.get(look, place) != place:
        outcome.is_void, outcome.to_extract, outcome.answer = True, False, None
        outcome.reason = "it repeats another page of the site, so its links were not followed"
        outcome.guess = GuessResult(kinds=_kinds(task))
    elif kinds := _kinds(task):
        outcome.guess = GuessResult(kinds=kinds, is_hit=True, seen=(look, place) if look else None)


def missed(
    lease: Lease, task: Task, status: int, reason: str, *, may_pass: bool = False, absent: str | None = None
) -> Outcome:
    outcome = Outcome(lease_id=lease.id, task=task, state="failed", status=status, reason=reason)
    outcome.origin_id = lease.origin.id
    if may_pass and not (task.tries or is_customary(task.path)):
        outcome.state = "deferred"
        outcome.retry_in = retry_wait(task.seed.settings.retry_delay, 1)
    elif (kinds := _kinds(task)) or absent:
        outcome.guess = GuessResult(kinds=kinds, absent=absent)
    if status == TIMED_OUT:  # counted from the first try, as each costs so long
        outcome.guess = outcome.guess or GuessResult()
        outcome.guess.has_timed_out = True
    return outcome


def _kinds(task: Task) -> tuple[str, ...]:
    """A redirect's target counts for the guess that led to it."""
    if task.extra.chain:
        return kinds_of(task.extra.chain[0], task.path, None)
    return kinds_of(task.url, task.path, task.via)


def _unless_sitemap(lease: Lease, task: Task, exchange: Exchange, moved_to: str | None) -> Outcome | None:
    status, is_given = exchange.status, 200 <= exchange.status < 300
    if is_given and is_listing(task.url, exchange.headers, exchange.payload()):
        return None
    if moved_to is None:
        look = _look(task, exchange) if is_given else None
        return missed(lease, task, status, f"the server answered {status} without a sitemap", absent=look)
    if moved_to in Robots(lease.origin.robots or "").sitemaps(task.url):
        return missed(lease, task, status, f"it redirects to {moved_to}, which robots.txt names")
    return _follow_in_place(lease, task, status, moved_to, has_listing_name(page_of(moved_to)))


def _follow_in_place(lease: Lease, task: Task, status: int, moved_to: str, is_promising: bool) -> Outcome:
    """Many sites send every unknown address to their home page, or to an error page."""
    if not is_promising:
        return _led_nowhere(lease, task, status, moved_to)
    if len(task.extra.chain) >= MAX_REDIRECTS or task.seed.scope(lease.blocks).blocked(moved_to):
        return missed(lease, task, status, f"it redirects to {moved_to}, which was not followed")
    return Outcome(
        lease_id=lease.id, task=task, state="queued", status=status, tried=True, robots_moved_to=moved_to
    )


def _unless_moved(lease: Lease, task: Task, status: int, moved_to: str) -> Outcome | None:
    if last_hop(task.path) == "E":
        is_same_name = page_of(moved_to).rpartition("/")[2] == page_of(task.url).rpartition("/")[2]
        is_same_role = role_of(moved_to) == role_of(task.url) != "other"
        is_promising = is_same_name or is_same_role or bool(endings.is_embed(moved_to))
    else:
        is_known = soft_errors.digest_of(page_of(moved_to)) in lease.origin.guesses.absent
        is_promising = not (is_known or is_login(moved_to) or (is_root(moved_to) and "?" not in moved_to))
        onward = task.seed.scope(lease.blocks).follow(moved_to, Hop.GUESSED_LINK, LinkPath(), (task.url,))
        is_promising &= isinstance(onward, LinkPath)
    if is_promising and not names_a_change(moved_to) and len(task.extra.chain) < MAX_REDIRECTS:
        return None
    return _led_nowhere(lease, task, status, moved_to)


def _led_nowhere(lease: Lease, task: Task, status: int, moved_to: str) -> Outcome:
    look = soft_errors.digest_of(page_of(moved_to)) if not is_root(moved_to) else None
    return missed(lease, task, status, f"it redirects to {moved_to}, which was not followed", absent=look)


def _is_file(url: str) -> bool:
    return bool(endings.is_document(url)) and not page_of(url).lower().endswith(("htm", "html"))


def _is_a_notice(url: str, exchange: Exchange) -> bool:
    """Whether the answer for a file is a page or a message. Scripts often give real files the type of a page."""
    declared, head = media_type(exchange.headers), decoded_body(exchange.headers, exchange.payload(), 512)
    is_picture = endings.is_picture(url) or page_of(url).endswith(".ico")
    if b"\0" in head or head.startswith((b"\x89PNG", b"\xff\xd8", b"GIF8")) or b"<svg" in head[:5]:
        return False
    if is_picture and declared in ("text/plain", "application/json"):
        return b"<svg" not in head
    return not head or (declared in _HTML and not head.lstrip().startswith(_MISLABELLED))


def _markup(exchange: Exchange) -> str:
    if media_type(exchange.headers) not in _HTML:
        return ""
    data = decoded_body(exchange.headers, exchange.payload(), soft_errors.MOST_READ)
    return decode_text(exchange.headers, data)


def _look(task: Task, exchange: Exchange) -> str | None:
    return soft_errors.look_of(task.url, markup) if (markup := _markup(exchange)) else None
