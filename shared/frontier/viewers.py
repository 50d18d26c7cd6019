"""The rows of `viewer_parts`, which count what each seed's viewers have led to, and of `tile_spellings`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from hirsel.shared.frontier import omissions
from hirsel.shared.frontier.admit.admission import extract_again, seen_among
from hirsel.shared.frontier.seeds import SeedRow, to_json
from hirsel.shared.frontier.urls import key_of
from hirsel.shared.rules.omissions import Omission
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.viewers.contents import MAX_FILES, MAX_FOR_SEED, Spelling

MOST_SPELLINGS = 8  # for one image server
SEED_BOUND = (
    f"its seed's viewers and maps had led to {MAX_FOR_SEED:,} files and tiles, and no more were taken"
)
PAGE_BOUND = f"it has more maps and images than are taken of one page, or over {MAX_FILES:,} tiles of them"

_read_spelling = msgspec.json.Decoder(Spelling).decode


class NewTiles(NamedTuple):
    taken: list[str]
    is_cut: bool


def new_tiles(tx: Tx, seed: SeedRow, capture_id: int, urls: Sequence[str]) -> NewTiles:
    """Those of a page's tiles that the launch lacks, as far as the seed has room. Many pages may show one map."""
    if not urls:
        return NewTiles([], False)
    keys = {key_of(url, seed.settings): url for url in urls}
    known, room = seen_among(tx, seed.launch_id, keys), room_for(tx, seed, [capture_id])
    new = [url for key, url in keys.items() if key not in known]
    return NewTiles(new[:room], len(new) > room)


def room_for(tx: Tx, seed: SeedRow, capture_ids: Iterable[int]) -> int:
    """How many more URLs the seed's viewers may lead to, apart from what these captures led to before."""
    taken = tx.value(
        """SELECT COALESCE(sum(parts), 0) - COALESCE(sum(CASE WHEN capture_id IN :ids THEN parts END), 0)
           FROM viewer_parts WHERE launch_id = :launch AND seed_id = :seed""",
        launch=seed.launch_id,
        seed=seed.id,
        ids=list(capture_ids),
    )
    return max(MAX_FOR_SEED - int(taken), 0)


def note_parts(tx: Tx, seed: SeedRow, capture_id: int, parts: int, image_server: str | None = None) -> None:
    """`image_server` is the origin whose spellings apply, if the capture is a IIIF image's info.json."""
    if parts:
        row = {"launch_id": seed.launch_id, "seed_id": seed.id, "capture_id": capture_id}
        again = "(launch_id, seed_id, capture_id) DO UPDATE SET parts = excluded.parts"
        tx.insert_new("viewer_parts", [row | {"parts": parts, "image_server": image_server}], again)


def note_bound(tx: Tx, seed: SeedRow, url_id: int, url: str, detail: str) -> None:
    omissions.add(tx, seed.launch_id, seed.id, url_id, url, [Omission("viewer_bound", detail)])


def spellings_of(tx: Tx, launch_id: int, origin: str) -> list[Spelling]:
    sql = "SELECT spelling FROM tile_spellings WHERE launch_id = :id AND origin = :origin ORDER BY spelling"
    return [_read_spelling(each) for each in tx.column(sql, id=launch_id, origin=origin)]


def learn_spellings(tx: Tx, launch_id: int, spellings: Iterable[tuple[str, Spelling]]) -> list[int]:
    """Stores new spellings. Returns the captures of the images that must be read again because of them."""
    changed = set()
    for origin, spelling in spellings:
        known = spellings_of(tx, launch_id, origin)
        if spelling not in known and len(known) < MOST_SPELLINGS:
            row = {"launch_id": launch_id, "origin": origin, "spelling": to_json(spelling)}
            tx.insert_new("tile_spellings", [row])
            changed.add(origin)
    if not changed:
        return []
    sql = "SELECT capture_id FROM viewer_parts WHERE launch_id = :id AND image_server IN :origins"
    return extract_again(tx, tx.column(sql, id=launch_id, origins=changed))
