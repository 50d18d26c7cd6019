"""Decides a URL's outcome, before its request and after. Pure functions: no clock, socket or database."""

from functools import lru_cache
from typing import Any, NamedTuple

from hirsel.shared.base.regexes import SlowPattern
from hirsel.shared.capture.fetcher import guesses
from hirsel.shared.frontier import blocks
from hirsel.shared.frontier.lease.claims import Lease, Task
from hirsel.shared.frontier.lease.history import EarlierCapture
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.frontier.record.robots_files import RobotsFile
from hirsel.shared.frontier.record.walls import PageAnswer, is_own_host
from hirsel.shared.frontier.urls import (
    BLOCKED,
    FORBIDDEN,
    INTERNAL_ERROR,
    OVER_QUOTA,
    REFUSED_BY_RULE,
    ROBOTS_UNREACHABLE,
)
from hirsel.shared.rules import refusals
from hirsel.shared.rules.causes import Cause, cause_of_status
from hirsel.shared.rules.challenges import CHALLENGE_NOTE, challenge_in
from hirsel.shared.rules.guesses import is_guess, is_tile
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.pdfs_only import NOT_A_PDF, is_beside_pdfs
from hirsel.shared.rules.policy import obeys_crawl_delay, proxy_for, robots_usage
from hirsel.shared.rules.politeness import RETRIES, SLOW_DOWN, WORTH_RETRYING, retry_wait
from hirsel.shared.rules.video import LEFT_OUT, is_left_out
from hirsel.shared.rules.walls import REFUSALS, is_inner_page
from hirsel.shared.web.http import Exchange, FetchError
from hirsel.shared.web.http.failure import CONNECT_FAILED, DNS_FAILED, NO_ROOM, TIMED_OUT
from hirsel.shared.web.http.headers import first
from hirsel.shared.web.links import decoded_body, find_links
from hirsel.shared.web.links.extraction import may_hold_links
from hirsel.shared.web.robots import MAX_ROBOTS_BYTES, Robots, robots_text

MAX_ROBOTS_REDIRECTS = 5
WARCPROX_LIMIT, WARCPROX_SOFT_LIMIT = 420, 430
_LONG_ROBOTS = 64 * 1024
LOGOUT = "it looks like a link that logs out"
_TRUNCATION_NOTES = {"length": "lenTrunc", "time": "timeTrunc", "disconnect": "connTrunc"}

read_robots = lru_cache(256)(Robots)


class _Fault(NamedTuple):
    cause: Cause
    reason: str


_CUTS = {
    "length": _Fault("cut_at_size", "cut at the size limit"),
    "time": _Fault("cut_at_time", "cut at the time limit"),
}
_TOO_SLOW = _Fault("too_slow", "cut short, as it came too slowly")
_FAILURES: dict[int, Cause] = {INTERNAL_ERROR: "internal_error", NO_ROOM: "no_room"}


def without_request(lease: Lease, task: Task, agent: str) -> Outcome | None:
    """The outcome if the URL must not be requested, else None."""

    def outcome(state: Any, status: int, cause: Cause, reason: str, note: str) -> Outcome:
        return Outcome(
            lease_id=lease.id, task=task, state=state, status=status, cause=cause, reason=reason, notes=[note]
        )

    settings = task.seed.settings
    if locked := task.seed.locked:
        failed = outcome("failed", INTERNAL_ERROR, "secret_locked", locked, "secretLocked")
        failed.robots = RobotsFile(error=locked, cause="secret_locked") if task.extra.robots_for else None
        return failed
    try:
        for url in (task.url, task.seed.url):
            proxy_for(settings, url, task.seed.url)
    except SlowPattern as slow:  # sent directly, it might bypass the proxy that is meant for it
        failed = outcome("failed", REFUSED_BY_RULE, "slow_pattern", str(slow), "slowPattern")
        failed.robots = RobotsFile(error=str(slow), cause="slow_pattern") if task.extra.robots_for else None
        return failed
    if task.extra.robots_for:
        if not task.extra.chain and blocks.covers_site(lease.blocks, task.url):
            blocked = outcome("skipped", BLOCKED, "blocked", blocks.SITE_IS_BLOCKED, "blocked")
            blocked.robots = RobotsFile(error=blocks.SITE_IS_BLOCKED, cause="blocked")
            return blocked
        # Only a redirect can take robots.txt somewhere that the job has ruled out.
        if task.extra.chain and (refusal := task.seed.scope(lease.blocks).blocked(task.url)):
            blocked = outcome("skipped", BLOCKED, "blocked", refusal.detail, "blocked")
            blocked.robots = RobotsFile()
            return blocked
        return None
    if lease.blocks and (reason := blocks.refusal(lease.blocks, task.url, [task.via] if task.via else [])):
        return outcome("skipped", BLOCKED, "blocked", reason, "blocked")
    if task.login and task.path and task.login.logs_out(task.url):
        return outcome("skipped", REFUSED_BY_RULE, "logout", LOGOUT, "logout")
    usage = robots_usage(settings)
    if usage != "IGNORE":
        if error := lease.origin.robots_error:
            return outcome(
                "failed",
                ROBOTS_UNREACHABLE,
                lease.origin.robots_cause or "no_answer",
                f"robots.txt could not be had: {error}",
                "robotsFailed",
            )
        if read_robots(lease.origin.robots or "").allows(task.url, agent) == (usage == "INVERT"):
            verb = "forbids it" if usage == "OBEY" else "allows it, and the policy inverts robots.txt"
            return outcome("forbidden", FORBIDDEN, "robots", f"robots.txt {verb}", "robotExcluded")
    if stopped := guesses.unless_promising(lease, task):
        return stopped
    if (earlier := task.earlier) and _is_fresh(task, earlier):
        fresh = outcome(
            "skipped",
            REFUSED_BY_RULE,
            "fresh",
            "it was captured too recently to be fetched again",
            "recentlyCaptured",
        )
        # The pages that it links to may be stale, or never have been captured.
        fresh.fresh_id = earlier.capture_id
        fresh.to_extract = bool(earlier.kind) or may_hold_links(200, [("content-type", earlier.mime or "")])
        return fresh
    return None


def may_take_long(lease: Lease, task: Task) -> bool:
    """Whether `without_request` has patterns to try that could keep the fetcher's other leases waiting."""
    return (
        len(lease.origin.robots or "") > _LONG_ROBOTS
        or any(rule.regex or rule.parent_url_regex for rule in lease.blocks)
        or len(task.seed.settings.policy.proxy_rules) > 1
    )


def _is_fresh(task: Task, earlier: EarlierCapture) -> bool:
    limit = task.seed.settings.recrawl_after
    if not limit or earlier.launch_id == task.seed.launch_id or earlier.age >= limit:
        return False
    # Seeds, feeds and sitemaps announce new pages, so they are always fetched.
    return last_hop(task.path) not in ("", "M") and earlier.kind not in ("feed", "sitemap")


def crawl_delay(lease: Lease, task: Task, agent: str) -> float | None:
    if not (lease.origin.robots and obeys_crawl_delay(task.seed.settings)):
        return None
    return read_robots(lease.origin.robots).crawl_delay(agent)


def after_reply(lease: Lease, task: Task, exchange: Exchange, agent: str) -> Outcome:
    # A tile that a busy server withholds is probably there, so it is retried and reported like any embed.
    if not is_guess(task.path) or (is_tile(task.path) and exchange.status in guesses.BUSY):
        outcome = _after_any_reply(lease, task, exchange, agent)
        if not last_hop(task.path):  # a site may answer every address with its seed's page
            guesses.weigh(lease, outcome, exchange, None)
        return outcome
    moved_to = location(exchange.url, exchange.status, exchange.headers)
    if not_found := guesses.unless_found(lease, task, exchange, moved_to):
        return not_found
    if challenge := _challenge_in(exchange):
        return guesses.missed(lease, task, exchange.status, challenge)
    outcome = _after_any_reply(lease, task, exchange, agent)
    guesses.weigh(lease, outcome, exchange, moved_to)
    return outcome


def _after_any_reply(lease: Lease, task: Task, exchange: Exchange, agent: str) -> Outcome:
    status = exchange.status
    outcome = Outcome(lease_id=lease.id, task=task, state="fetched", status=status, tried=True)
    outcome.notes, outcome.origin_id = list(exchange.notes), lease.origin.id
    if exchange.unwanted:
        reply = task.seed.settings, task.url, exchange.header("content-type")
        outcome.state, outcome.cause = "skipped", "unwanted_type"
        outcome.reason = LEFT_OUT if is_left_out(*reply) else "the policy's MIME rules refuse its type"
        outcome.reason = NOT_A_PDF if is_beside_pdfs(*reply) else outcome.reason
        outcome.notes.append("unwritten:mime")
        return outcome
    outcome.unpaid_bytes = exchange.size
    if exchange.truncated:
        outcome.notes.append(_TRUNCATION_NOTES.get(exchange.truncated, "unspecifiedTrunc"))
    challenge = _challenge_in(exchange)
    fault = _fault_in(exchange) or (_TOO_SLOW if exchange.too_slow and _may_give_way(task) else None)
    if challenge:
        outcome.notes.append(CHALLENGE_NOTE)
        # A challenge is a refusal, not an error to retry. With a 429, though, a later try may succeed.
        if not task.extra.robots_for and status != 429:
            outcome.cause, outcome.reason = "challenge", challenge
            _note_refusal(lease, outcome, challenge)
            return outcome
        if fault:
            fault = _Fault(fault.cause if status == 429 else "challenge", f"{fault.reason} with {challenge}")
    if fault and task.tries < RETRIES:
        _retry(outcome, fault)
    else:
        outcome.cause, outcome.reason = fault or _cut_by_limit(exchange) or (None, None)
        if status in REFUSALS:
            _note_refusal(lease, outcome, f"status {status}")
        elif status < 300 or status == 304:
            outcome.answer = _answer(lease, task, None)
    if task.extra.robots_for:
        _take_robots(outcome, exchange, fault, agent)
    elif outcome.state == "fetched" or status < 300:
        # A seed always goes to the extractor, which adopts its redirect target and queues its sitemaps.
        outcome.to_extract = (
            status == 304 or last_hop(task.path) in ("", "M") or may_hold_links(status, exchange.headers)
        )
        outcome.to_extract |= task.extra.trial is not None  # an export is compared with its page
    return outcome


def _challenge_in(exchange: Exchange) -> str | None:
    def read(limit: int) -> bytes:
        return decoded_body(exchange.headers, exchange.payload(), limit)

    return challenge_in(exchange.status, exchange.headers, exchange.payload_size, read)


def _note_refusal(lease: Lease, outcome: Outcome, refusal: str) -> None:
    task, is_challenge = outcome.task, outcome.cause == "challenge"
    outcome.may_pass = not task.extra.robots_for and refusals.may_pass(
        outcome.status, is_challenge=is_challenge, sent_password=bool(task.login or task.seed.userinfo)
    )
    if not (outcome.may_pass and task.tries):  # a page counts once towards a login wall
        outcome.answer = _answer(lease, task, refusal, is_challenge=is_challenge)


def _may_give_way(task: Task) -> bool:
    return not (task.tries or task.extra.robots_for)


def _cut_by_limit(exchange: Exchange) -> _Fault | None:
    return _TOO_SLOW if exchange.too_slow else _CUTS.get(exchange.truncated or "")


def _answer(
    lease: Lease, task: Task, refusal: str | None, *, is_challenge: bool = False
) -> PageAnswer | None:
    if is_inner_page(task.path) and is_own_host(task.seed, lease.origin.host):
        return PageAnswer(task.seed.id, task.url, refusal, is_challenge)
    return None


def asks_for_rest(outcome: Outcome, exchange: Exchange) -> bool:
    """Whether to back off. A 503 for a challenge or a guessed URL is no sign of load, unless it has Retry-After."""
    path = outcome.task.path
    if exchange.status == 503 and (CHALLENGE_NOTE in outcome.notes or (is_guess(path) and not is_tile(path))):
        return exchange.header("retry-after") is not None
    return exchange.status in SLOW_DOWN


def _fault_in(exchange: Exchange) -> _Fault | None:
    """The problem with the response, if a retry might fix it."""
    if exchange.status in WORTH_RETRYING:
        return _error_status(exchange.status)
    if exchange.truncated == "disconnect":
        return _Fault("broken_reply", "the connection closed before the end of the reply")
    return (
        _Fault("broken_reply", "the server went silent before the end of the reply")
        if exchange.stalled
        else None
    )


def _error_status(status: int) -> _Fault:
    return _Fault(cause_of_status(status), f"the server answered {status}")


def _retry(outcome: Outcome, fault: _Fault) -> None:
    outcome.state, outcome.cause, outcome.reason = "deferred", fault.cause, fault.reason
    outcome.retry_in = retry_wait(outcome.task.seed.settings.retry_delay, outcome.task.tries + 1)


def _take_robots(outcome: Outcome, exchange: Exchange, fault: _Fault | None, agent: str) -> None:
    """RFC 9309: a server error forbids everything, and a missing robots.txt forbids nothing."""
    status = exchange.status
    if status >= 500 and outcome.task.tries < RETRIES:
        _retry(outcome, _error_status(status))
    if outcome.state == "deferred":
        return
    target = location(exchange.url, status, exchange.headers)
    if target and len(outcome.task.extra.chain) < MAX_ROBOTS_REDIRECTS:
        outcome.state, outcome.robots_moved_to = "queued", target
    elif 200 <= status < 300:
        text = robots_text(decoded_body(exchange.headers, exchange.payload(), MAX_ROBOTS_BYTES + 1024))
        outcome.robots = RobotsFile(text, read_robots(text).crawl_delay(agent))
    elif status >= 500 or status in SLOW_DOWN:
        fault = fault or _error_status(status)
        outcome.robots = RobotsFile(error=fault.reason, cause=fault.cause)
    else:
        outcome.robots = RobotsFile()


def location(url: str, status: int, headers: list[tuple[str, str]]) -> str | None:
    """Where a redirect leads."""
    if 300 <= status < 400 and (target := first(headers, "location")):
        return next(iter(find_links(url, status, [("location", target)], ()).links), None)
    return None


def after_failure(lease: Lease, task: Task, error: FetchError) -> Outcome:
    if is_guess(task.path) and not is_tile(task.path):
        return guesses.missed(lease, task, error.code, error.reason, may_pass=error.retry)
    cause = _FAILURES.get(error.code, "no_answer")
    outcome = Outcome(
        lease_id=lease.id,
        task=task,
        state="failed",
        status=error.code,
        cause=cause,
        reason=error.reason,
        tried=True,
    )
    if is_from_warcprox(error):
        if error.status == WARCPROX_LIMIT:
            outcome.state, outcome.tried, outcome.stops_seed = "queued", False, "warcprox_meta"
            return outcome
        outcome.state, outcome.cause = "skipped", "proxy_refused"
        outcome.status = OVER_QUOTA if error.status == WARCPROX_SOFT_LIMIT else REFUSED_BY_RULE
    elif error.retry and task.tries < RETRIES:
        _retry(outcome, _Fault(cause, error.reason))
        return outcome
    if task.extra.robots_for:
        outcome.robots = (
            RobotsFile() if outcome.state == "skipped" else RobotsFile(error=error.reason, cause=cause)
        )
    return outcome


def is_from_warcprox(error: FetchError) -> bool:
    return first(error.headers, "warcprox-meta") is not None


def counts_against_host(error: FetchError) -> bool:
    return (
        error.retry and error.code in (DNS_FAILED, CONNECT_FAILED, TIMED_OUT) and not is_from_warcprox(error)
    )
