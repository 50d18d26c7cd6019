"""Records a batch of responses with one append, one fsync, one commit and one publish."""

import logging
import threading
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate, groupby

from msgspec import Struct

from hirsel.shared.archive import warcs
from hirsel.shared.base.errors import TransientError
from hirsel.shared.capture.fetcher.decisions import after_failure, location
from hirsel.shared.capture.fetcher.open_warcs import OpenWarcs, WarcChanged
from hirsel.shared.capture.fetcher.originals import whole_among
from hirsel.shared.capture.fetcher.renditions import cap_on
from hirsel.shared.frontier.captures import Archived, is_reusable
from hirsel.shared.frontier.lease import history, releases
from hirsel.shared.frontier.lease.claims import Lease
from hirsel.shared.frontier.lease.history import StoredResponse
from hirsel.shared.frontier.lease.releases import Release
from hirsel.shared.frontier.record import outcomes
from hirsel.shared.frontier.record.commit_locks import lock_for
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.work_orders import for_extractor, for_indexer, for_spiders
from hirsel.shared.runtime.worker import patiently, publish_all
from hirsel.shared.web.http import Exchange
from hirsel.shared.web.http.room import LARGE, is_lack_of_room, no_room_for
from hirsel.shared.web.viruses.scanner import Scanner
from hirsel.shared.web.viruses.verdicts import NOT_SCANNED, VirusVerdict
from hirsel.shared.web.warc.records import Packed, pack_exchange

log = logging.getLogger(__name__)


class PendingRecord(Struct):
    """An outcome on its way to the disk, with the reply if there was one."""

    lease: Lease
    outcome: Outcome
    exchange: Exchange | None = None
    unchanged_since: StoredResponse | None = None  # what a 304 stands for
    original: StoredResponse | None = None
    packed: Packed | None = None
    verdict: VirusVerdict | None = None  # once it has been put to the virus scanner

    def close(self) -> None:
        for held in (self.exchange, self.packed):
            if held is not None:
                held.close()


class Recorder:
    def __init__(self, services: Services, files: OpenWarcs, give_up: threading.Event) -> None:
        self._services = services
        self._files = files
        self._give_up = give_up
        self.spool = services.settings.dir / "spool"
        stores = services.settings.stores
        self._scanner = Scanner(stores.clamd, stores.clamd_max_size) if stores.clamd else None
        self.is_held_up = False

    def record(self, deliveries: Sequence[PendingRecord], ended: Sequence[Release]) -> None:
        """Waits out a full disk or an absent database or virus scanner, however long that takes."""
        try:
            patiently(lambda: _making_room(self.pack, deliveries), self._give_up, self._hold_up)
            patiently(lambda: _making_room(self._append, deliveries), self._give_up)
        finally:
            self.is_held_up = False
            for delivery in deliveries:
                delivery.close()
        committed = patiently(
            lambda: self._commit([each.outcome for each in deliveries], ended), self._give_up
        )
        try:
            orders = for_extractor(committed.to_extract) + for_indexer(committed.to_index)
            publish_all(self._services.broker, orders + for_spiders(committed.to_parse))
        except TransientError as error:
            log.debug(
                "Left to be issued again: %s", error
            )  # the rate-limiter does that, and reports the outage

    def pack(self, deliveries: Sequence[PendingRecord]) -> None:
        """Compresses replies, as revisits where they can be. Any thread may call this."""
        fresh = [(each, each.exchange) for each in deliveries if each.exchange and _is_to_pack(each)]
        if self._scanner:
            _scan(self._scanner, deliveries)
        self._pay_in_advance([each for each, _ in fresh if _is_under_byte_limit(each)])
        replies = [(each, reply, _may_be_revisit(each, reply)) for each, reply in fresh if each.outcome.tried]
        known = self._originals([exchange for _, exchange, may_be_revisit in replies if may_be_revisit])
        for delivery, exchange, may_be_revisit in replies:
            not_modified = exchange.status == 304
            cap = cap_on(exchange, self._services.settings, delivery.lease.launch, delivery.outcome.task.seed)
            if not_modified and not _is_infected(delivery):
                delivery.original = delivery.unchanged_since
            elif may_be_revisit and not cap:  # replay would obey the original's cap
                delivery.original = known.get((exchange.url, exchange.payload_digest))
            original = delivery.original.original if delivery.original else None
            delivery.packed = pack_exchange(
                exchange,
                self.spool,
                original=original,
                not_modified=not_modified,
                more_fields=cap.as_fields() if cap else None,
            )
            if exchange.size > LARGE:
                exchange.close()  # or the body would be on the disk three times
            if original:
                delivery.outcome.notes.append(
                    f"duplicate:{'server-not-modified' if not_modified else 'digest'}"
                )

    def _hold_up(self) -> None:
        self.is_held_up = True

    def _pay_in_advance(self, deliveries: Sequence[PendingRecord]) -> None:
        """Charges byte budgets before writing. A response that comes after its budget is spent is dropped."""
        if not deliveries:
            return

        def pay(tx: Tx) -> list[bool]:
            tx.lock(seeds=[each.outcome.task.seed.id for each in deliveries])
            return [outcomes.pay_in_advance(tx, each.outcome) for each in deliveries]

        paid = self._services.db.in_parallel(pay)
        for delivery, affordable in zip(deliveries, paid, strict=True):
            delivery.outcome.unpaid_bytes = 0
            if not affordable:
                delivery.outcome.state, delivery.outcome.tried = "queued", False

    def _originals(self, exchanges: Sequence[Exchange]) -> dict[tuple[str, str], StoredResponse]:
        if not exchanges:
            return {}
        with self._services.db.read() as tx:
            found = history.originals(tx, [(each.url, each.payload_digest) for each in exchanges])
        whole = whole_among(self._services, found.values())
        return {key: stored for key, stored in found.items() if stored.capture_id in whole}

    def _append(self, deliveries: Sequence[PendingRecord]) -> None:
        try:
            self._write(deliveries)
        except WarcChanged:  # no reason to wait: a new file takes its place
            self._write(deliveries)

    def _write(self, deliveries: Sequence[PendingRecord]) -> None:
        try:
            for _, run in groupby(deliveries, _destination):
                waiting = [
                    (each, each.packed, each.exchange) for each in run if each.packed and each.exchange
                ]
                while waiting:
                    del waiting[: self._fill_one_warc(waiting)]
            self._files.sync()
        except TransientError:
            self._files.rewind()
            raise

    def _fill_one_warc(self, waiting: Sequence[tuple[PendingRecord, Packed, Exchange]]) -> int:
        """Appends records until the WARC is full, and returns how many."""
        first = waiting[0][0]
        verdict = first.verdict or NOT_SCANNED
        warc = self._files.warc_for(first.lease.launch, _prefix(first), verdict)
        packs = [packed for _, packed, _ in waiting]
        room = self._services.settings.warc_size - warc.writer.size
        starts = warc.writer.append_all(
            packs[: bisect_left(list(accumulate(p.size for p in packs)), room) + 1]
        )
        for (delivery, packed, exchange), start in zip(waiting, starts, strict=False):
            delivery.outcome.record = _describe(
                exchange, packed, delivery.original, warc.id, start, verdict.virus
            )
        return len(starts)

    def _commit(self, results: Sequence[Outcome], ended: Sequence[Release]) -> outcomes.Committed:
        asked_at = time.monotonic()
        written = {each.record.warc_id for each in results if each.record}

        def store(tx: Tx) -> outcomes.Committed:
            lock_for(tx, results, ended)
            committed = outcomes.commit(tx, results)
            warcs.grown(tx, {warc.id: warc.synced for warc in self._files.all() if warc.id in written})
            if ended:
                releases.release(tx, ended, asked_at, self._services.settings.leases_per_address)
            return committed

        # The records are on disk. Should a power cut undo this commit, recovery registers them.
        return self._services.db.in_parallel(store)


def _making_room(
    step: Callable[[Sequence[PendingRecord]], None], deliveries: Sequence[PendingRecord]
) -> None:
    """Runs `step`. If the disk is full, drops the largest response: waiting might never make room for it."""
    while True:
        try:
            return step(deliveries)
        except TransientError as error:
            largest = max(deliveries, key=_size_of, default=None)
            if not (largest and _size_of(largest) > LARGE and is_lack_of_room(error)):
                raise
        largest.outcome = after_failure(largest.lease, largest.outcome.task, no_room_for(_size_of(largest)))
        largest.close()
        largest.exchange = largest.packed = None


def _size_of(delivery: PendingRecord) -> int:
    return delivery.exchange.size if delivery.exchange else 0


def _scan(scanner: Scanner, deliveries: Sequence[PendingRecord]) -> None:
    """Scans responses for viruses, including those that come already packed, such as a rendered page's DOM."""
    replies = [
        (each, each.exchange) for each in deliveries if each.exchange and (each.packed or _is_to_pack(each))
    ]
    if not (waiting := [(each, exchange) for each, exchange in replies if each.verdict is None]):
        return
    verdicts = scanner.judge([exchange for _, exchange in waiting])
    for (delivery, exchange), verdict in zip(waiting, verdicts, strict=True):
        delivery.verdict = verdict
        delivery.outcome.notes = [*delivery.outcome.notes, *verdict.notes]
        exchange.notes = [*exchange.notes, *verdict.notes]


def _is_infected(delivery: PendingRecord) -> bool:
    return bool(delivery.verdict and delivery.verdict.virus)


def _is_to_pack(delivery: PendingRecord) -> bool:
    outcome = delivery.outcome
    return delivery.packed is None and outcome.tried and outcome.state not in ("skipped", "failed")


def _is_under_byte_limit(delivery: PendingRecord) -> bool:
    task = delivery.outcome.task
    limited = (
        task.seed.settings.policy.limits.max_bytes or delivery.lease.launch.settings.job_limits.max_bytes
    )
    return bool(limited and delivery.outcome.unpaid_bytes and not task.extra.robots_for)


def _may_be_revisit(delivery: PendingRecord, exchange: Exchange) -> bool:
    wanted = delivery.outcome.task.seed.settings.dedup and not _is_infected(delivery)
    wanted &= exchange.request.startswith(b"GET ")
    return wanted and exchange.payload_size > 0 and is_reusable(exchange.status, exchange.truncated)


def _destination(delivery: PendingRecord) -> tuple[int, str | None, VirusVerdict | None]:
    return delivery.lease.launch.id, _prefix(delivery), delivery.verdict


def _prefix(delivery: PendingRecord) -> str | None:
    prefix = (delivery.outcome.task.seed.settings.warcprox_meta or {}).get("warc-prefix")
    return str(prefix) if prefix else None


def _describe(
    exchange: Exchange,
    packed: Packed,
    original: StoredResponse | None,
    warc_id: int,
    start: int,
    virus: str | None,
) -> Archived:
    record = Archived(
        warc_id=warc_id,
        start=start,
        length=packed.length,
        record_id=packed.record_id,
        date=packed.date,
        milliseconds=round(exchange.seconds * 1000),
        digest=original.original.digest if original else exchange.payload_digest,
        payload_size=exchange.payload_size,
        size=exchange.size,
        truncated=exchange.truncated,
        original_id=original.capture_id if original else None,
        virus=virus,
    )
    record.describe(
        exchange.status, exchange.headers, location(exchange.url, exchange.status, exchange.headers)
    )
    record.cookie_key = exchange.cookie_key
    record.describe_request(exchange.url, exchange.request)
    return record
