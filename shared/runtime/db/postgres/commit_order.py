"""Keeps captures' ids in commit order although they are written in parallel.

Subscriptions, the crawl log, search, takedowns and more follow `captures` by id. They would miss a capture that
became visible after one with a higher id. So a writer reserves a run of ids and holds a lock that is named after it:
its place. It does its work beside the others, and before it commits it waits for the places that were taken earlier.
"""

from hirsel.shared.runtime.db.postgres.statements import Statements

_SPACE = 0x48697273  # the first half of these advisory locks' keys
_RESERVING = f"{_SPACE + 1}, 0"  # held only within the statement below, and so never by a frozen client

# Every earlier place is listed, and not just the last, since its holder may roll back before the others end.
_RESERVE = f"""
    WITH turn AS MATERIALIZED (SELECT pg_advisory_lock({_RESERVING}),
                                      pg_get_serial_sequence('captures', 'id') AS sequence),
    run AS MATERIALIZED (
        SELECT setval(sequence, nextval(sequence) + :count - 1) AS last,
               ARRAY(SELECT CAST(objid AS bigint) FROM pg_locks
                     WHERE locktype = 'advisory' AND classid = {_SPACE} AND objsubid = 2 AND mode = 'ExclusiveLock'
                       AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) AS earlier
        FROM turn),
    place AS MATERIALIZED (
        SELECT last, earlier, pg_advisory_xact_lock({_SPACE}, CAST(mod(last, {2**31}) AS integer)) FROM run)
    SELECT last, earlier, pg_advisory_unlock({_RESERVING}) FROM place"""


def reserve(statements: Statements, count: int) -> tuple[range, list[int]]:
    """The ids, and the places to wait for."""
    last, earlier, _ = statements.run(_RESERVE, {"count": count})[0][0]
    return range(last - count + 1, last + 1), earlier


def waiting_for(places: str) -> str:
    """An SQL expression that waits until the transactions in those places have ended."""
    return f"""(SELECT count(pg_advisory_xact_lock_shared({_SPACE}, place))
                FROM unnest(CAST({places} AS integer[])) AS place)"""
