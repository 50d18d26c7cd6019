"""What a seed's own page means for its scope: that it has moved, or that it lists the pages to take."""

from hirsel.shared.frontier.admit.pages import FetchedPage
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.rules.home_pages import is_root
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.rules.sitemaps import is_seeds_own
from hirsel.shared.web.links import Found, Hop
from hirsel.shared.web.urls import resolve, site_host, split

_AS_THE_SEEDS = {Hop.LINK: Hop.LISTED, Hop.SITEMAP: Hop.SEEDS_SITEMAP}


def links_for(
    seed: SeedRow, page: FetchedPage, way: LinkPath, found: Found, links: dict[str, Hop]
) -> dict[str, Hop]:
    """The page's links, with hop types adjusted where the seed is a feed, a sitemap or a meta refresh."""
    is_front = not last_hop(way.path)
    if found.kind in ("sitemap", "feed") and seed.settings.scope.covers != "page":
        # A feed's further pages are feeds too. Those of other sites are not the seed's.
        is_further = found.kind == "feed" and is_seeds_own(way.path) and _is_on_site(seed, page.url)
        if is_front or is_further:
            return {url: _AS_THE_SEEDS.get(hop, hop) for url, hop in links.items()}
    if is_front and found.refresh and Hop.REDIRECT not in links.values():
        target = resolve(found.refresh, page.url)
        if target and target != page.url and target in links:
            return links | {target: Hop.REDIRECT}
    return links


def landings(page: FetchedPage) -> list[str]:
    """Where a seed's redirects ended. If they passed that site's root, the whole site comes into scope."""
    site = _site_of(page.url)
    roots = [url for url in page.extra.chain[1:] if _site_of(url) == site and is_root(url) and "?" not in url]
    return [*roots[-1:], page.url]


def _is_on_site(seed: SeedRow, url: str) -> bool:
    return _site_of(url) in map(_site_of, (seed.url, *(seed.landings or "").split()))


def _site_of(url: str) -> str:
    return site_host(split(url).host)
