"""Taking out of the index what has left the archive. Searches never show it meanwhile; this frees its room."""

from hirsel.shared.curation.search import ledger
from hirsel.shared.curation.search.listed_captures import listed_among
from hirsel.shared.frontier.urls import wide_hash
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.web.urls import cdx_key

_AT_ONCE = 2000


def anchor_of(tx: Tx, capture_id: int) -> str | None:
    row = tx.one("SELECT url_key, logged_at FROM captures WHERE id = :id", id=capture_id)
    return f"{row.url_key} {row.logged_at}" if row else None


def is_anchored(index: Tx, tx: Tx) -> bool:
    """False if the last capture that was indexed has been deleted, or the database replaced by an earlier copy."""
    progress = ledger.progress(index)
    anchor = anchor_of(tx, progress.capture_id)
    return not progress.capture_id or (anchor is not None and anchor == progress.anchor)


def have_warcs_changed(index: Tx, tx: Tx) -> bool:
    return _known_warcs(index) != _warcs_now(index, tx)


def forget_what_is_gone(index: Tx, db: Database) -> None:
    with db.read() as tx:
        was_anchored, warcs = is_anchored(index, tx), _warcs_now(index, tx)
    if was_anchored and warcs == _known_warcs(index):
        return
    after = 0
    while some := ledger.sightings(index, f"id > :after ORDER BY id LIMIT {_AT_ONCE}", after=after):
        listed = db.query(listed_among, [each.id for each in some])
        still = {(each.id, int(each.timestamp), wide_hash(cdx_key(each.url))) for each in listed}
        gone = [each.id for each in some if (each.id, each.at, each.page) not in still]
        ledger.drop_unsighted(index, ledger.forget(index, gone))
        after = some[-1].id
    after = 0
    while ids := index.column(
        f"SELECT id FROM unread WHERE id > :after ORDER BY id LIMIT {_AT_ONCE}", after=after
    ):
        ledger.forget(index, set(ids) - {each.id for each in db.query(listed_among, ids)})
        after = ids[-1]
    index.run("DELETE FROM warcs")
    index.insert_new("warcs", [{"id": each, "lost_captures": lost} for each, lost in warcs.items()])
    if (
        not was_anchored
    ):  # ids may have been used again, so go back to the last capture that is still the same
        last = index.value("SELECT max(id) FROM sightings") or 0
        index.run(
            "UPDATE progress SET capture_id = :id, anchor = :anchor",
            id=last,
            anchor=db.query(anchor_of, last),
        )


def _known_warcs(index: Tx) -> dict[int, int]:
    return dict(index.all("SELECT id, lost_captures FROM warcs"))


def _warcs_now(index: Tx, tx: Tx) -> dict[int, int]:
    sql = "SELECT id, lost_captures FROM warcs WHERE id IN :ids AND NOT withdrawn"
    return dict(tx.all(sql, ids=_known_warcs(index)))
