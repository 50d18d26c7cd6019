"""Checking that an earlier record can still be read, before a revisit or `recrawl_after` relies on it."""

import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache

from hirsel.shared.archive.warc_bytes import Unreachable, open_warc
from hirsel.shared.archive.warcs import locate
from hirsel.shared.base.errors import TransientError
from hirsel.shared.frontier.lease.history import StoredResponse
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.warc.integrity import holds_ends, holds_record
from hirsel.shared.web.warc.ranges import BadRange, ByteRange

READ_WHOLE = 8 * 2**20  # bytes. Of a larger record on another machine, only the two ends are fetched
PATIENCE = 3.0  # seconds for one batch of checks on other machines
SHUNNED_FOR = 30.0  # seconds for which a node or store that did not answer is skipped
_AT_ONCE = 8
_START = 64 * 1024

_away_until: dict[str, float] = {}


def whole_among(services: Services, records: Collection[StoredResponse]) -> set[int]:
    """The capture ids of the readable records. If in doubt a record is left out: a second copy costs only space."""
    near = {each.capture_id: each for each in records if locate(services.settings, each)}
    far = [each for each in records if each.capture_id not in near]
    checks = {_threads().submit(_check_far, services, each): each for each in far}
    whole = {number for number, each in near.items() if _is_whole(services, each)}
    done, late = wait(checks, PATIENCE)
    for check in late:
        check.cancel()
    for keeper in {_keeper(checks[each]) for each in late} - {_keeper(checks[each]) for each in done}:
        _away_until[keeper] = time.monotonic() + SHUNNED_FOR
    return whole | {checks[check].capture_id for check in done if check.result()}


@lru_cache(maxsize=1)
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_AT_ONCE, "originals")


def _keeper(record: StoredResponse) -> str:
    return record.store or record.node


def _check_far(services: Services, record: StoredResponse) -> bool:
    if time.monotonic() < _away_until.get(_keeper(record), 0):
        return False
    return _is_whole(services, record, ends_only=record.length > READ_WHOLE)


def _is_whole(services: Services, record: StoredResponse, *, ends_only: bool = False) -> bool:
    record_id, last = record.original.record_id, record.start + record.length - 1

    def read(first: int, size: int) -> bytes:
        with open_warc(services, record, ByteRange(first, first + size - 1)) as opened:
            return opened.stream.read(opened.length)

    try:
        if ends_only:
            return holds_ends(read(record.start, _START), read(last - 3, 4), record_id)
        with open_warc(services, record, ByteRange(record.start, last)) as opened:
            return holds_record(opened.stream, record.length, record_id)
    except Unreachable as error:
        if not error.gone:
            _away_until[_keeper(record)] = time.monotonic() + SHUNNED_FOR
        return False
    except (BadRange, TransientError, OSError):
        return False
