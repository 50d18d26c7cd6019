"""The sites of a published collection that have a public front page, and their pictures."""

import threading
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from cachetools import LRUCache, cached
from more_itertools import chunked

from hirsel.shared.archive.cdx.query import Hit
from hirsel.shared.curation.collections.publication import version_of
from hirsel.shared.curation.collections.sites import SiteName, published_name, published_names, sites_named
from hirsel.shared.curation.public.captures import publicities
from hirsel.shared.curation.public.index import PublicIndex, PublishedCapture, query_for
from hirsel.shared.curation.public.pages import captures_of, page_at, redirect_of
from hirsel.shared.frontier.captures import OF_URL, of_url
from hirsel.shared.rules.dublin_core import Description, first_of
from hirsel.shared.rules.publicity import Publicity
from hirsel.shared.web.urls import site_host, split

PICTURE_TYPES = ("image/jpeg", "image/png", "image/webp")
_THUMBNAILS = ("thumbnail:", "urn:thumbnail:")  # Hirsel's, and Browsertrix's
_MOST_TRIED = 2000  # sites, for one listing
_BATCH, _AT_ONCE = 100, 25  # sites that are named, and looked into
_LISTS_KEPT = 500
_MOST_FRONTS_READ = 2000  # captures of one address
_MOST_MOVES = 10
_PARTS_WITHIN = 5000  # captures of a launch after a page's, among which its embeds are looked for


class PublicSite(NamedTuple):
    url: str
    description: Description
    front: PublishedCapture

    @property
    def title(self) -> str:
        own = self.front.title if is_page(self.front.line) else None
        return first_of(self.description, "title", own or site_host(split(self.url).host))

    @property
    def folder(self) -> str:
        """Where its pages are: beside the seed, unless that has moved to another host."""
        seed, front = split(self.url), split(self.front.line.url)
        parts = seed if site_host(seed.host) == site_host(front.host) else front
        return parts.authority + parts.target.partition("?")[0].rpartition("/")[0]


def public_sites(
    index: PublicIndex, collection_id: str, start: str = "", most: int = _MOST_TRIED
) -> Iterator[PublicSite]:
    """In the order of their URLs, from `start` on. Pages are not numbered, which would count the hidden sites."""
    last, batch = None, min(most, _BATCH)
    for offset in range(0, most, batch):
        names = index.db.query(_names, collection_id, start, offset, batch)
        firsts = [next(same) for url, same in groupby(names, lambda name: name.url) if url != last]
        for some in chunked(firsts, _AT_ONCE):
            yield from _with_fronts(index, collection_id, some)
        if len(names) < batch:
            return
        last = names[-1].url


def public_site(index: PublicIndex, collection_id: str, url: str) -> PublicSite | None:
    return next(_with_fronts(index, collection_id, index.db.query(published_name, collection_id, url)), None)


# Only which sites to try is cached. Whether each may be shown is asked at every request.
_names = cached(
    LRUCache(_LISTS_KEPT),
    key=lambda tx, collection_id, *page: (collection_id, version_of(tx, collection_id), *page),
    lock=threading.Lock(),
)(published_names)


def _with_fronts(index: PublicIndex, collection_id: str, names: list[SiteName]) -> Iterator[PublicSite]:
    for site in index.db.query(sites_named, collection_id, names, published=True):
        if front := front_of(index, site.url):
            yield PublicSite(site.url, site.description, front)


def front_of(index: PublicIndex, url: str) -> PublishedCapture | None:
    """A site's front page as it last stood, even if the site has closed since. Failing that, its newest error."""
    newest = _last_page(index, url, set()) or page_at(index, url, None)
    return newest if isinstance(newest, PublishedCapture) else None


def _last_page(index: PublicIndex, url: str, tried: set[str]) -> PublishedCapture | None:
    tried.add(url)
    for each in islice(captures_of(index, url), _MOST_FRONTS_READ):
        if is_page(each.line) and not each.is_passing_error:
            return each
        target = redirect_of(each)
        is_new_move = target not in tried and len(tried) <= _MOST_MOVES
        if target and is_new_move and (found := _last_page(index, target, tried)):
            return found
    return None


def is_page(line: Hit) -> bool:
    """Neither a redirect nor an error."""
    return (line.status or 200) < 300


def picture_of(index: PublicIndex, url: str) -> PublishedCapture | None:
    """A page's newest thumbnail, unless it may show something that is withheld."""
    newest = (next(index.search(query_for(prefix + url)), None) for prefix in _THUMBNAILS)
    pictures = [each for each in newest if each and each.line.mime in PICTURE_TYPES]
    picture = max(pictures, key=lambda each: each.line.timestamp, default=None)
    return picture if picture and not _shows_withheld(index, url, picture) else None


def _shows_withheld(index: PublicIndex, url: str, picture: PublishedCapture) -> bool:
    """A rule may name only the page's own second, or only a photograph on it."""
    if not index.rules:
        return False
    with index.db.read() as tx:
        launch = tx.value("SELECT launch_id FROM captures WHERE id = :id", id=picture.id)
        pages = tx.column(
            f"SELECT id FROM captures c WHERE {OF_URL} AND launch_id = :launch ORDER BY id LIMIT 100",
            **of_url(url),
            launch=launch,
        )
        first = min([picture.id, *pages])
        parts = tx.column(
            """SELECT id FROM (SELECT id, via, path FROM captures WHERE launch_id = :launch AND id > :first
                               ORDER BY id LIMIT :most) AS later WHERE via = :url AND path LIKE :embed""",
            launch=launch,
            first=first,
            most=_PARTS_WITHIN,
            url=url,
            embed="%E",
        )
        return Publicity.WITHHELD in publicities(tx, index.rules, [*pages, *parts]).values()
