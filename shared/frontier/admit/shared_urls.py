"""Notes the URLs that several seeds of a launch reach. One capture then belongs to the collections of them all."""

from collections.abc import Iterable

from hirsel.shared.runtime.db.database import Tx


def note(tx: Tx, launch_id: int, reaches: Iterable[tuple[int, int]]) -> None:
    """Each reach is the id of a URL and the id of a seed."""
    rows = [
        {"url_id": url_id, "seed_id": seed_id, "launch_id": launch_id} for url_id, seed_id in set(reaches)
    ]
    if rows:
        tx.with_launch(launch_id, lambda: tx.insert_new("shared_urls", rows))
