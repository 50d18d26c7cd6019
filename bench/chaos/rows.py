"""What must hold in the database once a run is over. Each query finds the rows that break its rule."""

from typing import Any

import psycopg

_COUNTED = "u.tier > 0 AND u.state IN ('fetched', 'failed')"  # towards a budget


def _unequal(kept: str, counted: str) -> str:
    """The rows that only one of two queries gives."""
    return f"""SELECT 'kept', * FROM (({kept}) EXCEPT ALL ({counted})) AS kept UNION ALL
               SELECT 'counted', * FROM (({counted}) EXCEPT ALL ({kept})) AS counted"""


_RULES = {
    "frontier": {
        "a URL has two rows": "SELECT url FROM urls GROUP BY launch_id, url HAVING count(*) > 1",
        "a seed has two rows": "SELECT url FROM seeds GROUP BY launch_id, url HAVING count(*) > 1",
        "a URL was left waiting": "SELECT url, state FROM urls WHERE state IN ('queued', 'leased', 'deferred')",
        "a capture was left waiting": "SELECT url FROM captures WHERE to_extract OR to_index",
        "a token is still lent": "SELECT name, lent FROM tokens WHERE lent <> 0",
        # A fetcher that is lost between the WARC and the commit leaves a record, and its lease expires.
        "a URL was captured again for no reason": """
            SELECT u.url, count(*) FROM urls u JOIN captures c ON (c.launch_id, c.url) = (u.launch_id, u.url)
            WHERE u.url NOT LIKE '%/part/%' GROUP BY u.id HAVING count(*) > u.expiries + GREATEST(u.tries, 1)""",
    },
    "tallies": {
        "URLs": _unequal(
            """SELECT seed_id, origin_id, state, status, sum(urls) FROM url_tallies
               WHERE urls <> 0 GROUP BY 1, 2, 3, 4""",
            """SELECT seed_id, origin_id, state, COALESCE(status, 0), count(*) FROM urls
               WHERE tier > 0 GROUP BY 1, 2, 3, 4""",
        ),
        "answers": _unequal(
            "SELECT launch_id, status, sum(answers), sum(bytes) FROM answer_tallies GROUP BY 1, 2",
            "SELECT launch_id, status, count(*), sum(size) FROM captures WHERE warc_id IS NOT NULL GROUP BY 1, 2",
        ),
        "the installation's totals": _unequal(
            "SELECT sum(items), sum(bytes) FROM fetch_totals", "SELECT count(*), sum(size) FROM captures"
        ),
    },
    "budgets": {
        "a seed's items": _unequal(
            "SELECT id, items FROM seeds",
            f"SELECT id, (SELECT count(*) FROM urls u WHERE seed_id = s.id AND {_COUNTED}) FROM seeds s",
        ),
        "a launch's items and bytes": _unequal(
            "SELECT id, items, bytes FROM launches",
            "SELECT launch_id, sum(items), sum(bytes) FROM seeds GROUP BY launch_id",
        ),
        "a fetched URL has no record": """
            SELECT u.url FROM urls u LEFT JOIN captures c ON c.id = u.capture_id AND c.url = u.url
            WHERE u.state = 'fetched' AND u.tier > 0 AND c.warc_id IS NULL""",
        "max_items is not exact": _unequal(
            "SELECT items FROM seeds WHERE stopped_by IS NOT NULL", "SELECT CAST({max_items} AS bigint)"
        ),
    },
}


def broken_rules(connection: psycopg.Connection[Any], max_items: int) -> dict[str, list[str]]:
    """The complaints of each check. One seed must have been stopped, at `max_items`."""
    return {
        check: [
            f"{rule}: {row}"
            for rule, sql in rules.items()
            for row in connection.execute(sql.format(max_items=max_items))
        ]
        for check, rules in _RULES.items()
    }
