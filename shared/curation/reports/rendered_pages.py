"""The pages that a launch rendered, and what was stored of each."""

from msgspec import Struct, json

from hirsel.shared.archive.records import open_capture, records_of
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.stored_text import storable
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services


class RenderedPage(Struct):
    """One render. `capture_id` and the last four ids refer to captures."""

    id: int
    url: str
    seed_id: int
    capture_id: int
    state: str  # rendered, failed or skipped
    why: str  # seed, always, sample or needed
    reason: str | None  # why it failed or was skipped, or else remarks
    title: str | None
    seconds: float | None
    found: int  # URLs that only the browser found
    screenshot_id: int | None
    thumbnail_id: int | None
    dom_id: int | None
    text_id: int | None


def rendered_pages(
    tx: Tx,
    launch_id: int,
    *,
    after: int = 0,
    limit: int = 1000,
    seed_id: int | None = None,
    url: str | None = None,
) -> list[RenderedPage]:
    """In order of id, from the one after `after`."""
    rows = tx.all(
        f"""SELECT {", ".join(RenderedPage.__struct_fields__)} FROM renders
            WHERE launch_id = :launch AND id > :after AND state IN ('rendered', 'failed', 'skipped')
            {"AND seed_id = :seed" * (seed_id is not None)} {"AND url = :url" * (url is not None)}
            ORDER BY id LIMIT :limit""",
        launch=launch_id,
        after=after,
        seed=seed_id,
        url=storable(url, 2**20),
        limit=limit,
    )
    return [RenderedPage(*row) for row in rows]


def error_keys_of(tx: Tx, render_id: int) -> set[int] | None:
    """Hashes of the page's script errors. None if the release that rendered it did not record them."""
    stored = tx.value("SELECT error_keys FROM renders WHERE id = :id", id=render_id)
    return None if stored is None else json.decode(stored, type=set[int])


def read_artefact(services: Services, capture_id: int) -> bytes:
    """A screenshot or thumbnail (JPEG), or a DOM or text (UTF-8)."""
    with services.db.read() as tx:
        record = records_of(tx, [capture_id]).get(capture_id)
    if record is None:
        raise InputError(f"There is no capture {capture_id}.")
    with open_capture(services, record) as reply:
        return b"".join(reply.payload)
