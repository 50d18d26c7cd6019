"""Scanning replies, both as they were sent and as a browser would decode them."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from hirsel.shared.web.http import Exchange
from hirsel.shared.web.links import decoded_body
from hirsel.shared.web.links.headers import header_values
from hirsel.shared.web.viruses.clamd import Clamd, ScanFailed, ScanResult
from hirsel.shared.web.viruses.verdicts import NOT_SCANNED, SCAN_FAILED, VirusVerdict

AT_ONCE = 4
TRIES = 2  # failed scans of one payload before it is archived as unscanned
_HARMLESS = b"Plain text, which a scanner that works can always judge."
# zip, gzip, bzip2, xz, 7z, rar, cab and tar: what they hold may pass clamd's limits, however small they are.
_ARCHIVE = re.compile(rb"PK\x03\x04|\x1f\x8b|BZh|\xfd7zXZ|7z\xbc\xaf|Rar!|MSCF|.{257}ustar", re.DOTALL)
_SIGNATURE_BYTES = 262

log = logging.getLogger(__name__)


class Scanner:
    def __init__(self, address: str, max_size: int) -> None:
        self._clamd = Clamd(address)
        self._max_size = max_size
        self._threads = ThreadPoolExecutor(AT_ONCE, "scanner")
        self._failures: Counter[str] = Counter()  # by digest; kept even if the payload crashes clamd

    def judge(self, exchanges: Sequence[Exchange]) -> list[VirusVerdict]:
        """A verdict for each exchange. Raises ScannerDown if clamd is unavailable, so nothing skips the scan."""
        version = self._clamd.version()
        return list(self._threads.map(lambda exchange: self._judge(exchange, version), exchanges))

    def _judge(self, exchange: Exchange, version: str) -> VirusVerdict:
        digest = exchange.payload_digest
        while True:
            if failures := self._failures[digest]:
                self._clamd.scan([_HARMLESS])  # if this fails too, clamd is down, and the error propagates
            if failures >= TRIES:
                self._failures[digest] = TRIES - 1  # the next reply with this payload gets one more try
                log.warning("The virus scanner fails on %s. It is archived as unscanned.", exchange.url)
                return SCAN_FAILED
            try:
                verdict = self._verdict(exchange, version)
            except ScanFailed:
                self._failures[digest] += 1
            else:
                self._failures.pop(digest, None)
                return verdict

    def _verdict(self, exchange: Exchange, version: str) -> VirusVerdict:
        whole = True
        for finding in self._findings(exchange):
            if finding.virus:
                return VirusVerdict(version, finding.virus)
            whole &= finding.whole
        if not whole:
            return NOT_SCANNED
        start = decoded_body(exchange.headers, exchange.payload(), _SIGNATURE_BYTES)
        if _ARCHIVE.match(start) and not self._clamd.tells_of_limits():
            log.warning(
                "clamd may have skipped part of %s, so it is archived as unscanned."
                " Put `AlertExceedsMax yes` in clamd.conf.",
                exchange.url,
            )
            return SCAN_FAILED
        return VirusVerdict(version)

    def _findings(self, exchange: Exchange) -> Iterator[ScanResult]:
        if not exchange.payload_size:
            return
        yield self._scan(exchange.payload(), exchange.payload_size)
        headers = exchange.headers
        codings = header_values(headers, "content-encoding") + header_values(headers, "transfer-encoding")
        if any(coding.strip().lower() not in ("", "identity", "chunked") for coding in codings):
            body = decoded_body(headers, exchange.payload(), self._max_size + 1)  # clamd knows no br or zstd
            yield self._scan([body], len(body))

    def _scan(self, pieces: Iterable[bytes], size: int) -> ScanResult:
        """Scans up to the size limit. A larger payload can be found infected, but never clean."""
        finding = self._clamd.scan(_first(pieces, self._max_size))
        return ScanResult(finding.virus, finding.whole and size <= self._max_size)


def _first(pieces: Iterable[bytes], left: int) -> Iterator[bytes]:
    for piece in pieces:
        yield piece[:left]
        if (left := left - len(piece)) <= 0:
            return
