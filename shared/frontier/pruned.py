"""The rows of launches whose frontier is pruned. hirsel.shared.curation.prune decides when, and sets the pace."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime

from hirsel.shared.base.errors import Conflict
from hirsel.shared.runtime.db.batches import delete_some
from hirsel.shared.runtime.db.database import Tx

# For each table: its key, and which rows are needed only during the crawl.
SPENT = {
    "cookies": ("launch_id, domain, key", "TRUE"),
    "families": ("launch_id, family, seed_id", "TRUE"),
    "stopped_pages": ("launch_id, url_id", "TRUE"),
    "blocked_links": ("launch_id, key", "TRUE"),
    "omissions": ("url_id, cause", "TRUE"),  # each seed's stored report lists them
    "videos": ("launch_id, key", "TRUE"),
    "viewer_parts": ("launch_id, seed_id, capture_id", "TRUE"),
    "tile_spellings": ("launch_id, origin, spelling", "TRUE"),
    "refusal_groups": ("id", "TRUE"),
    "url_tallies": ("seed_id, origin_id, state, status, is_page, cause, role", "urls = 0"),
    "renders": ("id", "state = 'held'"),
    "comparisons": ("id", "TRUE"),  # they are made again from the captures if anyone asks
    "compared_pages": ("id", "TRUE"),
}


def summary_of(tx: Tx, launch_id: int) -> str | None:
    summary: str | None = tx.value("SELECT summary FROM prunings WHERE launch_id = :id", id=launch_id)
    return summary


def is_pruned(tx: Tx, launch_id: int) -> bool:
    return bool(tx.value("SELECT 1 FROM prunings WHERE launch_id = :id", id=launch_id))


def notice(tx: Tx, launch_id: int) -> str | None:
    """Says when the launch was pruned, as the start of a sentence. None if it has not been."""
    row = tx.one(
        """SELECT l.job_id, l.number, p.pruned_at FROM prunings p JOIN launches l ON l.id = p.launch_id
           WHERE p.launch_id = :id""",
        id=launch_id,
    )
    if row is None:
        return None
    day = datetime.fromtimestamp(row.pruned_at, UTC)
    return f"The queue of run {row.number} of {row.job_id} was pruned on {day:%Y-%m-%d}"


def require_frontier(
    tx: Tx, launch_id: int, so: str = "it can take no more work. Crawl the job again to start anew"
) -> None:
    if said := notice(tx, launch_id):
        raise Conflict(f"{said}, so {so}.")


def keep_reports(tx: Tx, by_seed: Mapping[int, str]) -> None:
    tx.update("seeds", "report = :report", [{"id": seed, "report": text} for seed, text in by_seed.items()])


def begin(tx: Tx, launch_id: int, summary: str) -> None:
    tx.insert_new("prunings", [{"launch_id": launch_id, "pruned_at": tx.now, "summary": summary}])


def drop_urls(tx: Tx, url_ids: Collection[int]) -> None:
    tx.run("DELETE FROM urls WHERE id IN :ids", ids=url_ids)


def drop_robots_files(tx: Tx, origin_ids: Collection[int]) -> None:
    tx.run("UPDATE origins SET robots = NULL WHERE id IN :ids", ids=origin_ids)


def drop_some(tx: Tx, table: str, launch_id: int, most: int) -> int:
    """Deletes a launch's rows from `pruned_urls` or a table of SPENT, and returns how many."""
    key, which = ("launch_id, key", "TRUE") if table == "pruned_urls" else SPENT[table]
    return delete_some(tx, table, key, f"launch_id = :id AND {which}", most, id=launch_id)


def finish(tx: Tx, launch_id: int) -> None:
    tx.run("UPDATE prunings SET done = TRUE WHERE launch_id = :id", id=launch_id)
