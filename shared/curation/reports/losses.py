"""Gathers what a finished seed is missing, as evidence for the verdict `partial`."""

from collections import defaultdict
from typing import Any

from hirsel.shared.frontier.admit import left_out
from hirsel.shared.frontier.record.walls import IS_INNER_PAGE, own_sites
from hirsel.shared.frontier.tallies import UrlGroup
from hirsel.shared.rules.causes import Cause, RenderCause
from hirsel.shared.rules.detours import Detour, detour_in
from hirsel.shared.rules.login_urls import is_login, page_of
from hirsel.shared.rules.roles import Role, is_tracker
from hirsel.shared.rules.shortfalls import A_FEW, TELLING_CAUSES, Embeds, Losses, SameForm, UrlCount
from hirsel.shared.rules.walls import site_of
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.links import Hop
from hirsel.shared.web.urls import registered_domain, resolve

_REDIRECTS_READ = 200


def unrendered(tx: Tx, launch_id: int) -> dict[int, dict[RenderCause, UrlCount]]:
    """By seed, the pages that needed a browser and were not fully rendered."""
    by_seed: dict[int, dict[RenderCause, UrlCount]] = defaultdict(dict)
    for seed_id, cause, pages, url, reason in tx.all(
        """SELECT seed_id, cause, count(*), min(url), min(reason) FROM renders r
           WHERE launch_id = :id AND cause IS NOT NULL AND (
               state = 'rendered' AND cause = 'requests_dropped'
               OR state IN ('skipped', 'failed') AND cause IN ('no_browser', 'render_failed')
                  AND scripts = 'build'
               OR state = 'failed' AND cause = 'render_failed' AND scripts = 'some'
                  AND (template IS NULL OR template NOT IN (
                      SELECT template FROM renders WHERE launch_id = :id AND state = 'rendered'
                      AND template IS NOT NULL GROUP BY 1 HAVING sum(found) = 0)))
           GROUP BY 1, 2""",
        id=launch_id,
    ):
        why = "" if cause == "requests_dropped" else f": {reason}"
        by_seed[seed_id][cause] = UrlCount(pages, url + why)
    return by_seed


def login_forms(tx: Tx, launch_id: int) -> dict[int, SameForm]:
    """By seed, the login form that most inner pages show. Pages that scripts build from one shell do not count."""
    rows = tx.all(
        f"""SELECT seed_id, count(*), sum(CASE WHEN url LIKE :query THEN 1 ELSE 0 END), min(url) FROM (
                SELECT u.seed_id, u.url, u.path, u.state, u.status, c.login_form
                FROM captures c JOIN urls u ON u.id = c.url_id AND u.capture_id = c.id
                WHERE c.launch_id = :id AND c.login_form IS NOT NULL) AS forms
            WHERE {IS_INNER_PAGE} AND status < 400 AND url NOT IN (
                SELECT url FROM renders WHERE launch_id = :id AND scripts = 'build' AND found > 0)
            GROUP BY seed_id, login_form ORDER BY 2""",
        id=launch_id,
        query="%?%",
    )
    return {seed_id: SameForm(pages, int(buttons), url) for seed_id, pages, buttons, url in rows}


def losses_of(tx: Tx, launch_id: int, seed: Any, groups: list[UrlGroup], *, has_login: bool) -> Losses:
    """A seed's losses, from its row and its tallies. It reads only a few URLs, as examples."""
    losses, own = Losses(blocked=seed.blocked), own_sites(seed.url, seed.landings)
    pages = given = redirected = moved = 0
    for group in groups:
        is_own = site_of(group.host) in own
        if group.cause and group.cause in TELLING_CAUSES and group.role != "unseen":
            _count_telling(tx, losses, seed.id, group.cause, group)
        if group.role:
            _count_embeds(losses, group.role, group, is_own or _is_near(group.host, own))
        elif group.is_page and is_own:
            pages += group.urls
            given += group.urls * group.is_given
            redirected += group.urls * group.is_redirect
            moved += group.urls * (group.state == "fetched" and group.cause == "to_login")
            losses.blocked += group.urls * (group.state == "skipped" and group.cause == "blocked")
        elif group.is_page and _is_near(group.host, own):
            losses.given += group.urls * group.is_given
            if (group.state == "failed" and group.has_answered) or (
                group.state == "fetched" and group.status >= 500
            ):
                before = losses.lost_nearby.urls if losses.lost_nearby else 0
                losses.lost_nearby = UrlCount(before + group.urls, f"{group.host}: {_loss(group)}")
    losses.given += given
    if seed.outside and not pages and (outside := left_out.still_outside(tx, launch_id, seed.outside)):
        losses.outside = UrlCount(outside.links, outside.example)
    if not has_login:  # else the login's own report knows better
        landing = seed.landings.split()[-1] if seed.landings else None
        if landing and is_login(landing) and not is_login(seed.url) and given <= A_FEW:
            losses.landed_on_login = page_of(landing)
        elif moved > max(1, redirected):
            losses.detour = _moves(tx, seed.id, moved, given)
        elif redirected > 1 and redirected * 2 >= given:
            losses.detour = _detour(tx, seed, redirected, given)
    return losses


def _is_near(host: str, own: set[str]) -> bool:
    return registered_domain(host) in map(registered_domain, own)


def _loss(group: UrlGroup) -> str:
    return group.reason or f"the server answered {group.status}"


def _count_telling(tx: Tx, losses: Losses, seed_id: int, cause: Cause, group: UrlGroup) -> None:
    if known := losses.urls.get(cause):
        losses.urls[cause] = known._replace(urls=known.urls + group.urls)
    else:
        sql = "SELECT url FROM urls WHERE seed_id = :id AND cause = :cause AND cause IS NOT NULL LIMIT 1"
        losses.urls[cause] = UrlCount(group.urls, tx.value(sql, id=seed_id, cause=cause) or group.host)


def _count_embeds(losses: Losses, role: Role, group: UrlGroup, is_own: bool) -> None:
    """Counts subresources. Any that the job's rules skip are no loss, and a redirect counts at its target."""
    is_passed_over = group.state == "skipped" and not (is_own and group.cause == "blocked")
    if role == "unseen" or is_passed_over or group.state == "left" or group.cause in TELLING_CAUSES:
        return
    if (group.is_redirect and group.cause != "challenge") or (not is_own and is_tracker(group.host)):
        return
    embeds = losses.embeds.setdefault((group.host, role), Embeds(group.host, role, is_own))
    embeds.asked += group.urls
    if group.state == "fetched" and group.status in (404, 410):
        embeds.missing += group.urls
    elif group.state != "fetched" or group.status >= 400 or group.cause in ("challenge", "broken_reply"):
        embeds.lost += group.urls
        embeds.forbidden += group.urls * (group.state == "forbidden")
        embeds.loss = _loss(group)


def _detour(tx: Tx, seed: Any, redirected: int, given: int) -> Detour | None:
    rows = tx.all(
        f"""SELECT u.url, u.path, c.redirect FROM (
                SELECT url, path, capture_id FROM urls WHERE seed_id = :id AND {IS_INNER_PAGE} AND state = 'fetched'
                AND status BETWEEN 300 AND 399 AND status <> 304 LIMIT {_REDIRECTS_READ}) AS u
            JOIN captures c ON c.id = u.capture_id WHERE c.redirect IS NOT NULL""",
        id=seed.id,
    )
    moves = {url: target for url, _, location in rows if (target := resolve(location, url))}
    # A chain counts once, from its start to its end.
    targets = set(moves.values())
    sample = [(url, _end_of(url, moves)) for url in moves if url not in targets]
    # An outdated sitemap lists pages that are gone, and many sites send those to their home page.
    listed = {url for url, path, _ in rows if path.endswith(Hop.LISTED)}
    homes = (seed.url, *(seed.landings or "").split())
    sample = [(url, end) for url, end in sample if not (given and url in listed and end in homes)]
    if not sample:
        return None
    return detour_in(sample, round(redirected * len(sample) / len(moves)), given, is_login, A_FEW)


def _moves(tx: Tx, seed_id: int, moved: int, given: int) -> Detour | None:
    """Pages that loaded, but only to send the reader on to a login page."""
    if moved * 3 < given:
        return None
    sql = "SELECT url FROM urls WHERE seed_id = :id AND path LIKE :hop LIMIT :most"
    landings = list(filter(is_login, tx.column(sql, id=seed_id, hop="%R", most=min(moved, 5000) + A_FEW)))
    open_pages = max(0, given - moved - len(landings))
    return Detour(page_of(landings[0]), True, moved, open_pages) if landings else None


def _end_of(url: str, moves: dict[str, str]) -> str:
    """The end of a redirect chain. It stops at a login page, even one that redirects to another service."""
    for _ in moves:
        url = moves[url]
        if url not in moves or is_login(url):
            break
    return url
