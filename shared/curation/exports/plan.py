"""The list of captures that go into an export. It is kept on disk, so it may be of any length."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from typing import Any, NamedTuple

from hirsel.shared.archive.access_rules import Rules, load_rules
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.base.errors import HirselError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.curation.collections.membership import capture_is_in
from hirsel.shared.curation.exports.captures import ExportedCapture, load_captures
from hirsel.shared.curation.exports.selection import Selection
from hirsel.shared.curation.takedowns.new_captures import screen_unindexed
from hirsel.shared.rules.attempts import Attempt, Worth, flaw_of, superseded_among, worth_of
from hirsel.shared.runtime.services import Services

_BATCH = 500


class PlannedCapture(NamedTuple):
    capture: ExportedCapture
    selected: bool  # else it is there only as a revisit's original, or for a URL that was still fresh
    has_rival: bool  # it is a revisit's original, and the export holds a later response for its URL
    is_superseded: bool  # if so, its records are copied, but neither indexed nor listed
    stands_in_for: ExportedCapture | None  # this revisit's original, if that is superseded


class Plan:
    """What access rules withhold is left out, and so is a revisit whose original they withhold.

    Infected captures are left out too.
    """

    def __init__(self, services: Services, scratch: sqlite3.Connection) -> None:
        self.selected = 0
        self.withheld = 0
        self.infected = 0
        self._services = services
        self._scratch = scratch
        scratch.executescript(
            """PRAGMA journal_mode = OFF;
               CREATE TABLE chosen (
                   launch_id, id, url, date, is_revisit, selected DEFAULT 0, referred DEFAULT 0,
                   request, worth, digest, original_launch, original_id, superseded DEFAULT 0,
                   PRIMARY KEY (launch_id, id)
               ) WITHOUT ROWID"""
        )

    @property
    def originals(self) -> int:
        """How many originals were added from outside the selection."""
        return int(self._scratch.execute("SELECT count(*) FROM chosen WHERE NOT selected").fetchone()[0])

    def choose(self, selection: Selection) -> None:
        with self._services.db.read() as tx:
            newest = tx.value("SELECT max(id) FROM captures") or 0  # later captures are ignored
        screen_unindexed(self._services)
        rules = self._services.db.query(load_rules)
        for launch in selection.launches:
            for row in self._archived(launch.id, newest, selection.collection):
                if not selection.earliest <= _time_of(row) <= selection.latest:
                    continue
                if not row.fresh_id:
                    self._consider(row, launch.id, rules)
                elif row.original_url and not rules.withholds(
                    row.original_url, timestamp_of(row.original_date)
                ):
                    self._refer_to_original(row)
        self._scratch.execute("CREATE INDEX responses ON chosen (url, date) WHERE NOT is_revisit")
        self._mark_superseded()

    def _mark_superseded(self) -> None:
        """Marks the captures that a better capture in this export replaces."""
        self._scratch.execute("CREATE INDEX requests ON chosen (launch_id, url, request) WHERE selected")
        rows = self._scratch.execute(
            """SELECT launch_id, url, request, id, date, worth, digest, is_revisit FROM chosen
               JOIN (SELECT launch_id, url, request FROM chosen WHERE selected GROUP BY 1, 2, 3
                     HAVING min(worth) < max(worth)) USING (launch_id, url, request)
               WHERE selected ORDER BY 1, 2, 3"""
        )
        for (launch_id, *_), group in groupby(rows, lambda row: row[:3]):
            tried = {row[3]: Attempt(timestamp_of(row[4]), Worth(row[5]), *row[6:]) for row in group}
            verdicts = zip(tried, superseded_among(list(tried.values())), strict=True)
            self._scratch.executemany(
                "UPDATE chosen SET superseded = 1 WHERE launch_id = ? AND id = ?",
                [(launch_id, capture_id) for capture_id, is_superseded in verdicts if is_superseded],
            )

    def selected_ids(self) -> Iterator[list[int]]:
        cursor = self._scratch.execute("SELECT id FROM chosen WHERE selected ORDER BY launch_id, id")
        while rows := cursor.fetchmany(_BATCH):
            yield [capture_id for (capture_id,) in rows]

    def entries(self) -> Iterator[PlannedCapture]:
        """Launch by launch, in the order of capture."""
        cursor = self._scratch.execute(
            """SELECT id, selected, referred AND EXISTS (
                   SELECT 1 FROM chosen later WHERE url = c.url AND date > c.date AND NOT is_revisit
                                                    AND NOT superseded),
                   superseded, (SELECT id FROM chosen o
                                WHERE launch_id = c.original_launch AND id = c.original_id AND superseded)
               FROM chosen c ORDER BY launch_id, id"""
        )
        while rows := cursor.fetchmany(_BATCH):
            captures = self.load(list({row[0] for row in rows} | {row[4] for row in rows if row[4]}))
            for capture_id, selected, has_rival, superseded, original_id in rows:
                flags = bool(selected), bool(has_rival), bool(superseded)
                yield PlannedCapture(captures[capture_id], *flags, captures.get(original_id))

    def load(self, capture_ids: list[int]) -> dict[int, ExportedCapture]:
        with self._services.db.read() as tx:
            captures = load_captures(tx, capture_ids)
        if len(captures) < len(capture_ids):
            raise HirselError("A job was deleted while it was being exported.")
        return captures

    def _archived(self, launch_id: int, newest: int, collection: str | None) -> Iterator[Any]:
        after = 0
        while True:
            with self._services.db.read() as tx:
                rows = tx.all(
                    f"""SELECT c.id, c.url, c.date, c.logged_at, c.virus, c.fresh_id,
                               c.status, c.truncated, c.notes, c.before_login, c.request_key, c.digest,
                               COALESCE(c.original_id, o.id) AS original_id, o.launch_id AS original_launch,
                               o.url AS original_url, o.date AS original_date,
                               (SELECT withdrawn FROM warcs WHERE id = o.warc_id) AS original_is_deleted
                        FROM captures c LEFT JOIN captures f ON f.id = c.fresh_id
                        LEFT JOIN captures o ON o.id = COALESCE(c.original_id, f.original_id, f.id)
                                                AND o.warc_id IS NOT NULL
                        WHERE c.launch_id = :launch AND c.id > :after AND c.id <= :newest
                              AND (c.warc_id IS NOT NULL OR c.fresh_id IS NOT NULL)
                              AND {capture_is_in(published=False) if collection else "TRUE"}
                        ORDER BY c.id LIMIT {_BATCH}""",
                    launch=launch_id,
                    after=after,
                    newest=newest,
                    collection=collection,
                )
            if not rows:
                return
            yield from rows
            after = rows[-1].id

    def _consider(self, row: Any, launch_id: int, rules: Rules) -> None:
        if row.virus:
            self.infected += 1
            return
        is_revisit = row.original_id is not None
        if rules.withholds(row.url, timestamp_of(row.date)) or (
            row.original_url and rules.withholds(row.original_url, timestamp_of(row.original_date))
        ):
            self.withheld += 1
            return
        if is_revisit and row.original_url is None:
            raise HirselError(
                f"The original of the revisit of {row.url} at {row.date} is gone.", Remedy(Action.WITHHOLD)
            )
        self.selected += 1
        worth = worth_of(
            row.status, flaw_of(row.truncated, row.notes, row.before_login), is_revisit=is_revisit
        )
        self._scratch.execute(
            """INSERT INTO chosen (launch_id, id, url, date, is_revisit, selected, request, worth, digest,
                                   original_launch, original_id)
               VALUES (?, ?, ?, ?, ?, 1, ?, ?, ?, ?, ?)
               ON CONFLICT (launch_id, id) DO UPDATE
               SET selected = 1, request = excluded.request, worth = excluded.worth, digest = excluded.digest""",
            (
                *(launch_id, row.id, row.url, row.date, is_revisit),
                *(row.request_key or "", int(worth), row.digest, row.original_launch, row.original_id),
            ),
        )
        if is_revisit:
            self._refer_to_original(row)

    def _refer_to_original(self, row: Any) -> None:
        """A deleted job's record is copied for its revisit's sake, and is not listed as a capture."""
        self._scratch.execute(
            """INSERT INTO chosen (launch_id, id, url, date, is_revisit, referred, superseded)
               VALUES (?, ?, ?, ?, 0, 1, ?)
               ON CONFLICT (launch_id, id) DO UPDATE
               SET referred = 1, superseded = min(superseded, excluded.superseded)""",
            (
                *(row.original_launch, row.original_id, row.original_url, row.original_date),
                bool(row.original_is_deleted and not row.fresh_id),
            ),
        )


def _time_of(row: Any) -> str:
    """The capture's timestamp, or the time of logging for a URL that was skipped as fresh."""
    return timestamp_of(row.date) if row.date else time.strftime("%Y%m%d%H%M%S", time.gmtime(row.logged_at))


@contextmanager
def planned(services: Services, selection: Selection) -> Iterator[Plan]:
    # With no name, SQLite keeps a small cache and spills the rest to a file that it removes itself.
    try:
        with closing(sqlite3.connect("")) as scratch:
            plan = Plan(services, scratch)
            plan.choose(selection)
            yield plan
    except sqlite3.OperationalError as error:
        raise HirselError(f"Cannot keep the list of captures: {error}. Check the space in TMPDIR.") from error
