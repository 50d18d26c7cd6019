"""The videos that a launch has met, each with the keys of the URLs that it needs."""

from collections.abc import Sequence
from typing import Any

from hirsel.shared.base.stored_text import storable
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import key_of
from hirsel.shared.rules.video import takes_video
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.links import Found
from hirsel.shared.web.video.stream import Stream

Row = dict[str, Any]

_INSERT = """INSERT INTO videos (launch_id, key, url, page, parts, problem, note)
             VALUES (:launch, :key, :url, :page, :parts, :problem, :note) ON CONFLICT (launch_id, key) DO"""


def rows_of(seed: SeedRow, url: str, via: str | None, found: Found) -> list[Row]:
    """The video rows for an extracted page or manifest."""
    if not takes_video(seed.settings):
        return []
    if found.stream:
        return [row_for(seed, url, via, found.stream)]
    return [row_for(seed, video, url) for video in found.videos]


def row_for(seed: SeedRow, url: str, page: str | None, stream: Stream | None = None) -> Row:
    keys = [key_of(part, seed.settings) for part in stream.parts] if stream else []
    return {
        "launch": seed.launch_id,
        "key": key_of(url, seed.settings),
        "url": url,
        "page": page,
        "parts": " ".join(keys).encode(),
        "problem": stream and storable(stream.problem),
        "note": stream and stream.note,
    }


def keys_in(parts: bytes) -> list[str]:
    return parts.decode().split()


def note_videos(tx: Tx, rows: Sequence[Row]) -> None:
    """Stores video rows. A row from a page never overwrites what was learnt from the stream's manifest."""
    tx.each(f"{_INSERT} NOTHING", [row for row in rows if not (row["parts"] or row["problem"])])
    tx.each(
        f"{_INSERT} UPDATE SET parts = excluded.parts, problem = excluded.problem, note = excluded.note",
        [row for row in rows if row["parts"] or row["problem"]],
    )
