"""Follows the manifests and image descriptors in one batch, to their files and tiles."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from hirsel.shared.frontier import viewers
from hirsel.shared.frontier.admit.admission import extract_again
from hirsel.shared.frontier.admit.pages import FetchedPage
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.web.links import Found, Hop
from hirsel.shared.web.urls import split
from hirsel.shared.web.viewers.contents import MAX_DESCRIPTOR_BYTES, MAX_FILES, MAX_TILES, Spelling, first_of
from hirsel.shared.web.viewers.iiif_images import IiifImage

_TOO_LARGE = f"it is over {MAX_DESCRIPTOR_BYTES // 2**20} MiB, so what it names was not taken"
_MANY_FILES = f"only the first {MAX_FILES:,} of the files that it names were taken"
_MOST_THUMBNAILS = 3 * MAX_FILES  # viewers ask for each image in three sizes
_MANY_THUMBNAILS = f"only {_MOST_THUMBNAILS:,} of its thumbnails were taken"
_MANY_TILES = f"only {MAX_TILES:,} of its tiles were taken, so its finest detail is missing"


class _FollowedFile(NamedTuple):
    page: FetchedPage
    seed: SeedRow
    parts: int
    bound: str | None
    image_server: str | None
    spellings: list[Spelling]


class ViewerParts:
    def __init__(self, pages: Sequence[FetchedPage], seeds: Mapping[int, SeedRow]) -> None:
        self._pages = pages
        self._seeds = seeds
        self._room: dict[int, int] = {}  # by seed
        self._followed: list[_FollowedFile] = []

    def add_to(self, db: Database, page: FetchedPage, found: Found) -> None:
        """Adds what a viewer would load to the links that were found."""
        if not (contents := found.viewer):
            return
        seed, pyramid = self._seeds[page.reaches[0].seed_id], contents.pyramid
        server = split(pyramid.base).origin if isinstance(pyramid, IiifImage) else None
        with db.read() as tx:
            spellings = viewers.spellings_of(tx, page.launch_id, server) if server else []
            if seed.id not in self._room:
                self._room[seed.id] = viewers.room_for(tx, seed, [each.id for each in self._pages])
        files, has_more_files = first_of(contents.files, MAX_FILES)
        tiles, has_more_tiles = first_of(pyramid.tiles(spellings) if pyramid else (), MAX_TILES)
        thumbnails, has_more_thumbnails = first_of(contents.thumbnails, _MOST_THUMBNAILS)
        wanted = [*files, *tiles, *thumbnails]
        taken = wanted[: self._room[seed.id]]
        self._room[seed.id] -= len(taken)
        found.links |= dict.fromkeys(contents.links[:MAX_FILES], Hop.LINK)
        found.links |= dict.fromkeys(taken[len(files) :], Hop.TILE)
        found.links |= dict.fromkeys(taken[: len(files)], Hop.EMBED)
        bounds = {
            viewers.SEED_BOUND: len(taken) < len(wanted),
            _TOO_LARGE: contents.is_too_large,
            _MANY_FILES: has_more_files or len(contents.links) > MAX_FILES,
            _MANY_THUMBNAILS: has_more_thumbnails,
            _MANY_TILES: has_more_tiles,
        }
        bound = next((detail for detail, is_reached in bounds.items() if is_reached), None)
        self._followed.append(_FollowedFile(page, seed, len(taken), bound, server, spellings))

    def commit(self, tx: Tx, capture_ids: Collection[int]) -> list[int]:
        """Returns the captures to read again, because a render learnt a spelling while they were being read."""
        outdated = []
        for page, seed, parts, bound, server, spellings in self._followed:
            if page.id in capture_ids:
                viewers.note_parts(tx, seed, page.id, parts, server)
                if bound:
                    viewers.note_bound(tx, seed, page.url_id, page.url, bound)
                if server and viewers.spellings_of(tx, page.launch_id, server) != spellings:
                    outdated.append(page.id)
        return extract_again(tx, outdated)
