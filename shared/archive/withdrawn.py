"""Withdrawn WARCs: those of a job that was deleted with its captures, kept only while other jobs need a record.

A capture that another job took as still fresh is that job's too, and stays listed. An original is read only on behalf
of its revisits. Where there are takedowns, an unfinished import's WARCs are left out too.
"""

from hirsel.shared.runtime.db.database import Tx

_REFERRED_TO = """EXISTS (SELECT 1 FROM captures o JOIN captures r ON r.{0} = o.id AND r.{0} IS NOT NULL
                          WHERE o.warc_id = w.id AND o.warc_id IS NOT NULL AND o.start = cdx.start)"""
_FRESH, _REVISITED = map(_REFERRED_TO.format, ("fresh_id", "original_id"))
_WITHDRAWN = f"SELECT 1 FROM warcs w WHERE w.name = cdx.filename AND w.withdrawn AND NOT {_FRESH}"

# An import adds its lines first, and then reads their records for copies of what was taken down.
_UNSCREENED = """SELECT w.name FROM launches l JOIN warcs w ON w.launch_id = l.id
                 WHERE l.ended_at IS NULL AND l.imported_at IS NOT NULL AND EXISTS (SELECT 1 FROM takedowns)"""

# Conditions on a row of `cdx`.
IS_HELD = f"NOT EXISTS ({_WITHDRAWN})"
IS_SCREENED = f"filename NOT IN ({_UNSCREENED})"
IS_LISTED = f"({IS_HELD} AND {IS_SCREENED})"
IS_READABLE = f"(NOT EXISTS ({_WITHDRAWN} AND NOT {_REVISITED}) AND {IS_SCREENED})"


def unneeded(tx: Tx) -> set[int]:
    """The ids of the withdrawn WARCs that nothing depends on any longer."""
    stores = dict(tx.all("SELECT id, store FROM warcs WHERE withdrawn"))
    references = tx.all(
        """SELECT r.warc_id AS revisit_in, o.warc_id AS original_in
           FROM captures o JOIN captures r ON r.original_id = o.id AND r.original_id IS NOT NULL
           WHERE o.warc_id IN :ids AND o.warc_id IS NOT NULL
           UNION SELECT r.warc_id, o.warc_id
           FROM captures o JOIN captures r ON r.fresh_id = o.id AND r.fresh_id IS NOT NULL
           WHERE o.warc_id IN :ids AND o.warc_id IS NOT NULL""",
        ids=stores,
    )
    needed: set[int] = set()
    for revisit_in, original_in in references:
        if revisit_in not in stores:
            needed.add(original_in)
        elif stores[revisit_in] and not stores[original_in]:  # a stored copy stays, and must stay whole
            needed |= {revisit_in, original_in}
    while more := {each.original_in for each in references if each.revisit_in in needed} - needed:
        needed |= more
    return set(stores) - needed
