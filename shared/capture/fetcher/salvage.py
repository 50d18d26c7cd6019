"""Taking over the WARCs of fetchers that died on this machine, and those that were tampered with while open."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

from hirsel.shared.archive import warcs
from hirsel.shared.capture.fetcher.damage import settle_losses, write_off
from hirsel.shared.capture.fetcher.decisions import location
from hirsel.shared.frontier import captures
from hirsel.shared.frontier.captures import Archived, CaptureRow
from hirsel.shared.frontier.lease.claims import LEASE_SECONDS
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.viruses.verdicts import VirusVerdict
from hirsel.shared.web.warc.files import is_viral
from hirsel.shared.web.warc.recovery import RecoveredRecord, orphan

log = logging.getLogger(__name__)


def salvage(services: Services, own: Collection[int]) -> list[int]:
    """Seals orphaned WARCs. Returns the captures that had missed their commit, which are still to be indexed."""
    settings, found = services.settings, []
    with services.db.read() as tx:
        candidates, now = [row for row in warcs.unsealed(tx) if row.id not in own], tx.now
    for warc in candidates:
        if path := warcs.locate(settings, warc):
            found += _recover(services, warc, path)
        elif warc.node == settings.node and warc.state == "open" and warc.seen_at < now - LEASE_SECONDS:
            write_off(services, warc, None)
    return found


def salvage_own(services: Services, warc_id: int) -> None:
    """Recovers a WARC that this fetcher closed because another program had changed it."""
    with services.db.write() as tx:  # another fetcher may have taken a replacement for an orphan
        sql = f"UPDATE warcs SET state = 'open' WHERE id = :id RETURNING {warcs.COLUMNS}"
        reopened = tx.rows(warcs.WarcRow, sql, id=warc_id)
    for warc in reopened:
        if path := warcs.locate(services.settings, warc):
            _recover(services, warc, path)
        else:
            write_off(services, warc, None)


def _recover(services: Services, warc: warcs.WarcRow, path: Path) -> list[int]:
    with orphan(path.parent, warc.name) as file:
        if file is None or file.missing:
            return []
        with services.db.read() as tx:  # its writer may have committed more before it died
            committed = tx.value("SELECT size FROM warcs WHERE id = :id AND state <> 'sealed'", id=warc.id)
        if committed is None or not settle_losses(services, warc, path):
            return []
        missed = file.recover(committed)
        file.seal()
        with services.db.write() as tx:
            found = _register(tx, warc, missed)
            warcs.close(tx, warc.id, file.size)
    log.info("Recovered %s, with %d records that had missed their commit.", warc.name, len(missed))
    return found


def _register(tx: Tx, warc: warcs.WarcRow, records: Sequence[RecoveredRecord]) -> list[int]:
    """Adds captures for uncommitted records. Their URLs are still fetched again, as the full outcome is unknown."""
    known = set(
        tx.column(
            "SELECT start FROM captures WHERE warc_id = :id AND warc_id IS NOT NULL AND start IN :starts",
            id=warc.id,
            starts=[each.offset for each in records],
        )
    )
    return captures.add(tx, [_capture(tx, warc, each) for each in records if each.offset not in known])


def _capture(tx: Tx, warc: warcs.WarcRow, stored: RecoveredRecord) -> CaptureRow:
    original_id = stored.refers_to and tx.value(
        "SELECT id FROM captures WHERE url_key = :key AND warc_id IS NOT NULL AND record_id = :record",
        key=hash64(stored.url),
        record=stored.refers_to,
    )
    record = Archived(
        warc_id=warc.id,
        start=stored.offset,
        length=stored.length,
        record_id=stored.record_id,
        date=stored.date,
        milliseconds=0,
        digest=stored.digest,
        payload_size=stored.payload_size,
        size=stored.size,
        truncated=stored.truncated,
        original_id=original_id or None,
        virus="unknown" if is_viral(warc.name) else None,  # the record itself names it
    )
    record.describe(stored.status, stored.headers, location(stored.url, stored.status, stored.headers))
    record.describe_request(stored.url, stored.request)
    record.reusable &= stored.refers_to is None
    notes = ",".join(["recovered", *(VirusVerdict(virus=record.virus).notes if record.virus else [])])
    return CaptureRow(
        launch_id=warc.launch_id, url=stored.url, status=stored.status, notes=notes, record=record
    )
