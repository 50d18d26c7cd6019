"""Which of a page's guesses are worth following."""

from functools import lru_cache

from msgspec import structs

from hirsel.shared.frontier.admit.pages import FetchedPage
from hirsel.shared.frontier.lease.claims import may_log_in
from hirsel.shared.frontier.record.walls import is_own_host
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.rules.change_addresses import names_a_change
from hirsel.shared.rules.controls import ControlFacts, reason_to_leave
from hirsel.shared.rules.guesses import is_guess
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.roles import is_tracker, role_of
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.web.links import Found, Hop
from hirsel.shared.web.links.guesses import endings
from hirsel.shared.web.traps.addresses import address, adds_a_filter
from hirsel.shared.web.urls import split

_names_a_change = lru_cache(maxsize=4096)(names_a_change)  # a site's pages repeat their guesses


def with_guesses(
    seed: SeedRow, page: FetchedPage, way: LinkPath, found: Found, links: dict[str, Hop]
) -> dict[str, Hop]:
    """The links, followed by the guesses. Scope is applied later."""
    if not seed.settings.guess:
        return links | {url: hop for url, hop in found.guesses.items() if hop is Hop.TILE}
    if found.kind in ("css", "svg") and is_guess(way.path):  # no reader may ever load it
        links = {url: Hop.GUESSED_EMBED if hop is Hop.EMBED else hop for url, hop in links.items()}
    if page.status >= 400:
        return links
    guesses = {
        url: hop
        for url, hop in found.guesses.items()
        if url not in links and _is_wanted(seed, page, url, hop, found.labels.get(url))
    }
    if found.kind != "html" and seed.settings.detect_traps:
        # A list sent as data offers its filters too, and is not compared with what is held, so they would never end.
        own = address(page.url)
        guesses = {url: hop for url, hop in guesses.items() if not adds_a_filter(own, address(url))}
    if found.kind == "html" and last_hop(way.path) != "E" and Hop.REDIRECT not in links.values():
        here = split(page.url)
        icon = f"{here.origin}/favicon.ico"
        if icon not in links and (not last_hop(way.path) or is_own_host(seed, here.host)):
            guesses[icon] = Hop.ICON
    return links | guesses if guesses else links


def loading_page(page: FetchedPage, seed: SeedRow) -> str | None:
    """The page that a script or data file was loaded for, or None if it was linked to."""
    reach = page.reaches[0]
    if last_hop(reach.way.path) != "E":
        return None
    is_known = reach.via and not (endings.is_embed(reach.via) or reach.way.path.endswith("R"))
    return reach.via if is_known else (seed.landings or seed.url).split()[-1]


def as_if_linked(found: Found, *hops: Hop) -> Found:
    """With guesses as links or embeds, for traps and views: a calendar's "next" may as well be a handler."""
    plain = {url: Hop(hop[-1]) for url, hop in found.guesses.items() if hop in hops}
    return structs.replace(found, links=plain | found.links) if plain else found


def _is_wanted(seed: SeedRow, page: FetchedPage, url: str, hop: Hop, label: str | None) -> bool:
    if hop is Hop.TILE:
        return True
    if _names_a_change(url, page.url.partition("?")[0] if hop is Hop.GUESSED_LINK else ""):
        return False
    if hop is Hop.GUESSED_LINK:
        # With a login any address may act on the account, and nothing shows that a reader would open this one.
        if may_log_in(seed) and not endings.is_document(url):
            return False
        return not (label and reason_to_leave(ControlFacts(tag="a", labels=(label,)), page.url))
    host = split(url).host
    return is_own_host(seed, host) or not (is_tracker(host) or role_of(url) == "unseen")
