"""What the database says of captures now. The index is never trusted on whether one exists, or may be shown."""

from collections.abc import Collection
from typing import NamedTuple

from hirsel.shared.archive.access_rules import Rules
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.frontier.launch.launches import IMPORTING
from hirsel.shared.runtime.db.database import Tx


class ListedCapture(NamedTuple):
    id: int
    capture_id: int  # the same, unless its launch took an earlier capture as still fresh
    launch_id: int
    url: str
    date: str
    original_url: str | None  # of a revisit
    original_date: str | None

    @property
    def timestamp(self) -> str:
        return timestamp_of(self.date)

    def is_withheld(self, rules: Rules) -> bool:
        return withholds_any(rules, (self.url, self.date), (self.original_url, self.original_date))


def withholds_any(rules: Rules, *captures: tuple[str | None, str | None]) -> bool:
    """For the URLs and dates of a capture and of its original. As in replay, a revisit goes with its original."""
    return any(rules.withholds(url, timestamp_of(date)) for url, date in captures if url and date)


# `c` is a row of the crawl log, and `r` the capture that it stands for. Replay passes over a page from before a login.
LISTED = """captures c JOIN captures r ON r.id = COALESCE(c.fresh_id, c.id) JOIN warcs w ON w.id = r.warc_id
            AND (c.fresh_id IS NOT NULL OR NOT w.withdrawn) AND r.virus IS NULL AND NOT r.before_login"""


def is_unscreened(alias: str) -> str:
    """SQL: the indexer, or its import, has yet to check that capture against takedowns."""
    return f"""({alias}.to_index OR EXISTS (
                   SELECT 1 FROM launches i WHERE i.id = {alias}.launch_id AND i.state = '{IMPORTING}'))"""


def listed_among(
    tx: Tx, /, ids: Collection[int], condition: str = "TRUE", **values: object
) -> list[ListedCapture]:
    """Those that replay lists, before access rules. `condition` is on the row `c`."""
    return tx.rows(
        ListedCapture,
        f"""SELECT c.id, r.id AS capture_id, c.launch_id, r.url, r.date, o.url AS original_url,
                   o.date AS original_date
            FROM {LISTED} LEFT JOIN captures o ON o.id = r.original_id
            WHERE c.id IN :ids AND {condition}""",
        ids=ids,
        **values,
    )
