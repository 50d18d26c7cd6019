"""What a scan says of a capture, which decides the WARC that it goes into."""

from typing import NamedTuple

VIRUS_NOTE = "virus:"
TOO_LARGE_NOTE = "unscanned:tooLarge"
FAILED_NOTE = "unscanned:error"


class VirusVerdict(NamedTuple):
    """The result of a scan. If `scanner` is None, the capture is not known to be clean."""

    scanner: str | None = None
    virus: str | None = None
    failed: bool = False  # clamd works, but failed on this payload

    @property
    def notes(self) -> list[str]:
        """The notes for a scanned capture's crawl log line and WARC record."""
        if self.virus:
            return [VIRUS_NOTE + self.virus]
        return [] if self.scanner else [FAILED_NOTE if self.failed else TOO_LARGE_NOTE]


NOT_SCANNED = VirusVerdict()
SCAN_FAILED = VirusVerdict(failed=True)
