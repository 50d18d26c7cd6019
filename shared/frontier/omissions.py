"""The rows of `omissions`: for each URL and cause, content that could not be held."""

from collections.abc import Iterable

from hirsel.shared.base.stored_text import storable
from hirsel.shared.rules.omissions import Omission, OmissionCause
from hirsel.shared.runtime.db.database import Tx


def add(tx: Tx, launch_id: int, seed_id: int, url_id: int, url: str, found: Iterable[Omission]) -> None:
    """Keeps the first omission of each cause."""
    page = {"launch_id": launch_id, "seed_id": seed_id, "url_id": url_id, "url": url}
    if rows := [page | {"cause": cause, "detail": storable(detail)} for cause, detail in found]:
        tx.insert_new("omissions", rows)


def forget_render(tx: Tx, url_id: int) -> None:
    """Deletes what an earlier render of the page found. A viewer's bound may come from parsing, and so stays."""
    tx.run("DELETE FROM omissions WHERE url_id = :id AND cause <> 'viewer_bound'", id=url_id)


def of_url(tx: Tx, url_id: int) -> list[Omission]:
    rows = tx.all("SELECT cause, detail FROM omissions WHERE url_id = :id ORDER BY cause", id=url_id)
    return [Omission(*row) for row in rows]


def first_of_each_cause(tx: Tx, launch_id: int, most: int) -> list[tuple[int, str, OmissionCause, str, int]]:
    """Up to `most` rows for each seed and cause. `pages` in each row is how many there are in all."""
    return tx.all(
        """SELECT seed_id, url, cause, detail, pages FROM (
               SELECT seed_id, url, cause, detail, count(*) OVER (PARTITION BY seed_id, cause) AS pages,
                      row_number() OVER (PARTITION BY seed_id, cause ORDER BY url_id) AS place
               FROM omissions WHERE launch_id = :id) AS numbered
           WHERE place <= :most ORDER BY seed_id, cause, place""",
        id=launch_id,
        most=most,
    )
